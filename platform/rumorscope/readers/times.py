"""Times as sources spell them."""

import polars as pl

from rumorscope.corpus.tables import TIME

X_FORMAT = "%a %b %d %H:%M:%S %z %Y"


def from_epoch(seconds: pl.Expr) -> pl.Expr:
    microseconds = seconds.cast(pl.Float64, strict=False) * 1e6
    return microseconds.round().cast(pl.Int64, strict=False).cast(TIME)

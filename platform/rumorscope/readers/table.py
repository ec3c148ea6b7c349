"""The plain table: a row for each post."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from rumorscope.corpus import Records
from rumorscope.errors import InputError
from rumorscope.readers.options import ReadOptions

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def recognises(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (*SEPARATORS, ".parquet")


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    try:
        if path.suffix.lower() in SEPARATORS:
            rows = pl.read_csv(path, separator=SEPARATORS[path.suffix.lower()], infer_schema=False)
        else:
            rows = pl.read_parquet(path)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: {error}") from None
    if missing := {"id", "time"} - set(rows.columns):
        raise InputError(f"{path}, line 1: no column named {' or '.join(sorted(missing))}")
    stated = pl.col("time").cast(pl.String)
    yield Records(
        rows.with_row_index("line", offset=2).with_columns(
            file=pl.lit(str(path)),
            stated_time=stated,
            time=stated.str.to_datetime("%+", time_zone="UTC", strict=False),
        )
    )

"""ISOT (Ahmed, Traore and Saad): articles in `Fake.csv` and `True.csv`, with no ids and no responses."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import content_ids, records_of
from rumorscope.readers.times import Times

# Nearly every true article has the agency's dateline, and only fake ones have a picture credit.
GIVEAWAYS = (
    r"^[^a-z]*(?:.{0,300}?)\(Reuters\)\s*-\s*",
    r"\s*\(Reuters\)",
    r"(?i)featured image.{0,200}$",
    r"(?i)featured image",
)
NOTE = "The subject, Reuters' datelines and picture credits give the label away, and were left out."


def recognises(grid: Grid) -> bool:
    return set(grid.names) - {"label", ""} == {"title", "text", "subject", "date"}


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    times = Times(str(path), options)
    found = re.match(r"(fake|true)(?:[_ -]sample)?\.", path.name.lower())
    for grid in grids:
        rows = grid.pick(title="title", text="text", time="date", label="label")
        if found:
            rows = rows.with_columns(label=pl.lit(found[1]))
        text = pl.col("text").str.replace_all("|".join(f"(?:{pattern})" for pattern in GIVEAWAYS), "")
        rows = rows.with_columns(id=content_ids(rows), text=text.str.strip_chars())
        yield records_of(rows, times, "isot", "web", (NOTE,))

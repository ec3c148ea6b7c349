"""pandas and Polars frames, which are read as the Parquet file of the same table would be."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers.grids import as_text

FRAME = "the data frame"


@contextmanager
def as_file(frame: Any) -> Iterator[Path]:
    """Yield a temporary file that holds the frame. An error in the block names the frame in its place."""
    with TemporaryDirectory(prefix="rumorscope-") as scratch:
        _as_polars(frame).write_parquet(file := Path(scratch, "frame.parquet"))
        try:
            yield file
        except InputError as error:
            raise InputError(str(error).replace(str(file), FRAME)) from None


def _as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a path, or a pandas or Polars data frame, and got {type(frame).__name__}")
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"{FRAME}: two columns are named {repeated[0]!r}")
    return pl.DataFrame({str(name): _column(column) for name, column in frame.items()})


def _column(column: Any) -> pl.Series:
    """A column of Python objects may mix numbers, text and dates, which Arrow refuses."""
    if column.dtype == object:
        return as_text(column.where(column.notna(), None).tolist())
    return pl.Series(column)

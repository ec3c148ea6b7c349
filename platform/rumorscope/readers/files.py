"""Listing files, and errors that name them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers.limits import BATCH_ROWS

# What content of the wrong shape raises.
MISSHAPEN = (LookupError, ValueError, TypeError, AttributeError, OverflowError)


class Unrecognised(InputError):
    """A file in no known format. Inside a folder or an archive it is reported, and the rest is read."""


def visible(folder: Path, pattern: str = "*") -> list[Path]:
    """List the matching paths in order, without hidden files and the side files of macOS and Office."""
    found = (path for path in folder.glob(pattern) if not path.name.startswith((".", "__MACOSX", "~$")))
    return sorted(found, key=str)


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn any error in reading or parsing a file into an InputError that names the file."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from None
    except KeyError as error:
        raise InputError(f"{path}: not {expected}: the field {error} is missing") from None
    except (*MISSHAPEN, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not {expected}: {cause}") from None


def batched_rows(groups: Iterable[list[Any]]) -> Iterator[list[Any]]:
    """Join groups of rows into batches of about `BATCH_ROWS`, without splitting a group."""
    batch: list[Any] = []
    for rows in groups:
        batch += rows
        if len(batch) >= BATCH_ROWS:
            yield batch
            batch = []
    if batch:
        yield batch

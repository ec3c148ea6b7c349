"""Helpers for formats that spread over many small files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from rumorscope.errors import InputError
from rumorscope.readers.options import BATCH_ROWS


def visible(folder: Path, pattern: str = "*") -> list[Path]:
    """Matching paths, without the `._*` and `.DS_Store` files that macOS leaves in archives."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith((".", "__MACOSX")))


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turns whatever goes wrong with one file's content into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
    except KeyError as error:
        raise InputError(f"{path}: not {expected}: the field {error} is missing") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: not {expected}: {error}") from None


def read_json(path: Path) -> Any:
    return orjson.loads(path.read_bytes())


def batched_rows(groups: Iterable[list[Any]]) -> Iterator[list[Any]]:
    """Joins groups of rows into bounded batches."""
    batch: list[Any] = []
    for rows in groups:
        batch += rows
        if len(batch) >= BATCH_ROWS:
            yield batch
            batch = []
    if batch:
        yield batch

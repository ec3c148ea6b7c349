"""The columns of each table in some files, for a user to choose from before anything can be read."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from rumorscope.errors import InputError
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.walking import walk

MOST_TABLES = 50


class Outline(NamedTuple):
    name: str  # its key in `ReadOptions.tables`
    samples: dict[str, list[str]]  # the first values of each column


def outlines(paths: Iterable[Path], encoding: str | None = None) -> list[Outline]:
    """A file that is no plain table, or cannot be opened, has none. Reading it says why."""
    found: dict[str, Outline] = {}
    for path in paths:
        with suppress(InputError, LookupError):
            for records in walk(path, ReadOptions(encoding=encoding, outlining=True)):
                source = records.source
                if source.file == str(path) and source.format != "table" or len(found) == MOST_TABLES:
                    break
                if source.samples:
                    name = PurePath(source.file).name
                    found.setdefault(name, Outline(name, source.samples))
    return list(found.values())

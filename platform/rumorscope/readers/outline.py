"""Previews of the tables in some files, from which a user can assign columns before loading."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rumorscope.corpus import Records
from rumorscope.errors import InputError
from rumorscope.readers.grids import Grid
from rumorscope.readers.guessing import mapping_of
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.table import name_of
from rumorscope.readers.walking import walk

MOST_TABLES, MOST_COLUMNS, SAMPLES = 20, 200, 3


class Outline(NamedTuple):
    name: str  # its key in `ReadOptions.tables`
    samples: dict[str, list[str]]  # the first values of each column
    columns: dict[str, str]  # field -> column, as far as this table alone shows


def outlines(paths: Iterable[Path], encoding: str | None = None) -> list[Outline]:
    """Return the columns and sample values of each plain table in these files.

    Other files, and those that cannot be opened, are skipped: loading them reports the cause.
    """
    found: dict[str, Outline] = {}

    def sample(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
        for grid in grids:
            if (name := Path(name_of(path, grid)).name) in found and not grid.part:
                break
            if name not in found:
                found[name] = Outline(name, _samples(grid), {})
                with suppress(InputError):
                    found[name].columns.update(mapping_of(name, grid, options).columns)
        return iter(())

    for path in paths:
        with suppress(InputError, LookupError):
            for records in walk(path, ReadOptions(encoding=encoding, table_reader=sample)):
                if records.source.file == str(path) or len(found) >= MOST_TABLES:
                    break
    return list(found.values())[:MOST_TABLES]


def _samples(grid: Grid) -> dict[str, list[str]]:
    return {
        name: cells.head(1000)
        .replace("", None)
        .drop_nulls()
        .unique(maintain_order=True)
        .head(SAMPLES)
        .to_list()
        for name, cells in zip(grid.names[:MOST_COLUMNS], grid.columns, strict=False)
        if name.strip()
    }

"""The sheets of one workbook, which may refer to each other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rumorscope.corpus.records import LATEST
from rumorscope.readers.grids import Grid
from rumorscope.readers.values import Column


def related(grids: Iterable[Grid]) -> Iterator[Grid]:
    """Yield the sheets in order of their earliest time, so that posts come before their responses.

    Each grid's `mentioned` gets a sample of the ids in the later sheets.
    """
    sheets: dict[str, list[Grid]] = {}
    for grid in grids:
        sheets.setdefault(grid.part, []).append(grid)
    columns = {
        name: list(map(Column, first.names[:50], first.columns, strict=False))
        for name, (first, *_) in sheets.items()
        if len(sheets) > 1
    }
    starts = {
        name: min(
            (time for column in own if column.is_dated for time in column.times.drop_nulls()), default=LATEST
        )
        for name, own in columns.items()
    }
    order = sorted(sheets, key=lambda name: starts.get(name, LATEST))
    for place, name in enumerate(order):
        later = (column for other in order[place + 1 :] for column in columns[other])
        mentioned = frozenset(value for column in later if column.may_hold_ids for value in column.sample)
        yield from (replace(grid, mentioned=mentioned) for grid in sheets.pop(name))

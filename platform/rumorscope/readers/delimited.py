"""Tables from delimited text, as people and spreadsheets save it. Each row keeps its line number."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO

import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers import limits
from rumorscope.readers.grids import (
    HEADER_WITHIN,
    Familiarity,
    Grid,
    above_header,
    check_width,
    header_scores,
)

SEPARATORS = ",\t;|"
TOO_MANY_CELLS = "more cells than the header"
STRAY_QUOTE = "a quotation mark is not closed"


def from_text(path: Path, text: IO[str], head: str, familiarity: Familiarity) -> Iterator[Grid]:
    """Parse delimited text into batches of rows. `head` is the part already read from `text`."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_ROW))
    head += text.readline(limits.LONGEST_ROW)
    rest = iter(partial(text.readline, limits.LONGEST_ROW), "")
    lines = _within_limit(path, chain(io.StringIO(head, newline=""), rest))
    first = list(islice(lines, HEADER_WITHIN))
    at, separator, header = _header(first, familiarity)
    check_width(path, len(header))
    notes = above_header(sum(bool(line.strip(f"{SEPARATORS} \r\n")) for line in first[:at]))

    numbers: list[int] = []
    rows: list[tuple[str, ...]] = []
    faults: dict[int, tuple[str, str]] = {}
    characters = 0
    for number, cells, source in _rows(chain(first[at + 1 :], lines), at + 2, separator, len(header)):
        if cells is not None and (cells == header or not any(map(str.strip, cells))):
            continue
        if cells is None or len(cells) > len(header):
            faults[number] = (TOO_MANY_CELLS if cells else STRAY_QUOTE, source.rstrip())
        numbers.append(number)
        rows.append(() if number in faults else tuple(cells or ()))  # the garbage collector skips tuples
        characters += len(source)
        if len(rows) >= limits.BATCH_ROWS or characters >= limits.BATCH_CHARACTERS:
            yield _grid(header, numbers, rows, faults, notes)
            numbers, rows, faults, characters = [], [], {}, 0
    yield _grid(header, numbers, rows, faults, notes)


def _within_limit(path: Path, lines: Iterator[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) >= limits.LONGEST_ROW:
            raise InputError(
                f"{path}, line {number}: longer than the limit of {limits.LONGEST_ROW:,} characters"
            )
        yield line


def _header(lines: list[str], familiarity: Familiarity) -> tuple[int, str, list[str]]:
    """Return the header's line index, separator and names.

    The candidate that looks most like a header wins. Ties go to the first line, then to the widest row.
    """
    filled = [at for at, line in enumerate(lines) if line.strip()]
    readings: list[tuple[float, int, str, list[str]]] = []
    for separator in SEPARATORS:
        rows = [next(csv.reader([lines[at]], delimiter=separator, skipinitialspace=True)) for at in filled]
        scores = header_scores(rows, familiarity)
        readings += zip(scores, filled, [separator] * len(rows), rows, strict=True)
    return max(readings, key=lambda reading: (reading[0], -reading[1], len(reading[3])))[1:]


def _rows(
    lines: Iterator[str], number: int, separator: str, width: int
) -> Iterator[tuple[int, list[str] | None, str]]:
    """Yield each row's line number, cells and source text.

    An unclosed quotation mark spoils only its line.
    """
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield number, cells, "".join(taken)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, _split_leniently(taken[0], separator, width), taken[0]
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _split_leniently(line: str, separator: str, width: int) -> list[str] | None:
    """Split a line that strict CSV parsing refused, or return None.

    This recovers spaces after a closing quotation mark, and lines from writers that never quote.
    """
    tight = re.sub(rf'" +(?=[{separator}]|$)', '"', line.rstrip("\r\n"))
    try:
        return next(csv.reader([tight], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = line.rstrip("\r\n").split(separator)
        is_whole = separator == "\t" or all(cell.count('"') % 2 == 0 for cell in cells)
        return cells if len(cells) == width and is_whole else None


def _grid(
    header: list[str],
    numbers: list[int],
    rows: list[tuple[str, ...]],
    faults: dict[int, tuple[str, str]],
    notes: tuple[str, ...],
) -> Grid:
    origin = pl.DataFrame(
        {"line": numbers, "cells": list(map(len, rows))}, {"line": pl.Int64, "cells": pl.Int64}
    )
    schema = {"line": pl.Int64, "problem": pl.String, "raw": pl.String}
    faulty = pl.DataFrame([(number, *fault) for number, fault in faults.items()], schema, orient="row")
    columns = [pl.Series(column, dtype=pl.String)[1:] for column in zip_longest(header, *rows)]
    return Grid(header, columns, origin.join(faulty, "line", "left", maintain_order="left"), notes=notes)

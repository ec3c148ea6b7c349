"""Tables as text under column names, from Excel, Parquet and JSON."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers import limits
from rumorscope.readers.columns import ALIASES, key
from rumorscope.readers.documents import Broken, Item
from rumorscope.readers.files import Unrecognised
from rumorscope.readers.streams import open_seekable

HEADER_WITHIN = 50  # rows
DATED_CELL = re.compile(r"\s*(\d{9,}\s*$|\d{1,4}[./-]\d\d?[./-]\d{2,4})")
NESTS = ("comments", "replies", "responses", "children")

# How many of these names are known as columns.
Familiarity = Callable[[Sequence[str]], int]


@dataclass
class Grid:
    """A batch of table rows, as text.

    `origin` has `line`, and may have `problem`, `raw` and a count of `cells`.
    """

    names: list[str]
    columns: list[pl.Series]
    origin: pl.DataFrame
    part: str = ""  # a sheet, or a list inside a document
    notes: tuple[str, ...] = field(default=())
    mentioned: frozenset[str] = frozenset()  # some of the ids in a workbook's later sheets

    def __getitem__(self, name: str) -> pl.Series:
        return self.columns[self.names.index(name)]

    def without(self, names: Container[str]) -> Grid:
        kept = [
            (name, column) for name, column in zip(self.names, self.columns, strict=True) if name not in names
        ]
        return replace(self, names=[name for name, _ in kept], columns=[column for _, column in kept])

    def pick(self, **fields: str) -> pl.DataFrame:
        """Return `origin` with the requested columns, given as `field=column`. Absent columns are skipped."""
        found = [self[name].alias(ours) for ours, name in fields.items() if name in self.names]
        return self.origin.with_columns(found)


def as_text(values: Sequence[Any]) -> pl.Series:
    """Convert values to a string column. Lists and dicts become JSON, or null if they are empty."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds == {int}:
        values = [value if value is None else str(value) for value in values]
    else:
        values = [value if value is None or isinstance(value, str) else _cell_text(value) for value in values]
    return pl.Series(values, dtype=pl.String)


def _cell_text(value: Any) -> str | None:
    if isinstance(value, dict | list):
        return dumped(value) if value else None
    return str(value)


def dumped(value: Any) -> str:
    try:
        return value.text if isinstance(value, Broken) else orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        return "(nested too deeply to show)"


def check_width(path: Path, width: int) -> None:
    if width > limits.MOST_COLUMNS:
        raise Unrecognised(f"{path}: more than {limits.MOST_COLUMNS:,} columns, which is the limit")


def header_scores(rows: Sequence[Sequence[str]], familiarity: Familiarity) -> list[float]:
    """Score how much each of a table's first rows looks like its header.

    The score is the number of known column names. Below the first row a single one is more likely prose, and
    scores 0. Where the names are unknown, the header is the row above the first dated one, if it is fuller
    than all before it.
    """
    known = [familiarity(row) for row in rows]
    scores: list[float] = [count if at == 0 or count > 1 else 0 for at, count in enumerate(known)]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    is_dated = [any(map(DATED_CELL.match, row)) for row in rows]
    for at in range(len(rows) - 1):
        is_fullest = filled[at] > max([2, *filled[:at]]) and filled[at] >= filled[at + 1]
        if is_fullest and is_dated[at + 1] and not is_dated[at]:
            scores[at] = max(scores[at], 1.5)
            break
    return scores


def above_header(count: int) -> tuple[str, ...]:
    """Return the note that says how many lines above the header were skipped, if any were."""
    return (f"Lines above the header were passed over: {count}.",) if count else ()


def from_json(path: Path, batches: Iterable[list[Item]], familiarity: Familiarity) -> Iterator[Grid]:
    """Convert JSON items to grids.

    An item is a row, or holds lists of rows: `{"news": [...], "replies": [...]}`.
    """
    for batch in batches:
        parts: dict[str, list[Item]] = {}
        for line, item in batch:
            lists = _lists_of_rows(item, familiarity) if isinstance(item, dict) and "id" not in item else {}
            if not lists:
                parts.setdefault("", []).append((line, item))
            for name, rows in lists.items():
                parts.setdefault(name, []).extend((line, row) for row in rows)
        for name, items in list(parts.items()):
            if nested := _nested_responses(items):
                parts[f"{name} responses".lstrip()] = nested
        for name, items in parts.items():
            for start in range(0, len(items), limits.BATCH_ROWS):
                yield _json_grid(path, items[start : start + limits.BATCH_ROWS], name)


def _nested_responses(items: list[Item]) -> list[Item]:
    """Collect the responses nested in posts, at any depth. Each gets its parent's id as `nested_in`."""
    found: list[Item] = []
    for line, item in chain(items, found):
        if type(item) is not dict or item.keys().isdisjoint(NESTS):
            continue
        holder = next((item[name] for name in item if key(name) in ALIASES["id"]), None)
        for name in NESTS:
            if holder is not None and type(rows := item.get(name)) is list:
                found += [(line, row | {"nested_in": holder}) for row in rows if type(row) is dict]
    return found


def _lists_of_rows(item: dict[str, Any], familiarity: Familiarity) -> dict[str, list[Any]]:
    lists = {
        name: rows for name, rows in item.items() if type(rows) is list and rows and type(rows[0]) is dict
    }
    if lists and familiarity(list(item)) >= max(familiarity(list(rows[0])) for rows in lists.values()):
        return {}
    return lists


def _json_grid(path: Path, items: list[Item], part: str) -> Grid:
    rows = [item if type(item) is dict else {} for _, item in items]
    columns: dict[str, list[Any]] = {}

    def spread(rows: list[dict[str, Any]], prefix: str) -> None:
        names = dict.fromkeys(chain.from_iterable(rows))
        check_width(path, len(columns) + len(names))
        for name in names:
            if prefix and not key(name):  # Telethon names an object's class `_`
                continue
            values = [row.get(name) for row in rows]
            if not prefix and dict in set(map(type, values)):  # {"user": {"id": 1}} is the column user.id
                spread([value if type(value) is dict else {} for value in values], f"{name}.")
                values = [None if type(value) is dict else value for value in values]
                if not any(values):
                    continue
            columns[prefix + name] = values

    spread(rows, "")
    raw = as_text([None if type(item) is dict else dumped(item) for _, item in items])
    problems = [None if type(item) is dict else _problem(item) for _, item in items]
    origin = pl.DataFrame({"line": [line for line, _ in items], "raw": raw, "problem": as_text(problems)})
    return Grid(list(columns), list(map(as_text, columns.values())), origin, part)


def _problem(item: Any) -> str:
    return item.problem if isinstance(item, Broken) else "not a JSON object"


def from_parquet(path: Path) -> Iterator[Grid]:
    import pyarrow as pa
    from pyarrow import parquet

    line = 1
    try:
        with open_seekable(path) as file:
            for batch in parquet.ParquetFile(file).iter_batches(limits.BATCH_ROWS):
                table = pa.Table.from_batches([batch]).flatten()
                table.validate(full=True)
                columns = [_arrow_text(pl.Series(column)) for column in table.columns]
                origin = pl.select(line=pl.int_range(line, line + len(table)))
                yield Grid(table.column_names, columns, origin)
                line += len(table)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a whole Parquet file ({str(error).strip()})") from None


def _arrow_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        return as_text(column.to_list())
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    return column.cast(pl.String, strict=False)


def from_workbook(path: Path, familiarity: Familiarity) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_seekable(path) as file:
            book = CalamineWorkbook.from_filelike(file)
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.height:
                    check_width(path, sheet.width)
                    yield from _sheet(name, sheet.iter_rows(), familiarity)
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be read ({error})") from None


def _sheet(name: str, cells: Iterable[list[Any]], familiarity: Familiarity) -> Iterator[Grid]:
    numbered = ((line, list(map(_cell, row))) for line, row in enumerate(cells, 1))
    rows = ((line, row) for line, row in numbered if any(map(str.strip, row)))
    if not (first := list(islice(rows, HEADER_WITHIN))):
        return
    scores = header_scores([row for _, row in first], familiarity)
    at = scores.index(max(scores))
    header = first[at][1]
    below = ((line, row) for line, row in chain(first[at + 1 :], rows) if row != header)
    while batch := list(islice(below, limits.BATCH_ROWS)):
        lines, values = zip(*batch, strict=True)
        columns = list(map(as_text, zip(*values, strict=True)))
        yield Grid(header, columns, pl.DataFrame({"line": lines}), name, above_header(at))


def _cell(value: Any) -> str:
    if isinstance(value, float | int) and abs(value) >= 1e15:
        return f"{value:E}"  # a spreadsheet keeps 15 digits, so these are not the digits that were typed
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)

"""Choosing the reader for a file by its content."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from types import ModuleType

from rumorscope.corpus import Records
from rumorscope.readers import columns, delimited, documents, grids, platforms, research, sheets, table
from rumorscope.readers.files import Unrecognised
from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.streams import encoding_notes, open_text

READERS: dict[str, ModuleType] = {**research.FOLDERS, **research.TABLES, **platforms.READERS, "table": table}
HEAD_CHARACTERS = 1 << 16
PICKLE = (
    "a pickle can run any code when it is opened, so it is never read. If you trust it, convert it: "
    "pandas.read_pickle(FILE).to_json('posts.jsonl', orient='records', lines=True, date_format='iso')"
)


def allowed(readers: dict[str, ModuleType], options: ReadOptions) -> dict[str, ModuleType]:
    """Keep the readers that `--format` allows."""
    return {name: reader for name, reader in readers.items() if options.format in (None, name)}


def named(records: Records, format: str, *notes: str) -> Records:
    """Set the format in the records' source, and put `notes` before its own."""
    source = records.source
    return replace(records, source=replace(source, format=format, notes=(*notes, *source.notes)))


def read_file(path: Path, container: str, options: ReadOptions) -> Iterator[Records]:
    familiarity = partial(columns.familiarity, options)
    if container == "pickle" or path.suffix.lower() in (".pkl", ".pickle"):
        raise Unrecognised(f"{path}: {PICKLE}")
    if container == "parquet":
        yield from _read_grids(path, grids.from_parquet(path), options)
    elif container == "workbook":
        yield from _read_grids(path, sheets.related(grids.from_workbook(path, familiarity)), options)
    else:
        with open_text(path, options.encoding) as text:
            head = text.read(HEAD_CHARACTERS)
            if not head.strip():
                raise Unrecognised(f"{path}: the file is empty")
            if documents.START.match(head):
                found = _read_json(path, documents.batches(path, text, head), options)
            else:
                documents.check_not_wrapped(path, head)
                found = _read_grids(path, delimited.from_text(path, text, head, familiarity), options)
            for records in found:
                yield named(records, str(records.source.format), *encoding_notes(text))


def _read_json(
    path: Path, batches: Iterator[list[documents.Item]], options: ReadOptions
) -> Iterator[Records]:
    first = next(batches, [])
    # Columns that the user names say that this is a table, whatever else it looks like.
    is_table = options.columns and not options.format
    name = None if is_table else platforms.recognise(first, allowed(platforms.READERS, options))
    batches = chain([first], batches)
    del first
    if name := name or (options.format if options.format in platforms.READERS else None):
        yield from (named(records, name) for records in platforms.read(path, name, batches, options))
    else:
        familiarity = partial(columns.familiarity, options)
        yield from _read_grids(path, grids.from_json(path, batches, familiarity), options)


def _read_grids(path: Path, found: Iterator[Grid], options: ReadOptions) -> Iterator[Records]:
    if (first := next(found, None)) is None:
        raise Unrecognised(f"{path}: there are no rows")
    found = chain([first], found)
    for name, reader in allowed(research.TABLES, options).items():
        if reader.recognises(first) and (options.format or not options.columns):
            yield from (named(records, name) for records in reader.read(path, found, options))
            return
    if options.format not in (None, "table"):
        raise Unrecognised(f"{path}: not in the format {options.format}")
    yield from (options.table_reader or table.read)(path, found, options)

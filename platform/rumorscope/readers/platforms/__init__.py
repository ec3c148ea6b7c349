"""Exports of platforms, in JSON. Each module has:

- `PLATFORM`, which also names the data set unless the user gives another;
- `recognises(item)`, for a line, an array's item or a whole document;
- `entries(item)`, its separate posts, so that a broken one costs no other;
- `rows(entry)`: the post, then those embedded in it. No rows means that it is not a post.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from rumorscope.corpus.records import NOT_A_POST, Records
from rumorscope.readers.documents import Broken, Item
from rumorscope.readers.files import MISSHAPEN, batched_rows
from rumorscope.readers.grids import dumped
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms import (
    bluesky,
    mastodon,
    reddit,
    telegram,
    telethon,
    x_v1,
    x_v2,
    youtube,
    zeeschuimer,
)
from rumorscope.readers.platforms.common import dig
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

READERS: dict[str, ModuleType] = {
    "zeeschuimer": zeeschuimer,
    "x-v1": x_v1,
    "x-v2": x_v2,
    "reddit": reddit,
    "bluesky": bluesky,
    "mastodon": mastodon,
    "telegram": telegram,
    "telethon": telethon,
    "youtube": youtube,
}
SAMPLE = 200  # a stream may open with notices


def recognise(items: list[Item], readers: dict[str, ModuleType]) -> str | None:
    found = (name for _, item in items[:SAMPLE] for name, one in readers.items() if one.recognises(item))
    return next(found, None)


def read(path: Path, name: str, batches: Iterable[list[Item]], options: ReadOptions) -> Iterator[Records]:
    reader, times = READERS[name], Times(str(path), options)
    for batch in batches:
        for rows in batched_rows(rows for line, item in batch for rows in _item_rows(name, line, item)):
            yield records_of(frame_of(rows), times, reader.PLATFORM, reader.PLATFORM)


def _item_rows(name: str, line: int, item: Any) -> Iterator[list[Row]]:
    def rejected(problem: str, value: Any) -> list[Row]:
        return [{"line": line, "problem": problem, "raw": dumped(value)}]

    if isinstance(item, Broken):
        yield rejected(item.problem, item)
        return
    misshapen = f"not in the format {name}"
    try:
        entries = list(READERS[name].entries(item))
    except (*MISSHAPEN, RecursionError):
        yield rejected(misshapen, item)
        return
    for entry in entries:
        try:
            rows = [row | {"line": line} for row in READERS[name].rows(entry)]
        except (*MISSHAPEN, RecursionError):
            yield rejected(misshapen, entry)
            continue
        if rows:  # researchers add their label to a platform's object
            rows[0]["label"] = dig(entry, "label")
        yield rows or rejected(NOT_A_POST, entry)

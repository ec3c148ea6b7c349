"""What a source hands to the record, and what it may ask of it."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, NoReturn, Protocol

from polars.exceptions import PanicException

from rumorscope.corpus.records import EARLIEST, Records
from rumorscope.errors import RumorscopeError
from rumorscope.readers.files import MISSHAPEN
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

log = logging.getLogger(__name__)

Notice = Literal["deleted post", "deleted account", "hidden account", "returned account"]
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 300.0  # seconds, after a failure
TIMES = ("received", "time", "edited_at", "created")
EPOCH = datetime.fromtimestamp(0, UTC)


class Errand(NamedTuple):
    """Something to ask the source for later: a root, a name or a thread."""

    kind: str
    target: str
    due_at: datetime
    state: Any = None


@dataclass
class Haul:
    """What a source has collected. All of it is stored in one transaction, or none."""

    rows: list[Row] = field(default_factory=list)  # posts; a row with no id is only a profile
    notices: list[tuple[Notice, str]] = field(default_factory=list)
    fact_checks: list[Row] = field(default_factory=list)
    cursor: dict[str, Any] = field(default_factory=dict)  # the entries that change
    reached_at: datetime | None = None  # the time up to which the source has been read
    gap: Row | None = None  # `since`, `until` and `reason`
    done: list[Errand] = field(default_factory=list)
    errands: list[Errand] = field(default_factory=list)  # one that waits already stays as it is

    def records(self, dataset: str, platform: str) -> Records:
        """Return the usable posts, and the profiles."""
        rows = frame_of([_with_plain_times(row) for row in self.rows])
        records = records_of(rows, Times(platform, ReadOptions()), dataset, platform).checked()
        return Records(
            records.posts.filter(records.posts["problem"].is_null()), records.users, dataset, platform
        )


class Ledger(Protocol):
    """One watch's view of the record."""

    cursor: dict[str, Any]

    async def store(self, haul: Haul) -> None: ...

    async def followed(self, post_ids: Collection[str]) -> set[str]:
        """Return the posts that lie in a cascade which this watch follows."""

    async def cascade_posts(self, post_keys: list[int]) -> dict[int, str]:
        """Return the ids, by their keys, of the stored posts in these posts' cascades."""

    def keys(self, post_ids: list[str]) -> list[int]:
        """Return a hash of each id. An errand keeps these, as an id may name an author who is erased."""

    async def unnamed(self, accounts: Collection[str]) -> set[str]:
        """Return the accounts that have a stored post and no profile."""

    async def due(self, kind: str, most: int) -> list[Errand]: ...

    async def waiting(self, kind: str, targets: Collection[str]) -> list[Errand]:
        """Return the errands for these targets, due or not."""

    async def report(self, error: str) -> None: ...


def now() -> datetime:
    return datetime.now(UTC)


def gap(since: datetime | None, until: datetime, reason: str) -> Row:
    return {"since": since and since.isoformat(), "until": until.isoformat(), "reason": reason}


async def repeat_with_backoff(
    ledger: Ledger, work: Callable[[], Awaitable[Any]], pause: float = 0
) -> NoReturn:
    """Repeat the work for ever. Each failure is reported, and doubles the wait before the next try."""
    backoff = FIRST_PAUSE
    while True:
        started, cursor = time.monotonic(), ledger.cursor
        try:
            await work()
        except (Exception, PanicException) as error:
            if not isinstance(error, RumorscopeError):
                log.exception("A watch failed")
            await ledger.report(str(error) if isinstance(error, RumorscopeError) else type(error).__name__)
            if not pause and (ledger.cursor != cursor or time.monotonic() - started > LONGEST_PAUSE):
                backoff = FIRST_PAUSE  # the stream had been working
            await asyncio.sleep(backoff * random.uniform(0.75, 1.25))
            backoff = min(2 * backoff, max(LONGEST_PAUSE, pause))
        else:
            backoff = FIRST_PAUSE
            await asyncio.sleep(pause)


def parse_rows(parse: Callable[[Any], Iterable[Row]], items: Iterable[Any]) -> list[Row]:
    """Parse each item into rows, and skip the malformed ones."""
    rows: list[Row] = []
    for item in items:
        with suppress(*MISSHAPEN, RecursionError):
            rows += list(parse(item))
    return rows


def _with_plain_times(row: Row) -> Row:
    """Give each time one spelling, since a reader takes a column's format from all of its values."""
    times = {name: _plain_time(row[name]) for name in TIMES if row.get(name) is not None}
    return row | times | {"time": times.get("time") or times.get("received")}


def _plain_time(stated: Any) -> str | None:
    try:
        if isinstance(stated, int):  # microseconds, from Jetstream's first version
            return (EPOCH + timedelta(microseconds=stated)).isoformat(timespec="microseconds")
        moment = datetime.fromisoformat(stated)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except MISSHAPEN:
        return None
    return moment.isoformat(timespec="microseconds") if moment >= EARLIEST else None

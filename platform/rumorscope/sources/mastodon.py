"""Mastodon: the timelines of tags and accounts on one server, and their threads while those grow.

A post's id here is its `uri`, which is the same on every server. The server's own ids serve only to ask it.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from rumorscope.errors import InputError, Unavailable
from rumorscope.readers.platforms import mastodon
from rumorscope.readers.platforms.common import dig
from rumorscope.readers.rows import Row
from rumorscope.sources.http import Client, Refused
from rumorscope.sources.ledger import Errand, Haul, Ledger, gap, now, parse_rows, repeat_with_backoff
from rumorscope.sources.options import Options

Status = dict[str, Any]

THREAD = "thread"  # an errand
EVERY, PAGE, MOST_PAGES = 15.0, 40, 10  # seconds between rounds; statuses; pages of a timeline in a round
GROWING, COOLING, COLDEST = 5.0, 3, 86_400.0  # a thread's pause in seconds, its factor, and its limit
THREADS_A_ROUND, CHECKS_A_THREAD = 10, 10
MOST_WITHOUT_TOKEN = 60
CUT_SHORT = f"Without a token, the server gives only {MOST_WITHOUT_TOKEN} replies of a thread."


class Statuses:
    """Statuses by the server's ids, with the threads above them, so that each parent's `uri` is known."""

    def __init__(self, client: Client) -> None:
        self.client, self.is_cut_short = client, False
        self.known: dict[str, Status] = {}

    def add(self, statuses: Any) -> None:
        for status in filter(_is_status, statuses if isinstance(statuses, list) else ()):
            self.known[status["id"]] = status
            self.add([status.get("reblog"), _quoted(status)])

    async def add_thread(self, status_id: str) -> None:
        try:
            context = await self.client.json(dict, f"/api/v1/statuses/{quote(status_id, '')}/context")
        except Refused as refusal:
            if refusal.may_pass or refusal.status == 401:
                raise
            return
        self.add(context.get("ancestors"))
        self.add(replies := context.get("descendants"))
        self.is_cut_short |= not self.client.token and len(replies or ()) >= MOST_WITHOUT_TOKEN

    async def add_status(self, status_id: str) -> bool:
        """Fetch and add a status, and return whether it is still there and public."""
        try:
            status = await self.client.json(dict, f"/api/v1/statuses/{quote(status_id, '')}")
        except Refused as refusal:
            if not refusal.is_gone:
                raise
            return False
        if not _is_status(status):
            raise Unavailable(f"{self.client.host} answered with something else than a status.")
        self.add([status])
        return _is_public(status)

    async def add_ancestors(self) -> None:
        for status in list(self.known.values()):
            if _is_public(status) and _parent(status) not in (None, *self.known):
                await self.add_thread(status["id"])

    def top(self, status_id: str) -> str:
        """Return the id of the highest status above this one, which may be absent."""
        passed = set()
        while status_id not in passed and (parent := _parent(self.known.get(status_id))):
            passed.add(status_id)
            status_id = parent
        return status_id

    def public(self) -> dict[str, Status]:
        return {status_id: status for status_id, status in self.known.items() if _is_public(status)}

    def rows(self) -> list[Row]:
        return parse_rows(self._rows, self.public().values())

    def haul(self, cursor: dict[str, str]) -> Haul:
        return Haul(
            self.rows(), cursor=cursor, gap=gap(None, now(), CUT_SHORT) if self.is_cut_short else None
        )

    def _rows(self, status: Status) -> Iterator[Row]:
        parent, boosted, quoted = _parent(status), status.get("reblog"), _quoted(status)
        if boosted and not _is_public(boosted):
            return
        renamed = {
            "id": status["uri"],
            "in_reply_to_id": parent and self._name(parent),
            "root_id": parent and self._name(self.top(parent)),
            "reblog": boosted and boosted | {"id": boosted["uri"]},
            "quote": {"quoted_status_id": quoted["uri"]} if _is_public(quoted) else None,
        }
        yield next(mastodon.rows(status | renamed))

    def _name(self, status_id: str) -> str:
        """Return a status's `uri` or, if it is absent or not public, an id that hides its author."""
        status = self.known.get(status_id)
        return (
            status["uri"] if status and _is_public(status) else f"{self.client.server}/statuses/{status_id}"
        )


class Watch:
    """Polls one server. The cursor holds each timeline's newest id, and each account's id there."""

    def __init__(self, client: Client, options: Options, ledger: Ledger) -> None:
        self.client, self.options, self.ledger = client, options, ledger
        self.every, self._next_round = options.every or EVERY, 0.0
        self.shortest = min(GROWING, self.every)

    async def step(self) -> None:
        """Read the timelines when they are due, and spend what is left of the rate limit on threads."""
        if time.monotonic() >= self._next_round:
            await self._read_timelines()
        for errand in await self.ledger.due(THREAD, THREADS_A_ROUND):
            if self.client.is_nearly_spent:
                break
            try:
                await self._refresh_thread(errand)
            except Unavailable:  # it goes to the back, so that it holds up no other
                await self.ledger.store(
                    Haul(done=[errand], errands=[self._rescheduled(errand, errand.state)])
                )
                raise

    async def _read_timelines(self) -> None:
        started, problems = now(), []
        names = [
            *(f"#{tag}" for tag in self.options.tags),
            *(f"@{account}" for account in self.options.accounts),
        ]
        is_caught_up = True
        for name in names:
            try:
                is_caught_up &= await self._read_timeline(name)
            except Refused as refusal:
                if refusal.may_pass:
                    raise
                problems.append(f"{name}: {refusal}")
        self._next_round = time.monotonic() + self.every * is_caught_up
        if len(problems) < len(names):
            await self.ledger.store(Haul(reached_at=started if is_caught_up else None))
        if problems:
            await self.ledger.report(problems[0])

    async def _read_timeline(self, name: str) -> bool:
        """Store the pages after the cursor, the oldest first. Return whether that was all of them."""
        path = f"/api/v1/timelines/tag/{quote(name[1:], '')}" if name[0] == "#" else await self._path_of(name)
        for _ in range(MOST_PAGES):
            last = self.ledger.cursor.get(name)
            page = list(filter(_is_status, await self.client.json(list, path, limit=PAGE, min_id=last)))
            newest = max(
                [last or "0", *(status["id"] for status in page)],
                key=lambda status_id: (len(status_id), status_id),
            )
            if newest == last:
                return True
            statuses = Statuses(self.client)
            statuses.add([status for status in page if self._is_wanted(status)])
            await statuses.add_ancestors()
            haul = statuses.haul({name: newest})
            await self._plan_threads(statuses, haul)
            await self.ledger.store(haul)
        return False

    async def _path_of(self, name: str) -> str:
        if not (account := self.ledger.cursor.get(f"id of {name}")):
            found = await self.client.json(dict, "/api/v1/accounts/lookup", acct=name[1:])
            if not isinstance(account := found.get("id"), str):
                raise Unavailable(f"{self.client.host} gave no id for {name}.")
            await self.ledger.store(Haul(cursor={f"id of {name}": account}))
        return f"/api/v1/accounts/{quote(account, '')}/statuses"

    def _is_wanted(self, status: Status) -> bool:
        language = str(dig(status, "reblog", "language") or status.get("language") or "").partition("-")[0]
        languages = self.options.languages
        return _is_public(status) and (not language or not languages or language in languages)

    async def _plan_threads(self, statuses: Statuses, haul: Haul) -> None:
        """Add an errand for each thread. Its `posts` has the key of each post seen, by the server's id."""
        threads: dict[str, dict[str, Status]] = {}
        for status_id, status in statuses.public().items():
            threads.setdefault(statuses.top(status_id), {})[status_id] = status
        haul.done = await self.ledger.waiting(THREAD, threads)
        seen = {errand.target: errand.state["posts"] for errand in haul.done}
        for top, posts in threads.items():
            has_replies = len(posts) > 1 or any(status.get("replies_count") for status in posts.values())
            pause = self.shortest if has_replies else self.every
            state = {"pause": pause, "posts": seen.get(top, {}) | self._keys(posts)}
            haul.errands.append(
                Errand(THREAD, top, now() + timedelta(seconds=0 if has_replies else pause), state)
            )

    def _keys(self, posts: dict[str, Status]) -> dict[str, int]:
        return dict(zip(posts, self.ledger.keys([status["uri"] for status in posts.values()]), strict=True))

    async def _refresh_thread(self, errand: Errand) -> None:
        """Store a thread as it is now. A post that it lacks is erased only if the server says it is gone."""
        seen: dict[str, int] = dict(errand.state["posts"])
        stored = await self.ledger.cascade_posts(list(seen.values()))
        if not stored:  # it has expired, or was erased
            await self.ledger.store(Haul(done=[errand]))
            return
        statuses, gone = Statuses(self.client), []
        if await statuses.add_status(errand.target):
            await statuses.add_thread(errand.target)
        elif errand.target in seen:
            gone.append(seen.pop(errand.target))
        alone = Statuses(self.client)
        for status_id in [status_id for status_id in seen if status_id not in statuses.public()][
            :CHECKS_A_THREAD
        ]:
            key = seen.pop(status_id)
            if await alone.add_status(status_id):
                seen[status_id] = key  # now last, so that the others get their turn
            else:
                gone.append(key)
        await statuses.add_ancestors()
        posts = self._keys(
            {
                status_id: status
                for status_id, status in statuses.public().items()
                if statuses.top(status_id) == errand.target
            }
        )
        has_grown = not posts.keys() <= seen.keys()
        haul = statuses.haul({})
        haul.notices = [("deleted post", stored[key]) for key in gone if key in stored]
        state = {
            "pause": self.shortest / COOLING if has_grown else errand.state["pause"],
            "posts": seen | posts,
        }
        haul.done, haul.errands = [errand], [self._rescheduled(errand, state)]
        await self.ledger.store(haul)

    def _rescheduled(self, errand: Errand, state: dict[str, Any]) -> Errand:
        pause = min(state["pause"] * COOLING, COLDEST)
        return errand._replace(due_at=now() + timedelta(seconds=pause), state=state | {"pause": pause})


async def watch(options: Options, ledger: Ledger) -> None:
    async with Client(str(options.server), named=True, token=options.token) as client:
        watching = Watch(client, options, ledger)
        await repeat_with_backoff(ledger, watching.step, min(1.0, watching.every))


async def thread(server: str, named: bool, status_id: str) -> tuple[str, Haul]:
    """Return a status's `uri`, and the public posts of its whole thread."""
    async with Client(server, named) as client:
        statuses = Statuses(client)
        if not await statuses.add_status(status_id):
            raise InputError(f"{client.host} has no such public post. It may have been deleted.")
        await statuses.add_thread(status_id)
        if (top := statuses.top(status_id)) != status_id:
            await statuses.add_thread(top)
    return next(iter(statuses.known.values()))["uri"], statuses.haul({})


def _is_status(status: Any) -> bool:
    return all(isinstance(dig(status, name), str) for name in ("id", "uri"))


def _is_public(status: Any) -> bool:
    return _is_status(status) and status.get("visibility") == "public"


def _parent(status: Status | None) -> str | None:
    return str(parent) if (parent := dig(status, "in_reply_to_id")) else None


def _quoted(status: Status) -> Any:
    return dig(status, "quote", "quoted_status") or status.get("quote")

"""Bluesky's Jetstream: one connection at a time, read in batches that commit with their cursor."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import httpx2 as httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.typing import Subprotocol

from rumorscope.errors import Unavailable
from rumorscope.readers.platforms.common import dig
from rumorscope.sources.http import USER_AGENT, Refused, asked_wait, cause_of, proxy_for
from rumorscope.sources.ledger import Ledger, gap, now
from rumorscope.sources.sieve import POST, REPOST, WINDOW, Sieve, wanted_ids

SERVER = "https://jetstream.us-east.bsky.network"
PATHS = {2: "/xrpc/network.bsky.jetstream.subscribeEvents", 1: "/subscribe"}
FILTERS = {2: "collections", 1: "wantedCollections"}
LARGEST_FRAME, OPEN_SECONDS = 4 * 2**20, 15
SILENT_SECONDS = 30.0  # the network is never silent for so long, so the stream has stalled or skipped
SHORTEST_PAUSE, LONGEST_PAUSE = 0.5, 2.0  # seconds between two batches
LARGEST_BATCH = 20_000  # frames; then the socket waits
LATEST_SKEW = 86_400  # seconds by which an event may lie in the future, and still move the cursor
TOO_OLD = "Jetstream no longer had these events."


class _WithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc


class Stream:
    """The cursor holds the wire's `version`, the `newest` position and its `time`, and where to `resume`.

    That is `WINDOW` seconds earlier, so that responses which were waiting in memory come again.
    """

    def __init__(self, server: str, sieve: Sieve, ledger: Ledger) -> None:
        self.url, self.sieve, self.ledger = httpx.URL(server), sieve, ledger
        self.version = ledger.cursor.get("version", 2)
        self._recent: list[tuple[float, int]] = []
        self._may_rewind, self._is_first, self._has_gap = True, True, False
        self._has_room, self._is_full = asyncio.Event(), asyncio.Event()

    async def follow(self) -> None:
        """Read until the connection ends, which is an error. What was read is stored first."""
        self.sieve.events, self.sieve.marks = [], []
        connection, self._is_first = await self._connect(), True
        reader, newest = asyncio.create_task(self._read(connection)), self.ledger.cursor.get("newest")
        try:
            pause = 0.05
            while not reader.done():
                await self._rest(pause)
                started = time.monotonic()
                await self._store()
                pause = min(max(SHORTEST_PAUSE, time.monotonic() - started), LONGEST_PAUSE)
            await self._store()
            await reader
        finally:
            reader.cancel()
            connection.transport.abort()
            # Or a server that hangs up early each time would never get us past the events that we have.
            self._may_rewind = self.ledger.cursor.get("newest") != newest

    async def _rest(self, seconds: float) -> None:
        """Let a batch gather. If the watch is stopped meanwhile, store what there is."""
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_full.wait(), seconds)
        except asyncio.CancelledError:
            await self._store()
            raise

    async def _connect(self) -> ClientConnection:
        cursor = self.ledger.cursor
        by_time = int((cursor["time"] - WINDOW) * 1e6) if "time" in cursor else None
        is_same_wire = cursor.get("version") == self.version
        position = cursor["resume" if self._may_rewind else "newest"] if is_same_wire else by_time
        for start in (position, by_time, None):
            try:
                return await self._open(start)
            except Refused as refusal:
                if refusal.error == "CursorTooOld" and start is not None:
                    self._has_gap = True
                    continue
                if refusal.status == 404:
                    self.version = 3 - self.version
                    if self.version == 1:
                        return await self._connect()
                raise
        raise AssertionError

    async def _open(self, start: int | None) -> ClientConnection:
        url, host = self.url, self.url.host
        parameters: dict[str, Any] = {FILTERS[self.version]: [POST, REPOST]}
        address = url.copy_with(
            scheme=url.scheme.replace("http", "ws"),
            path=url.path.rstrip("/") + PATHS[self.version],
            params=parameters | ({} if start is None else {"cursor": start}),
        )
        try:
            return await _WithoutRedirects(
                str(address),
                subprotocols=[Subprotocol("xrpc.v1.json")] if self.version == 2 else None,
                user_agent_header=USER_AGENT,
                proxy=proxy_for(url),
                open_timeout=OPEN_SECONDS,
                ping_interval=None,
                max_size=LARGEST_FRAME,
            )
        except InvalidStatus as error:
            response = error.response
            refusal = Refused(host, response.status_code, bytes(response.body))
            if response.status_code == 429 or "retry-after" in response.headers:
                await self.ledger.report(str(refusal))
                await asyncio.sleep(asked_wait(response.headers))
            raise refusal from None
        except TimeoutError:
            raise Unavailable(f"{host} did not answer within {OPEN_SECONDS} seconds.") from None
        except (OSError, EOFError, WebSocketException) as error:
            raise Unavailable(f"{host} cannot be reached: {cause_of(error)}.") from None

    async def _read(self, connection: ClientConnection) -> None:
        host = self.url.host
        try:
            while True:
                self._has_room.clear()
                await self._read_batch(connection)
                self._is_full.set()
                await self._has_room.wait()
        except ConnectionClosed as closed:
            is_large = closed.sent is not None and closed.sent.code == 1009
            cause = f"sent an event of over {LARGEST_FRAME >> 20} MB" if is_large else "hung up"
            raise Unavailable(f"{host} {cause}.") from None
        except TimeoutError:
            raise Unavailable(f"{host} sent nothing for {SILENT_SECONDS:g} seconds.") from None
        finally:
            self._is_full.set()

    async def _read_batch(self, connection: ClientConnection) -> None:
        """Read until a batch is full. The deadline moves once a second, since each move is costly."""
        sieve, clock = self.sieve, asyncio.get_running_loop().time
        async with asyncio.timeout(SILENT_SECONDS) as silence:
            moved = clock()
            while len(sieve.marks) < LARGEST_BATCH:
                if other := sieve.read(await connection.recv(decode=False)):
                    self._has_gap |= dig(other, "payload", "name") == "OutdatedCursor"
                    if dig(other, "error") == "ConsumerTooSlow":
                        raise Unavailable(f"{self.url.host} hung up, as it was read too slowly.")
                if sieve.marks and clock() > moved + 1:
                    silence.reschedule((moved := clock()) + SILENT_SECONDS)

    async def _store(self) -> None:
        sieve, cursor = self.sieve, self.ledger.cursor
        events, marks, sieve.events, sieve.marks = sieve.events, sieve.marks, [], []
        self._is_full.clear()
        self._has_room.set()
        latest = time.time() + LATEST_SKEW
        marks = [mark for mark in marks if 0 < mark[0] < latest and 0 <= mark[1] < 2**63]
        if not marks and not events:
            return
        haul = sieve.sift(events, await self.ledger.followed(wanted_ids(events)))
        if marks:
            haul.cursor = self._cursor_after(marks)
            haul.reached_at = min(datetime.fromtimestamp(haul.cursor["time"], UTC), now())
            first, reached = marks[0][0], cursor.get("time")
            if self._is_first and reached and first > reached + (0 if self._has_gap else SILENT_SECONDS):
                since, until = (datetime.fromtimestamp(one, UTC) for one in (reached, first))
                haul.gap = gap(since, until, TOO_OLD)
        await self.ledger.store(haul)
        if marks:
            self._is_first = self._has_gap = False

    def _cursor_after(self, marks: list[tuple[float, int]]) -> dict[str, Any]:
        cursor, (latest, newest) = self.ledger.cursor, max(marks)
        if cursor.get("version") != self.version:
            self._recent = []
        elif latest < cursor["time"]:  # these came again
            latest, newest = cursor["time"], cursor["newest"]
        self._recent = [mark for mark in (*self._recent, *marks) if mark[0] >= latest - WINDOW]
        resume = min((position for _, position in self._recent), default=newest)
        return {"version": self.version, "time": latest, "newest": newest, "resume": resume}

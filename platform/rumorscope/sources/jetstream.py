"""Bluesky's Jetstream: one connection at a time, read in batches that commit with their cursor."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import aiohttp
import numpy as np
from aiohttp import WSMsgType
from yarl import URL

from rumorscope.errors import Unavailable
from rumorscope.readers.platforms.common import dig
from rumorscope.sources.http import Answer, Refused, body_of, cause_of, new_session, proxy_for
from rumorscope.sources.ledger import Ledger, gap, now
from rumorscope.sources.sieve import POST, REPOST, WINDOW, Sieve, wanted_ids

SERVER = "https://jetstream.us-east.bsky.network"
PATHS = {2: "/xrpc/network.bsky.jetstream.subscribeEvents", 1: "/subscribe"}
FILTERS = {2: "collections", 1: "wantedCollections"}
LARGEST_FRAME, OPEN_SECONDS = 4 * 2**20, 15
SILENT_SECONDS = 30.0  # the network is never silent for so long, so the stream has stalled or skipped
PAUSE = 0.7  # seconds between two batches
LARGEST_BATCH = 50_000  # frames; then the socket waits
LATEST_SKEW = 86_400  # seconds by which an event may lie in the future, and still move the cursor
TOO_OLD = "Jetstream no longer had these events."


Socket = aiohttp.ClientWebSocketResponse[Any]


async def _refuse_unless_upgraded(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Raise `Refused` unless the server upgrades to a WebSocket. This also stops redirects."""
    response = await send(request)
    if response.status != 101:
        async with response:
            raise Refused(
                request.url.host or "", Answer(response.status, response.headers, await body_of(response))
            )
    return response


class Stream:
    """Reads Jetstream for one watch.

    The cursor holds the wire's `version`, the `newest` position and its `time`, and where to `resume`.
    That is `WINDOW` seconds earlier, so that responses which were waiting in memory come again.
    """

    def __init__(self, server: str, sieve: Sieve, ledger: Ledger) -> None:
        self.server, self.host, self.sieve, self.ledger = server, URL(server).host, sieve, ledger
        self.version = ledger.cursor.get("version", 2)
        self._recent = np.empty((2, 0))  # the times and positions within the window
        self._may_rewind, self._is_first, self._has_gap = True, True, False
        self._has_room, self._is_full = asyncio.Event(), asyncio.Event()

    async def follow(self) -> None:
        """Read until the connection ends, which is an error. What was read is stored first."""
        self.sieve.events, self.sieve.marks, self._is_first = [], [], True
        newest = self.ledger.cursor.get("newest")
        async with new_session(middlewares=[_refuse_unless_upgraded]) as session:
            reader = asyncio.create_task(self._read(await self._connect(session)))
            try:
                pause = 0.05  # so that a new watch has a cursor at once
                while not reader.done():
                    await self._rest(pause)
                    await self._store()
                    pause = PAUSE
                await self._store()
                await reader
            finally:
                reader.cancel()
                # Or a server that hangs up early each time would never get us past what we have.
                self._may_rewind = self.ledger.cursor.get("newest") != newest

    async def _rest(self, seconds: float) -> None:
        """Let a batch gather. If the watch is stopped meanwhile, store what there is."""
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_full.wait(), seconds)
        except asyncio.CancelledError:
            await self._store()
            raise

    async def _connect(self, session: aiohttp.ClientSession) -> Socket:
        """Connect at the cursor or, if that is too old, as near to it as the server can."""
        cursor = self.ledger.cursor
        starts = [int((cursor["time"] - WINDOW) * 1e6), None] if "time" in cursor else [None]
        if cursor.get("version") == self.version:
            starts.insert(0, cursor["resume" if self._may_rewind else "newest"])
        while True:
            try:
                return await self._open(session, starts.pop(0))
            except Refused as refusal:
                if refusal.error == "CursorTooOld" and starts:
                    self._has_gap = True
                    continue
                if refusal.status == 404:
                    self.version = 1 if self.version == 2 else 2
                    if self.version == 1:
                        return await self._connect(session)
                if refusal.wait:
                    await self.ledger.report(str(refusal))
                    await asyncio.sleep(refusal.wait)
                raise

    async def _open(self, session: aiohttp.ClientSession, start: int | None) -> Socket:
        query = {FILTERS[self.version]: [POST, REPOST]} | ({} if start is None else {"cursor": [str(start)]})
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                return await session.ws_connect(
                    URL(self.server + PATHS[self.version]).with_query(query),
                    protocols=["xrpc.v1.json"] if self.version == 2 else [],
                    proxy=proxy_for(URL(self.server)),
                    max_msg_size=LARGEST_FRAME,
                    decode_text=False,
                )
        except TimeoutError:
            raise Unavailable(f"{self.host} did not answer within {OPEN_SECONDS} seconds.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unavailable(f"{self.host} cannot be reached: {cause_of(error)}.") from None

    async def _read(self, socket: Socket) -> None:
        try:
            while True:
                self._has_room.clear()
                await self._read_batch(socket)
                self._is_full.set()
                await self._has_room.wait()
        except TimeoutError:
            raise Unavailable(f"{self.host} sent nothing for {SILENT_SECONDS:g} seconds.") from None
        finally:
            self._is_full.set()

    async def _read_batch(self, socket: Socket) -> None:
        """Read until a batch is full. The deadline moves twice a second, since each move is costly."""
        sieve, clock = self.sieve, time.monotonic
        async with asyncio.timeout(SILENT_SECONDS) as silence:
            moved = clock()
            while len(sieve.marks) < 2 * LARGEST_BATCH:
                kind, message, _ = await socket.receive()
                if kind is not WSMsgType.TEXT and kind is not WSMsgType.BINARY:
                    is_large = getattr(message, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
                    raise Unavailable(f"{self.host} {'sent too large an event' if is_large else 'hung up'}.")
                if other := sieve.read(message):
                    self._has_gap |= dig(other, "payload", "name") == "OutdatedCursor"
                    if dig(other, "error") == "ConsumerTooSlow":
                        raise Unavailable(f"{self.host} hung up, as it was read too slowly.")
                if clock() > moved + 0.5 and sieve.marks:
                    moved = clock()
                    silence.reschedule(asyncio.get_running_loop().time() + SILENT_SECONDS)

    async def _store(self) -> None:
        sieve, cursor = self.sieve, self.ledger.cursor
        events, marks, sieve.events, sieve.marks = sieve.events, sieve.marks, [], []
        self._is_full.clear()
        self._has_room.set()
        if not marks:
            return
        haul = sieve.sift(events, await self.ledger.followed(wanted_ids(events)))
        times, positions = np.array(marks).reshape(-1, 2).T  # exact, even for microseconds
        is_sound = (times > 0) & (times < time.time() + LATEST_SKEW) & (positions >= 0) & (positions < 2**53)
        if is_sound.any():
            haul.cursor = self._cursor_after(times[is_sound], positions[is_sound])
            haul.reached_at = min(datetime.fromtimestamp(haul.cursor["time"], UTC), now())
            first, reached = times[is_sound][0], cursor.get("time")
            if self._is_first and reached and first > reached + (0 if self._has_gap else SILENT_SECONDS):
                since, until = (datetime.fromtimestamp(seconds, UTC) for seconds in (reached, first))
                haul.gap = gap(since, until, TOO_OLD)
            self._is_first = False
        await self.ledger.store(haul)
        self._has_gap &= self._is_first

    def _cursor_after(self, times: np.ndarray, positions: np.ndarray) -> dict[str, Any]:
        cursor, latest, newest = (
            self.ledger.cursor,
            float(times.max()),
            int(positions[times == times.max()].max()),
        )
        if cursor.get("version") != self.version:
            self._recent = self._recent[:, :0]
        elif latest < cursor["time"]:  # these came again
            latest, newest = cursor["time"], cursor["newest"]
        recent = np.hstack([self._recent, [times, positions]])
        self._recent = recent[:, recent[0] >= latest - WINDOW]
        resume = int(self._recent[1].min(initial=newest))
        return {"version": self.version, "time": latest, "newest": newest, "resume": resume}

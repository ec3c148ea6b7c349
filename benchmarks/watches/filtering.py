"""Events a second on one core: a watch filtering the stream, and the `atproto` SDK's client parsing it.

python -m benchmarks.watches.filtering [--events 150000]

Both read the same frames from a socket: real events, repeated under new ids. The watch also looks each
response up in the record, and commits its cursor. Times are CPU seconds, without the server's.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from atproto_jetstream import JetstreamClient
from websockets.asyncio.server import ServerConnection
from websockets.frames import Frame, Opcode

from benchmarks.measuring import embedded_workspace
from benchmarks.watches.stand_ins import POST, REPOST, Bluesky
from rumorscope.services.ingest.watches import add_watch, find_watch
from rumorscope.services.pipeline.collecting import collect
from rumorscope.sources.options import Options
from rumorscope.store.sql import tables

OPTIONS: dict[str, Any] = {
    "words": [
        "vaccine",
        "rigged",
        "ballot",
        "crisis actor",
        "hoax",
        *(f"rumour{number}" for number in range(45)),
    ],
    "tags": ["breaking", "scandal"],
    "domains": ["hoax.test"],
}
EVENTS_A_SECOND, MATCH_EVERY = 1500, 1000  # as on the real network; and one event in so many matches
RUNS = 3


class Recording(Bluesky):
    """Sends frames that are made beforehand, so that no reader waits for it."""

    def __init__(self, events: int, collections: tuple[str, ...]) -> None:
        super().__init__()
        lines = (
            (Path(os.environ["RUMORSCOPE_DATA"]) / "background/jetstream-v1.jsonl").read_text().splitlines()
        )
        lines = [
            line
            for line in lines
            if not collections or any(f'"collection":"{one}"' in line for one in collections)
        ]
        start = time.time() - events / EVENTS_A_SECOND
        self.clock = lambda: start + len(self.events) / EVENTS_A_SECOND
        for number in range(events):
            if number % MATCH_EVERY:
                event = json.loads(lines[number % len(lines)].replace("did:plc:", f"did:plc:{number}"))
                self.events.append(event | {"time_us": int(self.clock() * 1e6)})
            else:
                self.post(f"author{number}", "The vaccine is a hoax")
        frames = (Frame(Opcode.TEXT, self.frame(place, 2)) for place in range(events))
        self.bytes = b"".join(frame.serialize(mask=False) for frame in frames)

    async def stream(self, connection: ServerConnection) -> None:
        connection.transport.write(self.bytes)
        await connection.wait_closed()


def _serve(pipe: Connection, events: int, collections: tuple[str, ...]) -> None:
    with Recording(events, collections) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def served(events: int, collections: tuple[str, ...]) -> Iterator[str]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_serve, args=(theirs, events, collections), daemon=True
    )
    process.start()
    yield ours.recv()
    process.kill()


def watch_seconds(url: str, events: int) -> float:
    with TemporaryDirectory() as home, embedded_workspace(home) as workspace:
        add_watch(workspace, "all", "bluesky", Options(**OPTIONS, server=url))

        def has_read_all() -> bool:
            return workspace.sql.rows(tables.watches.select())[0]["cursor"].get("newest") == events

        gc.freeze()  # as the collector does; the SDK gains by it too
        started = time.process_time()
        asyncio.run(collect(workspace, has_read_all))
        seconds = time.process_time() - started
        assert find_watch(workspace, "all").stored == len(range(0, events, MATCH_EVERY))
    return seconds


def sdk_seconds(url: str, events: int) -> float:
    client = JetstreamClient(base_uri=f"{url.replace('http', 'ws')}/xrpc", compress=False)
    started = time.process_time()
    client.start(lambda message: client.stop() if getattr(message, "seq", 0) == events else None)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=150_000)
    events = parser.parse_args().events
    for title, collections in (("The whole stream", ()), ("Posts and reposts alone", (POST, REPOST))):
        with served(events, collections) as url:
            runs = [(watch_seconds(url, events), sdk_seconds(url, events)) for _ in range(RUNS)]
        ours, theirs = (events / sorted(seconds)[RUNS // 2] for seconds in zip(*runs, strict=True))
        print(f"{title}: {ours:,.0f} events a second, and the SDK {theirs:,.0f}: {ours / theirs:.1f} times")


if __name__ == "__main__":
    main()

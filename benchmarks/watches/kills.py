"""Whether a workspace whose `watch run` was killed and hung up on equals one that was left in peace.

python -m benchmarks.watches.kills [--kills 20]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from benchmarks.measuring import RUMORSCOPE, embedded_workspace, environment
from benchmarks.watches.stand_ins import Bluesky, Mastodon
from rumorscope.services import Workspace
from rumorscope.services.ingest.watches import add_watch
from rumorscope.sources.options import Options
from rumorscope.store.sql import contents, tables

POSTS = ["The dam at Aldham has burst", "Fish were seen below the dam", "Lunch was late"]
REPLIES = ["That is false", "This is fake, the photo is old", "Stay safe everyone", "Is this true?"]
RECORD = {
    tables.cascades: ("news_id", "revision", "interactions"),
    tables.profiles: ("id", "name"),
    tables.followed: ("watch", "news_id"),
}
RESULTS = {
    tables.signals: ("news_id", "revision", "replies", "denials"),
    tables.rankings: ("news_id", "revision", "flag", "reach"),
    tables.stage_features: ("news_id", "revision"),
}


class Script:
    """Publishes posts, replies, quotes, reposts and deletions, four in each second of the stream."""

    def __init__(self, bluesky: Bluesky, mastodon: Mastodon) -> None:
        self.bluesky, self.mastodon, self.random = bluesky, mastodon, random.Random(0)
        self.roots: dict[str, str] = {}  # of each post that is there
        start = time.time() - 3000
        bluesky.clock = lambda: start + len(bluesky.events) / 4

    def publish(self, events: int) -> None:
        bluesky, draw = self.bluesky, self.random
        for _ in range(events):
            author, chance = f"user{draw.randrange(60)}", draw.random()
            target = draw.choice(list(self.roots)) if self.roots else ""
            if chance < 0.1 or not target:
                post = bluesky.post(author, draw.choice(POSTS))
                self.roots[post] = post
            elif chance < 0.45:
                root = self.roots[target]
                self.roots[bluesky.post(author, draw.choice(REPLIES), target, root)] = root
            elif chance < 0.5:
                quote = bluesky.quote(author, draw.choice(REPLIES), target)
                self.roots[quote] = quote
            elif chance < 0.95 or self.roots[target] == target:
                bluesky.repost(author, target)
            else:
                bluesky.delete(target)
                del self.roots[target]

    def publish_thread(self) -> None:
        self.mastodon.post(
            "ben", self.random.choice(REPLIES), self.mastodon.post("ana", "The #dam has burst")
        )

    def is_stored(self, workspace: Workspace) -> bool:
        stream, _ = workspace.sql.values(sa.select(tables.watches.c.cursor).order_by(tables.watches.c.id))
        threads = sa.select(tables.cascades.c.news_id).filter_by(dataset="mastodon", interactions=1)
        names = tables.errands.select().where(tables.errands.c.kind != "thread")
        return (
            stream.get("newest") == len(self.bluesky.events)
            and 2 * len(workspace.sql.values(threads)) == len(self.mastodon.statuses)
            and not workspace.sql.rows(names)
        )


def disturbed_and_not(
    homes: tuple[Path, Path], command: list[str], kills: int, finish: Callable[[Workspace], Any]
) -> list[dict[str, Any]]:
    """Return the state of a workspace that was killed and hung up on so often, and of one that was not."""
    with Bluesky() as bluesky, Mastodon() as mastodon:
        script, states = Script(bluesky, mastodon), []
        for home, its_kills in zip(homes, (kills, 0), strict=True):
            with embedded_workspace(home) as workspace:
                add_watch(workspace, "stream", "bluesky", Options(words=["dam"], server=bluesky.url))
                add_watch(workspace, "tag", "mastodon", Options(tags=["dam"], server=mastodon.url, every=0.5))
                for _ in range(its_kills):
                    _run_and_kill(workspace, command, script)
                bluesky.disturb = lambda frames: frames
                with subprocess.Popen(
                    command, env=environment(home), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
                ) as process:
                    _wait(process, lambda: script.is_stored(workspace))
                    process.terminate()
                finish(workspace)
                states.append(state_of(workspace))
    return states


def _run_and_kill(workspace: Workspace, command: list[str], script: Script) -> None:
    """Hang up once in the middle of the frames. Then kill every process, while more are being stored."""
    bluesky, cursor = script.bluesky, sa.select(tables.watches.c.cursor).filter_by(name="stream")
    script.publish(60)
    script.publish_thread()

    def hang_up_once(frames: list[bytes]) -> list[bytes | None]:
        bluesky.disturb = lambda frames: frames
        return [*frames[: script.random.randrange(len(frames) + 1)], None]

    bluesky.disturb = hang_up_once
    with subprocess.Popen(
        command,
        env=environment(workspace.home),
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            _wait(process, lambda: workspace.sql.values(cursor)[0].get("newest") == len(bluesky.events))
            for _ in range(script.random.randrange(1, 30)):
                script.publish(3)
                time.sleep(0.05)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _wait(process: subprocess.Popen[bytes], condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise RuntimeError("The watches did not get to the end")
        time.sleep(0.05)


def state_of(workspace: Workspace) -> dict[str, Any]:
    state: dict[str, Any] = {
        table.name: sorted(tuple(row.values()) for row in workspace.sql.rows(sa.select(*table.c[columns])))
        for table, columns in (RECORD | RESULTS).items()
    }
    with workspace.sql.snapshot() as connection:
        for dataset in ("bluesky", "mastodon"):
            ids = connection.scalars(sa.select(tables.cascades.c.news_id).filter_by(dataset=dataset)).all()
            state[dataset] = contents.read(connection, "stated", dataset, ids).sort("id").to_dicts()
    return state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with TemporaryDirectory() as folder:
        homes = Path(folder, "disturbed"), Path(folder, "undisturbed")
        disturbed, undisturbed = disturbed_and_not(
            homes, [*RUMORSCOPE, "watch", "run"], kills, lambda _: None
        )
    for name, rows in undisturbed.items():
        print(f"{name}: {len(rows):,} rows, {'equal' if rows == disturbed[name] else 'DIFFERENT'}")
    print(
        f"After {kills} kills and {kills} hang-ups, the workspaces are",
        "equal" if disturbed == undisturbed else "different",
    )
    sys.exit(disturbed != undisturbed)


if __name__ == "__main__":
    main()

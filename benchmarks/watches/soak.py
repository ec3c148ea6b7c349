"""A long, busy stream into `rumorscope serve`: memory, disk, the time from event to triage, and page times.

python -m benchmarks.watches.soak [--minutes 20] [--rate 1000] [--posts 20] [--users 20]
"""

import argparse
import gc
import heapq
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
import psutil
import requests
import sqlalchemy as sa

from benchmarks.dashboard import browse, report, visits
from benchmarks.measuring import embedded_workspace, environment
from benchmarks.visiting import Call, Visitor, serving
from benchmarks.watches.stand_ins import Bluesky
from benchmarks.watches.traffic import HALF_LIVES, WORD, Traffic
from rumorscope.services import Workspace
from rumorscope.services.ingest import watches
from rumorscope.sources.options import Options
from rumorscope.store.sql.tables import activity, cascades, rankings, same_cascade, signals, story_posts

TICK_SECONDS, POLL_SECONDS, VISIT_SECONDS, DRAIN_SECONDS = 0.1, 0.25, 3, 60
SAMPLES_A_SECOND, STORY_SECONDS = 5, 120
REPLAYED_EVENTS = 300_000  # that the stand-in keeps whole
PAGES = ("/", "/posts", "/watches")


@dataclass
class Sample:
    """An event. It has reached triage once its cascade's ranking rests on a reading that included it."""

    root: str
    size: int
    sent: float
    revisions: set[str] = field(default_factory=set)
    seconds: float = np.inf


class Soak:
    def __init__(self, workspace: Workspace, traffic: Traffic, link: str) -> None:
        self.workspace, self.traffic, self.visitor = workspace, traffic, Visitor(link)
        self.samples: list[Sample] = []
        self.visits: list[tuple[float, str, float]] = []  # when, which page, and its seconds
        self.link, self.stories, self.calls = link, list[float](), list[Call]()
        self.sent, self.failed_visits, self.is_over = 0, 0, Event()

    def warm_up(self) -> None:
        """Send a moment of traffic and wait until it is ranked, so that the models are loaded."""
        self._send(0.5)
        self.samples = [Sample(one.root, one.size, time.monotonic()) for one in self.traffic.cascades]
        self.drain(5 * DRAIN_SECONDS)
        self.samples = []

    def run(self, seconds: float, users: int, opens_stories: bool) -> None:
        for work in (
            self._publish,
            self._visit,
            *[self._open_stories] * opens_stories,
            *[self._browse] * users,
        ):
            Thread(target=work, daemon=True).start()
        started = shown = time.monotonic()
        print("minute      sent    stored  cascades  memory GB  disk MB  p95 to triage  slowest page")
        while (clock := time.monotonic()) < started + seconds + POLL_SECONDS:
            self._look()
            if clock - shown >= min(60, seconds / 4) - POLL_SECONDS / 2:
                self._show((clock - started) / 60, shown)
                shown += min(60, seconds / 4)
            time.sleep(POLL_SECONDS)
        self.is_over.set()
        self.drain(DRAIN_SECONDS)

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._look() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _publish(self) -> None:
        last = time.monotonic()
        while not self.is_over.wait(TICK_SECONDS):
            self._send(-last + (last := time.monotonic()))

    def _send(self, seconds: float) -> None:
        events, before = self.traffic.network.events, len(self.traffic.network.events)
        for cascade in self.traffic.advance(seconds):
            self.sent += 1
            if random.random() < SAMPLES_A_SECOND / self.traffic.rate:
                self.samples.append(Sample(cascade.root, cascade.size, time.monotonic()))
        for place in range(max(before - REPLAYED_EVENTS, 0), len(events) - REPLAYED_EVENTS):
            events[place] = events[0]

    def _visit(self) -> None:
        while not self.is_over.is_set():
            for page in PAGES:
                try:
                    calls = self.visitor.open(page)
                    self.visits.append((time.monotonic(), page, sum(call.seconds for call in calls)))
                    self.failed_visits += any(call.has_failed for call in calls)
                except requests.RequestException:
                    self.failed_visits += 1
                self.is_over.wait(VISIT_SECONDS)

    def _open_stories(self) -> None:
        """Open a busy story now and then, and again until the panels that read the graph have come."""
        while not self.is_over.wait(STORY_SECONDS):
            started = time.monotonic()
            for _, story, *_ in self._plan(1):
                while any(call.is_waiting for call in self.visitor.open(story)):
                    if self.is_over.wait(1.5):
                        break
                self.stories.append(time.monotonic() - started)

    def _browse(self) -> None:
        while not self.is_over.is_set():
            with suppress(requests.RequestException):  # as the server stops
                self.calls += browse(self.link, self._plan(2), lambda: not self.is_over.is_set())

    def _plan(self, count: int) -> list[tuple[str, ...]]:
        """Plan visits among the recent cascades that have drawn the most responses."""
        hottest = heapq.nlargest(50, list(self.traffic.cascades)[-2000:], key=lambda one: one.size)
        query = story_posts.select().where(story_posts.c.news_id.in_([one.root for one in hottest]))
        stories = {row["news_id"]: row["story"] for row in self.workspace.sql.rows(query)}
        planned = list(visits("bluesky", stories))
        return random.sample(planned, min(count, len(planned)))

    def _look(self) -> int:
        """Time the samples that have arrived, and count the others."""
        waiting = [sample for sample in self.samples if sample.seconds == np.inf]
        read = sa.select(sa.func.sum(activity.c.responses)).where(same_cascade(activity, signals))
        query = (
            sa.select(*signals.c["news_id", "revision"], rankings.c.revision.label("ranked"))
            .add_columns(read.scalar_subquery().label("read"))
            .outerjoin(rankings, same_cascade(rankings, signals))
            .where(signals.c.dataset == "bluesky", signals.c.news_id.in_({one.root for one in waiting}))
        )
        rows = {row["news_id"]: row for row in self.workspace.sql.rows(query)}
        for sample in waiting:
            if (row := rows.get(sample.root)) and row["revision"] and (row["read"] or 0) >= sample.size:
                sample.revisions.add(row["revision"])
                if row["ranked"] in sample.revisions:
                    sample.seconds = time.monotonic() - sample.sent
        return sum(sample.seconds == np.inf for sample in waiting)

    def _show(self, minute: float, since: float) -> None:
        clock, workspace = time.monotonic(), self.workspace
        # Those that arrived in this span, and those that still wait.
        waits = [min(one.seconds, clock - one.sent) for one in self.samples if one.sent + one.seconds > since]
        page = max((seconds for at, _, seconds in self.visits if at > since), default=np.nan)
        (held,) = workspace.sql.values(sa.select(sa.func.count()).select_from(cascades))
        print(
            f"{minute:6.1f} {self.sent:9,} {watches.find_watch(workspace, 'soak').stored:9,} {held:9,}"
            f" {memory() / 1e9:10.2f} {disk(workspace.home) / 1e6:8.0f} {percentile(waits, 95):12.1f} s"
            f" {page:11.2f} s",
            flush=True,
        )


def percentile(values: list[float], rank: int) -> float:
    return float(np.percentile(values, rank, method="higher")) if values else np.nan


def memory() -> int:
    """Return the resident bytes of the server and of all that it started."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def disk(home: Path) -> int:
    total = 0
    for path in home.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_size
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=1000, help="Matching interactions a second.")
    parser.add_argument("--posts", type=float, default=20, help="New posts a second.")
    parser.add_argument("--half-life", type=float, default=60, help="Of a post's appeal, in seconds.")
    parser.add_argument("--users", type=int, default=0, help="More users, who browse without a pause.")
    parser.add_argument("--no-stories", action="store_true", help="Open no page that reads the graph.")
    given = parser.parse_args()
    gc.disable()
    keep = HALF_LIVES * given.half_life
    with TemporaryDirectory() as home, embedded_workspace(home) as workspace, Bluesky() as network:
        traffic = Traffic(network, given.rate, given.posts, given.half_life)
        options = Options(words=[WORD], server=network.url)
        watches.add_watch(workspace, "soak", "bluesky", options, keep_days=keep / 86_400)
        print(f"{given.rate:g} interactions a second. A cascade expires {keep:g} s after its last.")
        with serving(environment(workspace.home)) as link:
            soak = Soak(workspace, traffic, link)
            soak.warm_up()
            soak.run(60 * given.minutes, given.users, not given.no_stories)
            watch = watches.find_watch(workspace, "soak")
        waits = [sample.seconds for sample in soak.samples]
        print(f"Stored {watch.stored:,} of {soak.sent:,} events. Last error: {watch.error}")
        print(
            f"From event to triage, of {len(waits):,} samples: median {percentile(waits, 50):.1f} s,"
            f" 95th percentile {percentile(waits, 95):.1f} s, longest {percentile(waits, 100):.1f} s"
        )
        for page in PAGES:
            times = [seconds for _, visited, seconds in soak.visits if visited == page]
            print(
                f"Page {page}: median {percentile(times, 50):.2f} s, longest {percentile(times, 100):.2f} s"
            )
        print(f"Pages that failed: {soak.failed_visits} of {len(soak.visits)}")
        if stories := soak.stories:
            print(f"A story's graph: median {percentile(stories, 50):.0f} s, longest {max(stories):.0f} s")
        if given.users:
            report(f"{given.users} users", soak.calls)


if __name__ == "__main__":
    main()

"""What small changes cost beside a small and a large workspace, and a bulk load against another checkout.

Usage: python -m benchmarks.small_changes [reply] [loads] [forget] [bulk] [--servers] [--size 12000000]
    [--loads 2000] [--old CHECKOUT] [--ranked]

With --servers, `reply` and `loads` use a new local stack. `forget` and `bulk` are embedded, and need CED
under RUMORSCOPE_DATA. With --ranked, CED is scored before the erasures.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from benchmarks.large_inputs import WORDS, posts
from benchmarks.measuring import RUMORSCOPE, data_folder, embedded_workspace, environment, run, timed
from rumorscope.corpus import Records
from rumorscope.services import Workspace, current_graph, open_workspace
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.services.pipeline.scoring import score
from rumorscope.settings import Settings
from rumorscope.store.sql import tables

SMALL, CASCADE, ROUNDS = 10_000, 1000, 30
START = datetime(2026, 3, 2, tzinfo=UTC)


@contextmanager
def new_workspace(servers: bool) -> Iterator[Workspace]:
    """Its jobs run in this process."""
    with TemporaryDirectory() as home:
        if not servers:
            with embedded_workspace(home) as workspace:
                yield workspace
            return
        from rumorscope_workers.stack import Stack

        (stack := Stack(Path(home))).up()
        try:
            urls: dict[str, Any] = {
                name.removeprefix("RUMORSCOPE_").lower(): url for name, url in stack.urls().items()
            }
            del urls["broker_url"]
            with open_workspace(Settings(home=Path(home), broker_url=None, **urls)) as workspace:
                yield workspace
        finally:
            stack.down()


def background(first: int, end: int) -> Iterator[Records]:
    """Cascades of 1,000 reposts, by a million accounts."""
    n = pl.col("n")
    for start in range(first, end, 200_000):
        rows = posts(
            start, min(start + 200_000, end), pl.when(n % CASCADE > 0).then(n - n % CASCADE), pl.lit(None)
        )
        yield Records(rows.with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))).checked()


def post(name: str, parent: str | None, number: int) -> dict[str, Any]:
    text, time = f"{WORDS[number % 40 :]} {number}", START + timedelta(seconds=number)
    return {"id": name, "parent_id": parent, "user_id": f"by-{name}", "time": time, "text": text}


def store(workspace: Workspace, rows: list[dict[str, Any]]) -> None:
    load_records(workspace, [Records(pl.DataFrame(rows)).checked()])


def milliseconds(action: Callable[[], object]) -> tuple[float, float]:
    """Wall time, and this process's CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def summary(name: str, times: list[tuple[float, float]]) -> float:
    wall, cpu = map(median, zip(*times, strict=True))
    print(f"{name}: {wall:,.0f} ms ({cpu:,.0f} ms of CPU), median of {len(times)}", flush=True)
    return wall


def replies(workspace: Workspace, size: int) -> float:
    """Time replies to a cascade of 1,000, and return their median with the ranking."""
    root = f"story-{size}"
    store(workspace, [post(root, None, 0), *(post(f"{root}-{n}", root, n) for n in range(1, CASCADE))])
    score(workspace)
    storing, ranking = [], []
    for n in range(CASCADE, CASCADE + ROUNDS):
        storing.append(milliseconds(partial(store, workspace, [post(f"{root}-{n}", f"{root}-{n // 2}", n)])))
        ranking.append(milliseconds(partial(score, workspace)))
    summary(f"beside {size:,}: storing a reply", storing)
    both = [(one[0] + other[0], one[1] + other[1]) for one, other in zip(storing, ranking, strict=True)]
    return summary(f"beside {size:,}: storing and re-ranking it", both)


def graph_lag(workspace: Workspace) -> None:
    def shown(name: str) -> None:
        store(workspace, [post(name, f"story-{SMALL}", 2 * CASCADE)])
        score(workspace)
        with current_graph(workspace).reading() as session:
            assert session.run(
                "MATCH (i:Interaction {key: $key}) RETURN i.id", {"key": f"default:{name}"}
            ).height

    mirror(workspace)
    lags = [milliseconds(partial(shown, f"late-{n}")) for n in range(5)]
    summary(f"beside {SMALL:,}: until {workspace.graph.dialect} shows a reply", lags)


def reply(given: argparse.Namespace) -> None:
    """The large workspace's other cascades are stored, and struck from the outbox rather than ranked."""
    with new_workspace(given.servers) as workspace:
        load_records(workspace, background(0, SMALL))
        small = replies(workspace, SMALL)
        graph_lag(workspace)
        run_once(workspace)
        summary(
            f"beside {SMALL:,}: an idle tick",
            [milliseconds(partial(run_once, workspace)) for _ in range(ROUNDS)],
        )

        _, seconds, cpu = timed(lambda: load_records(workspace, background(SMALL, given.size)))
        print(f"storing {given.size:,} interactions: {seconds:.0f} s ({cpu:.0f} s of CPU)", flush=True)
        workspace.sql.execute(tables.changes.delete())
        print(f"large / small: {replies(workspace, given.size) / small:.2f}")
        workspace.sql.execute(tables.graph_changes.delete())
        run_once(workspace)
        summary(
            f"beside {given.size:,}: an idle tick",
            [milliseconds(partial(run_once, workspace)) for _ in range(ROUNDS)],
        )


def loads(given: argparse.Namespace) -> None:
    with new_workspace(given.servers) as workspace:
        times = [
            milliseconds(partial(store, workspace, [post(f"p{n}", None, n), post(f"r{n}", f"p{n}", n + 1)]))
            for n in range(given.loads)
        ]
    early = summary("loads 11 to 30, of two rows each", times[10:30])
    print(f"late / early: {summary(f'the last 20 of {given.loads:,}', times[-20:]) / early:.2f}")


def on_ced(given: argparse.Namespace) -> None:
    """A load is timed until it prints its result, which is before it writes the graph."""
    with TemporaryDirectory() as scratch:
        home, ced = Path(scratch, "new"), data_folder("ced")
        seconds = answered(home, ced)
        print(f"load CED: {seconds:.1f} s", flush=True)
        if "bulk" in given.cases and given.old:
            old = answered(Path(scratch, "old"), ced, given.old / "platform")
            print(f"load CED with {given.old}: {old:.1f} s; ratio {seconds / old:.2f}", flush=True)
        if "forget" in given.cases:
            if given.ranked:
                run(home, "score")
            with embedded_workspace(home) as workspace:
                sizes = workspace.sql.rows(tables.cascades.select().order_by("interactions"))
            for row in (sizes[len(sizes) // 2], sizes[-1]):
                erased = run(home, "forget", "--cascade", row["news_id"])
                files = [path for path in home.rglob("*") if path.is_file()]
                left = sum(
                    path.read_bytes().count(row[name].encode())
                    for path in files
                    for name in ("news_id", "excerpt")
                )
                print(f"forget a cascade of {erased.result['posts']:,}: {erased}; {left} traces")


def answered(home: Path, source: Path, code: Path | None = None) -> float:
    variables = environment(home) | ({"PYTHONPATH": os.fspath(code)} if code else {})
    started = time.perf_counter()
    with subprocess.Popen(
        [*RUMORSCOPE, "load", source, "--json"], env=variables, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout
        assert process.stdout.readline()
        seconds = time.perf_counter() - started
        process.kill()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["reply", "loads", "forget", "bulk"])
    parser.add_argument("--servers", action="store_true")
    parser.add_argument("--ranked", action="store_true")
    parser.add_argument("--size", type=int, default=12_000_000)
    parser.add_argument("--loads", type=int, default=2000)
    parser.add_argument("--old", type=Path)
    given = parser.parse_args()
    for names, case in (({"reply"}, reply), ({"loads"}, loads), ({"forget", "bulk"}, on_ced)):
        if names & set(given.cases):
            case(given)


if __name__ == "__main__":
    main()

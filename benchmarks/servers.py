"""The stack with two workers against the embedded stores, and a re-score after 1% of the cascades grow.

Usage: python -m benchmarks.servers [ced|pheme]
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.measuring import RUMORSCOPE, STARTERS, data_folder, environment, run
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.services.workspace.cascades import read_cascades
from rumorscope.settings import Settings
from rumorscope.store.sql import tables
from rumorscope_workers.stack import Stack

WORKER_START_SECONDS = 5


@contextmanager
def stack_workspace(home: Path) -> Iterator[Workspace]:
    stack = Stack(home)
    try:
        stack.up()
        urls = {name.removeprefix("RUMORSCOPE_").lower(): url for name, url in stack.urls().items()}
        with open_workspace(Settings.model_validate({"home": home} | urls)) as workspace:
            yield workspace
    finally:
        stack.down()


@contextmanager
def start_worker(workspace: Workspace, core: int) -> Iterator[None]:
    command = ["taskset", "--cpu-list", str(core), *RUMORSCOPE, "worker"]
    with subprocess.Popen(command, env=environment(workspace.home), stderr=subprocess.DEVNULL) as worker:
        try:
            time.sleep(WORKER_START_SECONDS)
            yield
        finally:
            worker.terminate()


def main_job(home: Path, dataset: str) -> tuple[object, dict[str, float]]:
    job = run(home, "analyze", data_folder(dataset), "--model", STARTERS[dataset])
    print(
        f"{home.name}: verdicts after {job.answered:.1f} s, the graph after {job.seconds:.1f} s", flush=True
    )
    return run(home, "query", "datasets").result, {row["id"]: row["risk"] for row in job.result["verdicts"]}


def largest_gap(one: dict[str, float], other: dict[str, float]) -> float:
    return max(abs(one[key] - other[key]) for key in one.keys() | other.keys())


def grow(workspace: Workspace, dataset: str, seed: int) -> None:
    """A random 1% of the cascades each gain ten replies with new texts."""
    ids = pl.Series(sorted(row["id"] for row in ranked_cascades(workspace))).sample(fraction=0.01, seed=seed)
    news = read_cascades(workspace, dataset, ids)[0].news
    number = pl.col("number")
    replies = news.join(pl.DataFrame({"number": range(10)}), how="cross").select(
        id=pl.format(f"{{}}-{seed}-{{}}", "id", number),
        parent_id="id",
        user_id=pl.format("newcomer-{}", number),
        time=pl.col("time") + timedelta(hours=1) * number,
        text=pl.format(f"Is that so? {seed} {{}} {{}}", number, "id"),
    )
    replies.write_csv(workspace.home / "growth.csv")
    loaded = run(workspace.home, "load", workspace.home / "growth.csv", "--dataset", dataset)
    print(f"loading {replies.height} new replies: {loaded.seconds:.1f} s")


def timed_score(workspace: Workspace, dataset: str) -> tuple[float, dict[str, float]]:
    started = time.perf_counter()
    scored = score(workspace, model=STARTERS[dataset])["scored"]
    seconds = time.perf_counter() - started
    print(f"re-score of {scored} cascades: {seconds:.2f} s", flush=True)
    return seconds, {row["id"]: row["risk"] or 0.0 for row in ranked_cascades(workspace)}


def main(dataset: str = "ced") -> None:
    with TemporaryDirectory() as folder:
        counts, risks = main_job(Path(folder, "embedded"), dataset)
        with (
            stack_workspace(Path(folder, "servers")) as workspace,
            start_worker(workspace, 0),
            start_worker(workspace, 1),
        ):
            server_counts, server_risks = main_job(workspace.home, dataset)
            print(f"counts: {counts} embedded, {server_counts} on servers")
            print(f"largest gap in risk: {largest_gap(risks, server_risks):.1e}", flush=True)

            grow(workspace, dataset, seed=0)
            partial_seconds, partial = timed_score(workspace, dataset)
            # Everything is stale, as if every cascade had grown. The text caches stay, as they would then.
            workspace.sql.execute(
                tables.stage_features.delete(), tables.verdicts.update().values(revision=None)
            )
            full_seconds, full = timed_score(workspace, dataset)
            print(f"partial / full: {partial_seconds / full_seconds:.1%}")
            print(f"largest gap in risk: {largest_gap(partial, full):.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What the queue adds to a small step, and the time of a tick with nothing to do.

Usage: python -m benchmarks.jobs
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.servers import stack_workspace, start_worker
from rumorscope.services import Workspace, jobs, open_workspace
from rumorscope.services.jobs import queue
from rumorscope.services.pipeline import features, schedule
from rumorscope.services.pipeline.demo import load_simulation
from rumorscope.settings import Settings

REPEATS = 50


def milliseconds(work: Callable[[], object]) -> tuple[float, float]:
    """The median wall time and CPU time, after a first call."""
    times = []
    for _ in range(REPEATS + 1):
        wall, cpu = time.perf_counter(), time.thread_time()
        work()
        times.append((time.perf_counter() - wall, time.thread_time() - cpu))
    return 1000 * statistics.median(wall for wall, _ in times[1:]), 1000 * statistics.median(
        cpu for _, cpu in times[1:]
    )


def measure(name: str, workspace: Workspace) -> None:
    (dataset,) = load_simulation(workspace, size=20).datasets
    assert not schedule.run_once(workspace).problems
    batch = {"dataset": dataset, "news_ids": ["n0"], "recipe": features.recipe_of(workspace)}
    for what, work in {
        "a step, called directly": partial(queue.call, workspace, "features", 0, batch),
        "the step as a job": partial(jobs.run, workspace, "features", [batch]),
        "an idle tick": partial(schedule.tick, workspace),
    }.items():
        print(
            "{}, {}: {:.1f} ms, of which {:.1f} on this thread".format(name, what, *milliseconds(work)),
            flush=True,
        )


def main() -> None:
    with TemporaryDirectory() as folder:
        with open_workspace(Settings(home=Path(folder, "embedded"))) as workspace:
            measure("embedded", workspace)
        with stack_workspace(Path(folder, "servers")) as workspace:
            with start_worker(workspace, 0):
                measure("with a worker", workspace)
            with open_workspace(workspace.settings.model_copy(update={"broker_url": None})) as alone:
                measure("Postgres, no broker", alone)


if __name__ == "__main__":
    main()

"""Through Celery workers, on Postgres and Valkey."""

from functools import partial

import psutil

from benchmarks.measuring import timed
from benchmarks.servers import stack_workspace, start_worker
from benchmarks.speed.inputs import Sample, report
from rumorscope.services.ingest.loading import load
from rumorscope.services.pipeline.scoring import score
from rumorscope.store.sql import tables


def workers(sample: Sample) -> None:
    """Features and verdicts for every cascade, by one warm worker and by two, each held to a core."""
    with stack_workspace(sample.folder / "servers") as workspace:
        load(workspace, [sample.source])

        def anew() -> float:
            workspace.sql.execute(
                *(table.delete() for table in (tables.stage_features, tables.verdicts, tables.embeddings))
            )
            return timed(partial(score, workspace, model=sample.starter))[1]

        first, second = psutil.Process().cpu_affinity()[:2]
        with start_worker(workspace, first):
            one = min(anew(), anew())  # the first run loads the models
            with start_worker(workspace, second):
                two = min(anew(), anew())
    report(
        sample.name, "worker", "features and verdicts", f"one {one:.1f} s, two {two:.1f} s: {one / two:.2f}x"
    )

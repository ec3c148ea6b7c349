"""What deletions and expiry cost, and whether the disk levels off: `python -m benchmarks.retention`."""

import argparse
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from rumorscope.corpus import Records
from rumorscope.corpus.simulation import simulate
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.ingest.planning import Plan
from rumorscope.services.ingest.revising import committing, write_revisions
from rumorscope.services.ingest.staging import stage_collected
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.removal.expiry import expire, tidy
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.services.pipeline.scoring import score
from rumorscope.settings import Settings
from rumorscope.store.sql import retention, tables

DATASET = {"name": "live", "platform": "live", "synthetic": False}
KEPT_DAYS, FOREIGN_NOTICES, REPEATS = 3, 200, 9


def collect(workspace: Workspace, day: int, cascades: int) -> pl.DataFrame:
    posts = pl.concat(simulate(cascades, day)).drop("label", "planted_stage")
    posts = posts.with_columns(pl.col("id", "parent_id", "user_id").str.replace("^", f"{day}-"))
    plan = Plan(workspace, stage_collected(workspace, DATASET, Records(posts).checked()))
    with committing(workspace, plan.version) as connection:
        write_revisions(connection, plan.revisions, plan.version)
        retention.keep_until(connection, "live", plan.revisions[0].touched, tables.now() + timedelta(days=1))
    return posts


def milliseconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def deleting(workspace: Workspace, ids: list[str]) -> float:
    """Time a batch of notices, of which only these are of posts that are held."""
    with workspace.sql.transaction() as connection:
        foreign = (f"elsewhere-{number}" for number in range(FOREIGN_NOTICES))
        retention.note(connection, "live", "deleted post", [*ids, *foreign])
    return milliseconds(partial(apply_notices, workspace))


def run(workspace: Workspace, days: int, cascades: int) -> None:
    for day in range(days):
        posts = collect(workspace, day, cascades)
        score(workspace)
        is_due = tables.expiries.c.news_id.startswith(f"{day - KEPT_DAYS}-")
        workspace.sql.execute(tables.expiries.update().where(is_due).values(expires_at=tables.now()))
        spent = milliseconds(partial(expire, workspace))
        score(workspace)
        tidy(workspace)
        mirror(workspace)
        size = sum(file.stat().st_size for file in workspace.home.rglob("*") if file.is_file())
        print(
            f"day {day}: {posts.height:,} posts came, expiry took {spent:.0f} ms, {size / 1e6:.1f} MB on disk"
        )
    replies = posts.drop_nulls("parent_id")["id"].sample(21 * REPEATS, seed=0).to_list()
    for held in (0, 1, 20):
        spent = median(deleting(workspace, [replies.pop() for _ in range(held)]) for _ in range(REPEATS))
        print(f"{FOREIGN_NOTICES} deletions of others' posts and {held} of ours: {spent:.0f} ms of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=12)
    parser.add_argument("--cascades", type=int, default=100, help="in each day")
    with TemporaryDirectory() as home, open_workspace(Settings(home=Path(home))) as opened:
        run(opened, **vars(parser.parse_args()))

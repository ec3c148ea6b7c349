"""A loader, two workers, the scheduler and the dashboard share nothing but the three URLs."""

import os
from itertools import count

import polars as pl
import psutil
import pytest

from install.serving import served
from rumorscope.services import open_workspace
from rumorscope.services.admin import access
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.ranked import ranked_cascades
from support import add_review, assert_same, separate_workspace, simulated, state, store, wait_until

ROWS = simulated(24)
SENT, LOADED, DROPPED = ROWS.sample(fraction=1, shuffle=True, seed=0).iter_slices(-(-ROWS.height // 3))


@pytest.fixture
def new_host(tmp_path, monkeypatch):
    """Gives the next process an empty home."""
    numbers = count()

    def new_host():
        monkeypatch.setenv("RUMORSCOPE_HOME", str(home := tmp_path / "hosts" / str(next(numbers))))
        return home

    return new_host


def helpers_of(process):
    commands = (
        child.cmdline() for child in psutil.Process(process.pid).children() if child.status() != "zombie"
    )
    return {command[-1] for command in commands if "rumorscope.services.background" in command}


def without_history(workspace):
    """Alerts depend on when each post arrived."""
    return {name: frame for name, frame in state(workspace).items() if name != "alerts"}


def test_each_is_killed_and_replaced_and_nothing_is_lost(servers, workers, new_host, tmp_path, monkeypatch):
    def start(*arguments, **faults):
        new_host()
        return workers.start(*arguments, **faults)

    def dashboard():
        return served(token=token, env=os.environ | {"RUMORSCOPE_HOME": str(new_host())})

    def finished_run():
        run = server.ask("GET /api/v1/runs/1").json()
        return run["state"] in ("done", "failed") and run

    for name, value in {"INBOX_QUIET_SECONDS": "0", "SCHEDULE_SECONDS": "0.5"}.items():
        monkeypatch.setenv(f"RUMORSCOPE_{name}", value)
    with open_workspace() as workspace:
        access.set_member(workspace, "ana", "admin")
        token = access.add_token(workspace, "ana")["token"]

        # The dashboard takes posts, and goes. The worker that loads them is killed while it writes features.
        doomed = start("worker", stall=(stalled := tmp_path / "stalled"))
        workers.wait_for(workspace)
        with dashboard() as server:
            posts = SENT.with_columns(pl.col("time").dt.to_string("iso:strict")).to_dicts()
            server.ask("POST /api/v1/posts", json={"posts": posts})
        wait_until(stalled.exists)
        assert "load" in helpers_of(doomed)
        workers.kill(doomed)
        start("worker", "--queue", "cpu")
        gpu_worker = start("worker", "--queue", "gpu")

        LOADED.write_csv(file := tmp_path / "loaded.csv")
        assert start("load", file, die_at=8).wait() == -9
        assert start("load", file).wait() == 0

        (inbox := new_host() / "inbox").mkdir(parents=True)
        DROPPED.write_csv(inbox / "dropped.csv")
        scheduler = workers.start("scheduler")
        wait_until(lambda: list(inbox.glob("loaded/*")))
        workers.kill(scheduler)
        start("scheduler")

        with dashboard() as server:
            run = wait_until(finished_run, 180)
            assert (run["state"], run["result"]["stored"]) == ("done", SENT.height)

            # One host trains, and another scores with that model.
            train(workspace, "default", "tfidf", hurdle="nothing")
            wait_until(lambda: not helpers_of(gpu_worker))
            wait_until(lambda: all(row["model"] for row in ranked_cascades(workspace)))
            server.ask("POST /api/v1/cases/default/n3/decisions", json={"version": 0, "decision": "rumour"})
            query = (
                f"{server.address}/api/v1/queries/datasets"  # it answers 503 until the graph has caught up
            )
            assert wait_until(lambda: server.post(query, json={})).json()["rows"][0]["news"] == 24

        with separate_workspace(tmp_path / "reference") as reference:
            store(reference, ROWS)
            train(reference, "default", "tfidf", hurdle="nothing")
            add_review(reference, "n3", "rumour", "ana")
            for each in (workspace, reference):
                enrich(each)
                score(each)
            assert_same(without_history(workspace), without_history(reference))

        forget_cascades(workspace, ["n3"])
        assert len(ranked_cascades(workspace)) == 23
        assert not list(tmp_path.glob("hosts/*/uploads/*/*"))
    assert "Traceback" not in workers.log.read_text()

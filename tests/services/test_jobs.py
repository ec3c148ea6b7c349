import json
import os
from contextlib import closing
from datetime import timedelta
from io import BytesIO

import pytest
import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services import background, jobs, open_workspace
from rumorscope.services.admin.backups import backup, restore
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.ingest import uploads
from rumorscope.services.jobs import queue, runs
from rumorscope.services.models.registry import list_models
from rumorscope.services.workspace import Busy
from rumorscope.settings import current_settings
from rumorscope.store.sql import Database, tables
from support import clear_cut, post, separate_workspace, store, wait_until

POST = {"id": "p", "time": "2026-03-02T09:00:00Z", "text": "大坝决堤了，快转发给家里人"}


def add(workspace, step, **columns):
    with workspace.sql.transaction() as connection:
        return queue.add(connection, step, **columns)


def upload_of(workspace, *posts):
    return uploads.keep(workspace, "posts.jsonl", BytesIO("\n".join(map(json.dumps, posts)).encode()))


def ended(workspace, number):
    wait_until(lambda: runs.find_run(workspace, number)["state"] not in runs.UNFINISHED)
    return runs.find_run(workspace, number)


def queue_only(workspace):
    """A runner that takes no job itself."""
    return closing(runs.Runner(workspace, queues=[]))


def test_one_warm_helper_does_loads_in_turn_and_names_no_path(embedded):
    with closing(runs.Runner(embedded)) as runner:
        helpers, found = set(), []
        for row in (POST, {"colour": "red"}, POST | {"id": "q"}):
            number = runner.start(runs.LOAD, "ana", "live", upload=upload_of(embedded, row), platform=None)
            found.append(ended(embedded, number))
            helpers.add(runner.helpers[runs.LOAD].pid)
        wait_until(lambda: not embedded.is_graph_behind())
    assert [(run["id"], run["state"]) for run in found] == [(1, "done"), (2, "failed"), (3, "done")]
    assert found[0]["result"]["sources"][0]["file"] == found[1]["error"].split(":")[0] == "posts.jsonl"
    assert len(helpers) == 1
    assert [path.name for path in embedded.home.glob("uploads/*")] == [found[1]["arguments"]["upload"]]


def test_a_job_is_running_while_its_lease_is_held_and_then_is_due_again(in_process):
    workspace = in_process
    first, _ = (
        add(workspace, "load", run=number, state=state) for number, state in ((1, "running"), (2, "waiting"))
    )
    awaited = add(workspace, "features", state="running")
    with queue.lease(workspace, first), queue.lease(workspace, awaited):
        assert (
            runs.find_run(workspace, 1)["state"] == jobs.list_jobs(workspace)["jobs"][0]["state"] == "running"
        )
        assert runs.due_jobs(workspace) == {}
    assert runs.find_run(workspace, 1)["state"] == "waiting"
    assert jobs.list_jobs(workspace)["jobs"][0]["state"] == "interrupted"
    assert runs.due_jobs(workspace)["load"]["id"] == first


def test_a_run_that_keeps_killing_its_process_fails(embedded):
    queue.execute(embedded, add(embedded, "load", run=1, state="running", attempts=queue.MOST_ATTEMPTS))
    assert runs.find_run(embedded, 1)["error"].startswith("its process died")


def test_a_load_that_is_begun_again_keeps_its_first_report(embedded, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    arguments = {"dataset": "live", "upload": upload_of(embedded, POST), "platform": None}
    job = add(embedded, "load", run=1, arguments=arguments)
    with monkeypatch.context() as dying:
        dying.setattr(background.scoring, "score", killed)
        with pytest.raises(KeyboardInterrupt):
            queue.execute(embedded, job)
    queue.execute(embedded, job)
    run = runs.find_run(embedded, 1)
    assert (run["state"], run["result"]["stored"]) == ("done", 1)


def test_too_many_waiting_runs_are_refused(embedded, monkeypatch):
    monkeypatch.setattr(runs, "MOST_WAITING", 2)
    with queue_only(embedded) as runner:
        assert [runner.start(runs.SCHEDULE, "ana") for _ in range(2)] == [1, 2]
        with pytest.raises(Busy):
            runner.start(runs.SCHEDULE, "ana")


@pytest.mark.parametrize("size", [0, 25])
def test_an_upload_reaches_another_home_through_sql_and_then_leaves_it(
    servers, embedded, tmp_path, monkeypatch, size
):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 10)
    upload = uploads.keep(embedded, "a.zip", BytesIO(content := os.urandom(size)))
    with queue_only(embedded) as runner:
        runner.start(runs.LOAD, "ana", upload=upload, platform=None)
    assert list(embedded.home.glob("uploads/*")) == []
    with open_workspace(current_settings().model_copy(update={"home": tmp_path})) as other:
        uploads.sweep(other, seconds=0)
        (file,) = uploads.files_of(other, upload)
        assert (file.name, file.read_bytes()) == ("a.zip", content)
        other.sql.execute(tables.jobs.update().values(state="done"))
        uploads.sweep(other, seconds=0)
        with pytest.raises(InputError, match="gone"):
            uploads.files_of(other, upload)


def test_old_jobs_are_pruned_but_not_the_newest_runs_nor_what_a_model_names(in_process, monkeypatch):
    monkeypatch.setattr(queue, "KEPT_RUNS", 2)
    old = {"state": "done", "created_at": tables.now() - timedelta(days=8)}
    for step in ("features", "train"):
        add(in_process, step, **old)
    for number in (1, 2, 3):
        add(in_process, "load", run=number, **old)
    add(in_process, "signals", state="done")
    monkeypatch.setattr(queue, "PRUNE_EVERY", 1)
    add(in_process, "verdicts", state="done")
    assert [job["step"] for job in jobs.list_jobs(in_process)["jobs"]] == ["verdicts", "signals", "train"]
    assert [run["id"] for run in runs.list_runs(in_process)] == [3, 2]


def test_runs_survive_a_backup_and_forget_erases_what_may_quote_a_post(embedded, tmp_path):
    store(embedded, [post("a", text="The dam has burst")], dataset="d")
    add(embedded, "load", run=1, member="ana", state="failed", error="The dam has burst")
    backup(embedded, tmp_path / "all.zip")
    with separate_workspace(tmp_path / "other") as other:
        restore(other, tmp_path / "all.zip")
        assert runs.list_runs(other) == runs.list_runs(embedded)

    upload_of(embedded, POST)
    batch = add(embedded, "features", parent=9, dataset="d", arguments={"news_ids": ["a"]})
    forget_cascades(embedded, ["a"])
    assert list(embedded.home.glob("uploads/*")) == []
    assert "dam" not in runs.find_run(embedded, 1)["error"]
    (row,) = embedded.sql.rows(tables.jobs.select().filter_by(id=batch))
    assert (row["arguments"], row["error"]) == ({}, "Stopped by `forget`")


def test_released_jobs_tasks_and_runs_become_one_queue(stores):
    database = Database(current_settings().sql_url())
    database.migrate("0005")
    then = "'2026-03-02 09:00:00'"
    rows = {
        "jobs (id, step, error, bad_input, created_at)": [
            f"{number}, 'features', {error}, false, {then}"
            for number, error in ((1, "NULL"), (2, "NULL"), (5, "'No worker'"))
        ],
        "tasks (job, arguments, size, attempts, done)": [
            f"{job}, '{{}}', 4, 1, {done}" for job, done in ((1, True), (2, True), (2, False), (5, False))
        ],
        "runs (id, kind, member, state, dataset, arguments, created_at)": [
            f"{number}, 'load', 'ana', '{state}', 'live', '{{\"upload\": \"u\"}}', {then}"
            for number, state in ((1, "done"), (2, "running"), (4, "waiting"))
        ],
    }
    database.execute(
        *(sa.text(f"INSERT INTO {table} VALUES ({row})") for table in rows for row in rows[table])
    )
    database.engine.dispose()
    with open_workspace() as workspace, queue_only(workspace) as runner:
        listed = [
            (job["id"], job["state"], job["done"], job["total"]) for job in jobs.list_jobs(workspace)["jobs"]
        ]
        assert listed == [(5, "failed", 0, 4), (2, "interrupted", 4, 8), (1, "done", 4, 4)]
        found = runs.list_runs(workspace)
        assert [(run["id"], run["state"]) for run in found] == [
            (4, "waiting"),
            (2, "interrupted"),
            (1, "done"),
        ]
        assert found[0]["arguments"] == {"upload": "u", "dataset": "live"}
        assert runner.start(runs.SCHEDULE, "ana") == 5


def test_a_training_run_leaves_a_model_and_asks_for_a_refresh(embedded):
    store(embedded, clear_cut(30))
    with queue_only(embedded) as runner:
        number = runner.start(runs.TRAIN, "ana", "default", detector="tfidf")
    queue.execute(embedded, runs.due_jobs(embedded)[runs.TRAIN]["id"])
    assert runs.find_run(embedded, number)["state"] == "done"
    assert [model["training"]["out_of_fold"] for model in list_models(embedded)] == [True]
    assert list(runs.due_jobs(embedded)) == ["refresh"]


def test_a_failed_load_keeps_its_files_for_a_second_try_from_any_home(servers, embedded):
    upload = uploads.keep(embedded, "a.csv", BytesIO(b"one"))
    uploads.keep(embedded, "a.csv", BytesIO(b"two"), upload)
    with queue_only(embedded) as runner:
        for _ in range(2):
            runner.start(runs.LOAD, "ana", upload=upload, platform=None)
            embedded.sql.execute(tables.jobs.update().values(state="failed"))
            uploads.sweep(embedded)
            files = uploads.files_of(embedded, upload)
            assert {file.name: file.read_bytes() for file in files} == {"a.csv": b"one", "2-a.csv": b"two"}
    uploads.sweep(embedded, seconds=0)
    assert embedded.sql.rows(tables.uploads.select()) == list(embedded.home.glob("uploads/*")) == []

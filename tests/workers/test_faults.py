"""Each fault must end in the same state as an undisturbed run."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import polars as pl
import psutil
import pytest
import sqlalchemy as sa

from rumorscope.errors import StoreDown, Unavailable
from rumorscope.services import open_workspace
from rumorscope.services.ingest.loading import load
from rumorscope.services.jobs import list_jobs, queue, retry_set_aside
from rumorscope.services.pipeline import features
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.workspace import retries
from rumorscope.store.graph.neo4j import Neo4jSession
from rumorscope.store.sql.tables import jobs
from support import assert_same, separate_workspace, simulated, state, store, wait_until

ROWS = simulated(24)
CPU_WORKER = ("worker", "--queue", "cpu")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setenv("RUMORSCOPE_BATCH_SIZE", "200")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with separate_workspace(tmp_path_factory.mktemp("undisturbed")) as workspace:
        store(workspace, ROWS)
        analyse(workspace, ["default"], "tfidf")
        return state(workspace)


@pytest.fixture
def loaded(servers):
    with open_workspace() as workspace:
        store(workspace, ROWS)
        yield workspace


@pytest.fixture
def disturbed(loaded, workers, gpu_worker, tmp_path):
    """Runs the main job, and the disturbance while a worker is halfway through writing a batch."""

    def run(disturbance):
        flag = tmp_path / "stalled"
        worker = workers.start(*CPU_WORKER, stall=flag)
        workers.wait_for(loaded)
        with ThreadPoolExecutor() as pool, open_workspace() as driver:
            job = pool.submit(analyse, driver, ["default"], "tfidf")
            wait_until(flag.exists)
            assert list_jobs(loaded)["jobs"][0]["state"] == "running"
            disturbance(worker, flag)
            flag.unlink(missing_ok=True)
            assert job.result(timeout=180)["set_aside"] == 0
        assert {job["state"] for job in list_jobs(loaded)["jobs"]} == {"done"}
        return state(loaded)

    return run


def test_a_worker_is_killed_mid_task(disturbed, workers, undisturbed):
    def replace_worker(worker, flag):
        workers.kill(worker)
        workers.start(*CPU_WORKER)

    assert_same(disturbed(replace_worker), undisturbed)


@pytest.mark.long
def test_a_workers_pool_process_is_killed_mid_task(disturbed, undisturbed):
    def kill_pool(worker, flag):
        max(psutil.Process(worker.pid).children(), key=lambda child: child.memory_info().rss).kill()

    assert_same(disturbed(kill_pool), undisturbed)


@pytest.mark.parametrize("server", ["postgres", "valkey"])
@pytest.mark.long
def test_a_server_crashes_and_restarts_mid_job(disturbed, stack, servers, workers, undisturbed, server):
    def restart(worker, flag):
        os.kill(stack.status()[server]["pid"], signal.SIGQUIT if server == "postgres" else signal.SIGKILL)
        flag.unlink()
        time.sleep(2)
        stack.restart(server)

    assert_same(disturbed(restart), undisturbed)
    passwords = [url.partition("@")[0].rpartition(":")[2] for url in servers.values()]
    assert not [password for password in passwords if password in workers.log.read_text()]


@pytest.mark.long
def test_neo4j_crashes_and_restarts_while_the_graph_is_written(loaded, stack, tmp_path, monkeypatch):
    write, restarts = Neo4jSession.write, []

    def crashing(session, name, rows):
        write(session, name, rows)
        if name == "add_interactions" and not restarts:
            os.kill(stack.status()["neo4j"]["pid"], signal.SIGKILL)
            restarts.append(Timer(2, stack.restart, ["neo4j"]))
            restarts[0].start()

    monkeypatch.setattr(Neo4jSession, "write", crashing)
    found = state(loaded)
    restarts[0].join()
    with separate_workspace(tmp_path) as reference:
        store(reference, ROWS)
        assert_same(found, state(reference))


@pytest.mark.long
def test_the_broker_is_emptied(disturbed, loaded, undisturbed):
    def empty(worker, flag):
        assert loaded.broker.waiting("cpu")
        loaded.broker.client.flushdb()

    assert_same(disturbed(empty), undisturbed)


@pytest.mark.long
def test_every_task_is_delivered_twice_to_two_workers(loaded, workers, gpu_worker, undisturbed, monkeypatch):
    send, execute, attempts = loaded.broker.send, loaded.sql.execute, []

    def execute_after_counting(*statements):
        wait_until(lambda: not loaded.broker.waiting("cpu") and not loaded.broker.waiting("gpu"))
        attempts.extend(loaded.sql.values(sa.select(jobs.c.attempts).where(jobs.c.parent.is_not(None))))
        execute(*statements)

    monkeypatch.setattr(loaded.broker, "send", lambda *message: [send(*message) for _ in range(2)])
    monkeypatch.setattr(loaded.sql, "execute", execute_after_counting)  # a job's end deletes its batches
    for _ in range(2):
        workers.start(*CPU_WORKER)
    workers.wait_for(loaded)
    analyse(loaded, ["default"], "tfidf")
    assert_same(state(loaded), undisturbed)
    assert set(attempts) == {1}


def test_a_step_that_ran_to_its_end_can_run_again(embedded, undisturbed, monkeypatch):
    call, calls = queue.call, []
    monkeypatch.setattr(queue, "call", lambda *arguments: calls.append(arguments) or call(*arguments))
    store(embedded, ROWS)
    analyse(embedded, ["default"], "tfidf")
    assert {step for _, step, *_ in calls} >= {"features", "train", "verdicts"}
    for arguments in calls:
        call(*arguments)
    assert_same(state(embedded), undisturbed)


@pytest.mark.long
def test_each_queue_needs_its_worker_and_the_cli_says_so(loaded, workers, cli):
    printed = cli("enrich")
    assert (printed.code, "No worker is listening on the cpu queue" in printed.err) == (1, True)
    workers.start(*CPU_WORKER, "--concurrency", "2")
    workers.wait_for(loaded)
    assert cli("enrich", "--json").json["enriched"] == 24
    assert "No worker is listening on the gpu queue" in cli("train", "--dataset", "default").err


@pytest.mark.parametrize("fault", ["raise_on", "die_on"])
@pytest.mark.long
def test_a_cascade_that_keeps_failing_is_set_aside_and_the_rest_go_on(servers, workers, cli, fault):
    with open_workspace() as workspace:
        store(workspace, simulated(2 if fault == "die_on" else 12))
        workers.start(*CPU_WORKER, **{fault: "n1"})
        workers.wait_for(workspace)
        assert enrich(workspace) == {"enriched": 1 if fault == "die_on" else 11, "set_aside": 1}
        assert enrich(workspace) == {"enriched": 0, "set_aside": 0}
    (aside,) = cli("jobs", "--json").json["set_aside"]
    assert aside["news_id"] == "n1"
    assert ("process died" if fault == "die_on" else "ZeroDivisionError") in aside["reason"]


def test_set_aside_cascades_can_be_retried_and_a_fault_of_all_stops_the_job(embedded, monkeypatch):
    store(embedded, simulated(2))
    with monkeypatch.context() as broken:
        broken.setattr(features, "staged", None)
        assert enrich(embedded)["set_aside"] == 2
        store(embedded, ROWS, dataset="many")
        with pytest.raises(Unavailable, match="Every cascade fails: TypeError"):
            enrich(embedded)
    assert enrich(embedded)["enriched"] == 24
    retry_set_aside(embedded)
    assert enrich(embedded)["enriched"] == 2


@pytest.mark.long
def test_a_loader_killed_at_random_points_leaves_the_load_absent_or_whole(stores, workers, tmp_path):
    rounds = 8
    shuffled = ROWS.sample(fraction=1, shuffle=True, seed=0)
    pieces = list(shuffled.iter_slices(-(-shuffled.height // rounds)))
    steps, outcomes = random.Random(0), set()
    with separate_workspace(tmp_path / "reference") as reference:
        for number, piece in enumerate(pieces):
            piece.write_csv(file := tmp_path / f"{number}.csv")
            code = workers.start("load", file, die_at=5 + 3 * number + steps.randrange(3)).wait()
            if code == 0:  # the fatal step has moved past the load's last
                break
            assert code == -9
            with open_workspace() as workspace:
                found, absent = state(workspace), state(reference)
                load(reference, [file])
                is_whole = load(workspace, [file]).stored == 0
                assert_same(found, state(reference) if is_whole else absent)
                assert_same(state(workspace), state(reference))
            outcomes.add(is_whole)
    assert outcomes == {True, False}


def test_two_overlapping_loads_at_once(stores, workers, tmp_path):
    ROWS.head(ROWS.height * 2 // 3).write_csv(tmp_path / "head.csv")
    ROWS.tail(ROWS.height * 2 // 3).write_csv(tmp_path / "tail.csv")
    loaders = [workers.start("load", tmp_path / name) for name in ("head.csv", "tail.csv")]
    assert [loader.wait() for loader in loaders] == [0, 0]
    with open_workspace() as workspace, separate_workspace(tmp_path / "reference") as reference:
        store(reference, ROWS)
        assert_same(state(workspace), state(reference))


def test_a_cascade_that_changes_while_it_is_enriched_is_not_given_old_features(embedded, monkeypatch):
    store(embedded, ROWS.filter(pl.col("id") != "n1-0"))
    staged = features.staged

    def overtaken(*arguments):
        store(embedded, ROWS)
        return staged(*arguments)

    embedded.settings.batch_size = 10_000
    with monkeypatch.context() as racing:
        racing.setattr(features, "staged", overtaken)
        assert "n1" not in (enrich(embedded) and state(embedded)["stage_features"]["news_id"])
    assert enrich(embedded)["enriched"] >= 1
    found = state(embedded)
    assert found["stage_features"]["overall_count"].to_list() == found["cascades"]["interactions"].to_list()


def test_a_server_that_stays_down_fails_the_job_and_no_cascade_is_blamed(embedded, monkeypatch):
    def down(*_):
        raise StoreDown("The graph does not answer")

    store(embedded, ROWS)
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(features, "staged", down)
    with pytest.raises(Unavailable, match="does not answer"):
        enrich(embedded)
    found = list_jobs(embedded)
    assert (found["jobs"][0]["state"], found["set_aside"]) == ("failed", [])

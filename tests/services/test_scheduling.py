from unittest.mock import Mock

import polars as pl
import pytest
from pydantic import SecretStr

from chat import ChatStandIn
from rumorscope.errors import StoreDown
from rumorscope.services import open_workspace
from rumorscope.services.ingest import inbox
from rumorscope.services.ingest.inbox import inbox_of
from rumorscope.services.jobs.queue import execute
from rumorscope.services.jobs.runs import due_jobs
from rumorscope.services.models import training
from rumorscope.services.models.training import train
from rumorscope.services.pipeline import alerts, scoring
from rumorscope.services.pipeline.alerts import list_alerts
from rumorscope.services.pipeline.schedule import run_once, tick
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.services.review.verdicts import verdict_history
from support import post, store, wait_until

LABELLED = [post("f", text="hoax", label="fake"), post("r", text="fact", label="real")]


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    for name, value in {"INBOX_QUIET_SECONDS": 0, "SCHEDULE_SECONDS": 0.3, "ALERT_THRESHOLD": 0.6}.items():
        monkeypatch.setenv(f"RUMORSCOPE_{name}", str(value))


def drop(workspace, name, rows):
    file = inbox_of(workspace) / name
    file.parent.mkdir(exist_ok=True)
    partial = file.with_suffix(".part")
    pl.DataFrame(rows).write_csv(partial)
    partial.rename(file)


def trained(workspace):
    store(workspace, LABELLED, dataset="past")
    train(workspace, "past", "tfidf", hurdle="nothing")


def raised(workspace):
    return [(alert["news_id"], alert["kind"]) for alert in reversed(list_alerts(workspace))]


def test_a_dropped_file_is_loaded_and_scored_and_each_alert_is_raised_once(workspace):
    trained(workspace)
    ages = [*range(0, 500, 5), *range(1000, 60_000, 1000)]
    drop(
        workspace,
        "past/1.csv",
        [post("a", text="hoax"), post("b", text="fact"), *(post(f"r{n}", "a", n) for n in ages)],
    )
    run = run_once(workspace)
    assert (run.loaded, run.scored, run.problems) == (["past/1.csv"], 4, [])
    assert raised(workspace) == [("a", "risk")]
    assert (run_once(workspace).scored, raised(workspace)) == (0, [("a", "risk")])

    drop(workspace, "past/2.csv", [post(f"r{n}", "a", n) for n in range(70_000, 70_500, 5)])
    assert [run_once(workspace).scored for _ in range(2)] == [1, 0]
    assert raised(workspace) == [("a", "risk"), ("a", "revival")]
    assert len(verdict_history(workspace, "past", "a")) == 2
    assert len(list(inbox_of(workspace).glob("loaded/*.csv"))) == 2


@pytest.mark.long
def test_the_scheduler_command_keeps_running(workspace, workers):
    trained(workspace)
    workers.start("scheduler")
    for number in (1, 2):
        drop(workspace, f"past/{number}.csv", [post(f"a{number}", at=number * 200_000, text="hoax")])
        wait_until(lambda count=number: len(list_alerts(workspace)) == count)
    assert [row["verdict"] for row in ranked_cascades(workspace) if not row["label"]] == ["fake", "fake"]


def test_a_file_waits_until_it_is_fully_written(embedded):
    drop(embedded, "fresh.csv", [post("a", text="hello")])
    (inbox_of(embedded) / "download.csv.crdownload").write_text("id,ti")
    embedded.settings.inbox_quiet_seconds = 3600
    assert run_once(embedded).loaded == []
    embedded.settings.inbox_quiet_seconds = 0
    run = run_once(embedded)
    assert (run.loaded, run.problems) == (["fresh.csv"], [])


def test_a_bad_file_is_put_aside_with_its_reason_and_the_rest_load(embedded):
    (inbox_of(embedded) / "a.csv").write_bytes(b"")
    drop(embedded, "b.csv", [post("b", text="hello")])
    run = run_once(embedded)
    assert run.loaded == ["b.csv"]
    assert [
        file.read_text().strip() for file in inbox_of(embedded).glob("failed/*a.csv.error.txt")
    ] == run.problems
    assert len(run.problems) == 1
    assert run_once(embedded).problems == []


def test_runs_never_overlap(embedded):
    with open_workspace() as other, other.lock("schedule"):
        assert run_once(embedded).skipped
    assert not run_once(embedded).skipped


def test_the_webhook_gets_each_alert_once_it_answers(embedded):
    with ChatStandIn(500, 302) as hook:
        embedded.settings.webhook_url = SecretStr(hook.webhook)
        trained(embedded)
        store(embedded, [post("a", text="hoax")], dataset="past")
        problems = [run_once(embedded).problems for _ in range(4)]
    assert list(map(len, problems)) == [1, 1, 0, 0]
    assert "secret-token" not in str(problems)
    assert [(alert["id"], alert["news_id"], alert["verdict"]) for alert in hook.received] == [
        (1, "a", "fake")
    ]


def test_no_file_data_set_or_exception_stops_the_rest_of_a_run(embedded, monkeypatch):
    load, score = inbox.load, scoring.score

    def panicking(workspace, paths, **options):
        if paths[0].name == "a.csv":
            raise pl.exceptions.PanicException("out of bounds")
        return load(workspace, paths, **options)

    def scoring_one(workspace, dataset=None):
        return score(workspace, dataset) if dataset == "past" else 1 / 0

    store(embedded, [post("x", text="hello")], dataset="broken")
    for name in ("a.csv", "past/b.csv"):
        drop(embedded, name, [post("b", text="大坝决堤了，快转发给家里人")])
    monkeypatch.setattr(inbox, "load", panicking)
    monkeypatch.setattr(scoring, "score", scoring_one)
    monkeypatch.setattr(alerts, "raise_alerts", lambda _: {}["kind"])
    run = tick(embedded)
    assert (run.loaded, run.scored, embedded.is_graph_behind()) == (["past/b.csv"], 1, False)
    assert [problem.split(":")[0] for problem in run.problems] == [
        "PanicException",
        "ZeroDivisionError",
        "KeyError",
    ]
    assert len(list(inbox_of(embedded).glob("failed/*a.csv"))) == 1


def test_a_file_stays_in_the_inbox_when_a_store_is_at_fault(embedded, monkeypatch):
    drop(embedded, "a.csv", [post("a", text="hello")])
    with monkeypatch.context() as down:
        down.setattr(inbox, "load", Mock(side_effect=StoreDown("The database does not answer")))
        assert tick(embedded).problems == ["The database does not answer"]
    assert tick(embedded).loaded == ["a.csv"]


def test_retraining_never_holds_up_scoring(embedded, monkeypatch):
    def retrain(workspace, dataset):
        drop(workspace, "past/new.csv", [post("a", text="hoax")])
        meanwhile.append(run_once(workspace))

    meanwhile = []
    trained(embedded)
    embedded.settings.retrain_hours = 1e-9
    monkeypatch.setattr(training, "retrain", retrain)
    assert (tick(embedded).problems, meanwhile, list(due_jobs(embedded))) == ([], [], ["upkeep"])
    execute(embedded, due_jobs(embedded)["upkeep"]["id"])
    assert [(run.loaded, run.scored, run.skipped) for run in meanwhile] == [(["past/new.csv"], 1, False)]

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import polars as pl
import pytest
from pydantic import SecretStr

from rumorscope.services import open_workspace
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.alerts import list_alerts
from rumorscope.services.pipeline.schedule import inbox_of, run_once
from rumorscope.services.review.verdicts import ranked_verdicts, verdict_history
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
    train(workspace, "past", "tfidf")


def raised(workspace):
    return [(alert["news_id"], alert["kind"]) for alert in reversed(list_alerts(workspace))]


def test_a_dropped_file_is_loaded_and_scored_and_each_alert_is_raised_once(workspace):
    trained(workspace)
    ages = [*range(0, 500, 5), *range(1000, 60_000, 1000)]
    drop(
        workspace,
        "live/1.csv",
        [post("a", text="hoax"), post("b", text="fact"), *(post(f"r{n}", "a", n) for n in ages)],
    )
    run = run_once(workspace)
    assert (run.loaded, run.scored, run.problems) == (["live/1.csv"], 4, [])
    assert raised(workspace) == [("a", "risk")]
    assert (run_once(workspace).scored, raised(workspace)) == (0, [("a", "risk")])

    drop(workspace, "live/2.csv", [post(f"r{n}", "a", n) for n in range(70_000, 70_500, 5)])
    assert [run_once(workspace).scored for _ in range(2)] == [1, 0]
    assert raised(workspace) == [("a", "risk"), ("a", "revival")]
    assert len(verdict_history(workspace, "live", "a")) == 2
    assert len(list(inbox_of(workspace).glob("loaded/*.csv"))) == 2


def test_the_scheduler_command_keeps_running(workspace, workers):
    trained(workspace)
    workers.start("scheduler")
    for number in (1, 2):
        drop(workspace, f"{number}.csv", [post(f"a{number}", text="hoax")])
        wait_until(lambda count=number: len(list_alerts(workspace)) == count)
    assert [row["verdict"] for row in ranked_verdicts(workspace, "default")] == ["fake", "fake"]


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
    received, statuses = [], [500, 302, 200]

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses.pop(0))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        embedded.settings.webhook_url = SecretStr(f"http://127.0.0.1:{server.server_port}/secret-token")
        trained(embedded)
        store(embedded, [post("a", text="hoax")])
        problems = [run_once(embedded).problems for _ in range(4)]
        server.shutdown()
    assert list(map(len, problems)) == [1, 1, 0, 0]
    assert "secret-token" not in str(problems)
    assert [(alert["id"], alert["news_id"], alert["verdict"]) for alert in received] == [(1, "a", "fake")] * 3

import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import requests

from benchmarks.measuring import environment
from benchmarks.visiting import serving
from rumorscope.services.admin.backups import backup, restore
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.ingest import uploads
from rumorscope.services.investigate.detail import read_cascade
from rumorscope.services.jobs import runs
from rumorscope.services.models.labels import labels_of
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review import cases, triage
from rumorscope.services.review.ranked import summary
from rumorscope.store.sql import tables
from support import post, separate_workspace, store, wait_until

CASE = "/api/v1/cases/d/a"


def judge(workspace, news_id, risk, verdict="fake", basis="prediction"):
    row = {"dataset": "d", "news_id": news_id, "risk": risk, "verdict": verdict, "basis": basis, "model": "m"}
    workspace.sql.execute(
        tables.verdicts.update().filter_by(news_id=news_id).values(current=False),
        tables.verdicts.insert().values(row | {"probabilities": {}, "evidence": [], "current": True}),
    )


def test_a_stale_review_is_refused_and_only_decisions_become_labels(desk, client_of):
    one, other = client_of("reviewer"), client_of("admin")
    assert one.post(f"{CASE}/assignments", json={"version": 0, "assignee": "Admin"}).json["version"] == 1
    assert one.post(f"{CASE}/notes", json={"note": "real"}).json["decision"] is None
    assert labels_of(desk.workspace, "d").reviewed == 0
    assert one.post(f"{CASE}/decisions", json={"version": 1, "decision": "Real"}).status_code == 200
    late = other.post(f"{CASE}/decisions", json={"version": 1, "decision": "fake"})
    assert (late.status_code, late.json["error"].split()[0]) == (409, "reviewer")

    judge(desk.workspace, "a", 0.99)
    case = other.get(CASE).json
    assert [event["kind"] for event in case["history"]] == ["assignment", "note", "decision"]
    assert case["decision"] == labels_of(desk.workspace, "d").by_id["a"] == "real"
    assert cases.decision_words(desk.workspace, "d") == [
        "fake",
        "real",
        "mixed",
        "unverified",
        "not-checkable",
        "unclear",
    ]


def test_of_many_reviewers_at_once_exactly_one_is_recorded(desk):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(cases.decide, desk.workspace, "d", "a", f"m{n}", 0, "fake") for n in range(8)]
    assert sum(isinstance(one.exception(), cases.Conflict) for one in tries) == 7
    assert len(cases.case_of(desk.workspace, "d", "a")["history"]) == 1


def test_triage_ranks_filters_and_pages_on_each_store(stores, embedded):
    workspace = embedded  # on servers, the variables name those
    chain = [post(f"c{n}", f"c{n - 1}" if n else "wide", n + 1) for n in range(40)]
    texts = {"high": "100% sure", "wide": "The DAM burst", "odd": "dam", "seen": "", "none": ""}
    store(
        workspace,
        [*(post(name, text=text) for name, text in texts.items()), *chain, post("r", "odd")],
        dataset="d",
    )
    judge(workspace, "high", 0.5)
    since = tables.now()
    for verdict in (
        ("high", 0.9),
        ("wide", 0.8),
        ("odd", 0.99, "unfamiliar"),
        ("seen", 1, "fake", "trained-on"),
    ):
        judge(workspace, *verdict)
    cases.assign(workspace, "d", "odd", "ben", 0, "ben")
    cases.decide(workspace, "d", "wide", "ana", 0, "fake")

    def found(**filters):
        return [row["id"] for row in triage.triage(workspace, triage.PageFilters(**filters))[1]]

    assert found(sort="reach") == ["wide", "odd", "high", "none", "seen"]
    assert (found(sort="risk", size=2), found(size=2, page=3)) == (["high", "wide"], ["seen"])
    assert (found(search="burst dam"), found(search="%"), found(search="none")) == (
        ["wide"],
        ["high"],
        ["none"],
    )
    assert (found(verdict="fake", sort="reach"), found(assignee="ben")) == (["wide", "high"], ["odd"])
    assert (found(status="decided"), len(found(status="open")), len(found(since=since))) == (["wide"], 4, 4)
    _, rows = triage.triage(workspace, triage.PageFilters(sort="reach"))
    assert [row["risk"] for row in rows] == [0.8, None, 0.9, None, None]
    marks = triage.changes_since(workspace, rows, since)
    assert [marks["d", id] for id in ("wide", "high", "none")] == [["new"], ["risk was 50%"], []]
    assert triage.verdict_words(workspace) == ["fake", "trained-on", "unfamiliar"]
    assert [row["interactions"] for row in triage.dataset_sizes(workspace)] == [41]
    assert [read_cascade(workspace, "d", name).interactions.height for name in ("wide", "odd", "none")] == [
        40,
        1,
        0,
    ]


def test_a_visit_ends_with_a_pause(desk):
    assert triage.visit(desk.workspace, "ana") is triage.visit(desk.workspace, "ana") is None
    left = tables.now() - timedelta(hours=9)
    desk.workspace.sql.execute(tables.visits.update().values(seen_at=left))
    assert triage.visit(desk.workspace, "ana") == triage.visit(desk.workspace, "ana") == left


def test_reading_gives_no_risk_that_says_nothing(desk, client_of):
    client = client_of("viewer")
    judge(desk.workspace, "at://b/c", 0.987, basis="trained-on")
    for url in ("/api/v1/cascades/d/at://b/c", "/api/v1/verdicts"):
        response = client.get(url)
        assert (response.status_code, "trained-on" in response.text, "0.987" in response.text) == (
            200,
            True,
            False,
        )
    assert client.post("/api/v1/queries/datasets", json={}).json["rows"][0]["news"] == 2
    assert 'rumorscope_cascades{dataset="d"} 2.0' in client.get("/metrics").text
    assert "/api/v1/posts" in client.get("/api/openapi.json").json["paths"]


@pytest.mark.parametrize(
    ("url", "body", "status", "words"),
    [
        ("/api/v1/cascades/d/absent", None, 404, "no cascade 'absent'"),
        ("/api/v1/verdicts?sort=luck", None, 400, "sort: Input should be"),
        ("/api/v1/misspelt", None, 404, "not found"),
        (f"{CASE}/decisions", {"decision": "fake"}, 400, "version: Field required"),
        (f"{CASE}/decisions", {"version": 0, "decision": "flase"}, 400, "is not one of: fake, real, mixed"),
        (f"{CASE}/assignments", {"version": 0, "assignee": "nobody"}, 400, "is no member who may review"),
        (f"{CASE}/notes", {"note": " "}, 400, "note takes 1 to"),
    ],
)
def test_bad_requests_are_told_why(client_of, url, body, status, words):
    response = client_of("admin").open(url, method="POST" if body else "GET", json=body)
    assert response.status_code == status
    assert words in response.json["error"]


def test_posts_are_scored_at_once_as_a_load_would_score_them_and_nothing_is_kept(desk, client_of):
    rows = [post("x", text="The bridge has fallen, share now!"), post("y", "x", 60, text="Is this real?")]
    posts = [row | {"time": row["time"].isoformat()} for row in (*rows, rows[1])]
    client = client_of("viewer")
    answer = client.post("/api/v1/score", json={"posts": posts, "dataset": "d"}).json
    assert (answer["rejected"], answer["cautions"]) == ({"duplicate": 1}, [])
    assert (
        desk.workspace.sql.rows(tables.embeddings.select())
        == list(desk.workspace.home.glob("uploads/*"))
        == []
    )

    store(desk.workspace, rows, dataset="d")
    score(desk.workspace)
    stored, (verdict,) = summary(desk.workspace, "x"), answer["verdicts"]
    assert (verdict["id"], verdict["risk"], verdict["flag"]) == ("x", None, stored["flag"])
    assert verdict["signals"] == pytest.approx(stored["signals"], abs=0.02)

    score(desk.workspace, model="starter-en")
    (verdict,) = client.post("/api/v1/score", json={"posts": posts, "model": "starter-en"}).json["verdicts"]
    assert verdict["risk"] == pytest.approx(summary(desk.workspace, "x")["risk"], abs=1e-3)
    refusal = client.post("/api/v1/score", json={"posts": [{"colour": "red"}]})
    assert (refusal.status_code, refusal.json["error"].split(":")[0]) == (400, "posts.jsonl")


def test_one_process_does_loads_that_follow_each_other_and_names_no_path(desk, client_of):
    client, processes = client_of("admin"), set()
    for number in (1, 2):
        posts = [{"id": f"p{number}", "time": "2026-03-02T09:00:00Z", "text": "大坝决堤了，快转发给家里人"}]
        client.post("/api/v1/posts", json={"posts": posts, "dataset": "live"})
        wait_until(
            lambda number=number: runs.find_run(desk.workspace, number)["state"] not in runs.UNFINISHED
        )
        run = client.get(f"/api/v1/runs/{number}").json
        assert (run["state"], run["result"]["sources"][0]["file"]) == ("done", "posts.jsonl")
        wait_until(lambda: not desk.workspace.is_graph_behind())
        processes.add(desk.runner.helpers[runs.LOAD].pid)
    assert len(processes) == 1


def test_a_server_never_answers_from_a_graph_that_is_behind(desk, client_of):
    client, workspace = client_of("viewer"), desk.workspace
    workspace.graph.patience, workspace.mirror_elsewhere = 0.1, lambda: None
    assert client.post("/api/v1/queries/datasets", json={}).status_code == 503
    workspace.graph.patience, workspace.mirror_elsewhere = 60, desk.runner.wake
    assert client.post("/api/v1/queries/datasets", json={}).json["rows"][0]["news"] == 2


@pytest.mark.long
def test_behind_a_proxy_one_visitors_failures_do_not_lock_out_another(desk):
    with serving(
        environment(desk.workspace.home) | {"RUMORSCOPE_PUBLIC_URL": "http://desk.example"},
        port := free_port(),
    ):

        def attempt(name, address):
            headers = {"Host": "desk.example", "Origin": "http://desk.example", "X-Forwarded-For": address}
            return requests.post(
                f"http://127.0.0.1:{port}/sign-in", {"name": name}, headers=headers
            ).status_code

        assert [attempt(f"guess{n}", "192.0.2.1") for n in range(31)][-2:] == [401, 429]
        assert attempt("ana", "192.0.2.2") == 401


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_cases_survive_a_backup_and_go_with_forget(desk, tmp_path):
    workspace = desk.workspace
    cases.add_note(workspace, "d", "a", "ana", "The photo is old")
    backup(workspace, tmp_path / "all.zip")
    with separate_workspace(tmp_path / "other") as other:
        restore(other, tmp_path / "all.zip")
        assert cases.case_of(other, "d", "a") == cases.case_of(workspace, "d", "a")

    with (tmp_path / "all.zip").open("rb") as file:
        uploads.keep(workspace, "left.zip", file)
    forget_cascades(workspace, ["a"])
    assert workspace.sql.rows(tables.case_events.select()) == list(workspace.home.glob("uploads/*")) == []

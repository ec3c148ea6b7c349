import io
import re
import sys
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest

from benchmarks.visiting import call_of
from rumorscope.services.admin import access
from rumorscope.services.admin.backups import backup, restore
from rumorscope.store.sql import tables
from support import separate_workspace

PASSWORD = "a long enough password"
OWN = {"Origin": "http://localhost"}
PUBLIC = {"/sign-in", "/health"}
CASE = "/api/v1/cases/<dataset>/<path:id>"
HIGHER_ROUTES = {f"{CASE}/{deed}": "reviewer" for deed in ("decisions", "assignments", "notes")}
STORY_DEEDS = ("decisions", "title", "merges", "moves")
HIGHER_ROUTES |= {f"/api/v1/stories/<int:id>/{deed}": "reviewer" for deed in STORY_DEEDS}
HIGHER_ROUTES |= dict.fromkeys(["/api/v1/watches", "/api/v1/watches/<name>", "/api/v1/fetch"], "reviewer")
HIGHER_ROUTES |= dict.fromkeys(
    ["/api/v1/posts", "/api/v1/uploads", "/api/v1/runs/<int(max=2147483647):number>/rejected"], "admin"
)
HIGHER_CALLBACKS = dict.fromkeys(
    [
        *("cascade-assign", "cascade-decide", "cascade-add_note", "stories-fetch", "triage-fetch"),
        *("story-decide", "story-entitle", "story-merge", "story-move", "story-split"),
        *("watches-add", "watches-remove", '{"pause":["ALL"],"watch":["ALL"]}'),
    ],
    "reviewer",
)
HIGHER_CALLBACKS |= dict.fromkeys(
    [
        "alerts-test",
        "networks-search",
        "models-train",
        "models-compare",
        "data-run_now",
        "data-load",
        "data-retry",
        "data-remove",
        "data-columns-timer",
        "data-preview-timer",
    ],
    "admin",
)


def routes(app):
    for rule in app.server.url_map.iter_rules():
        for method in rule.methods - {"HEAD"}:
            yield rule.rule, method, re.sub(r"<[^>]+>", "1", rule.rule)


def calls(client):
    for callback in client.get("/_dash-dependencies").json:
        if not callback["clientside_function"]:
            yield callback["inputs"][0]["id"], call_of(callback, {"address": {"path": "/", "search": ""}})


def sign_in(client, name="ana", password=PASSWORD, **query):
    return client.post("/sign-in", data={"name": name, "password": password}, headers=OWN, query_string=query)


def test_every_route_and_callback_refuses_a_stranger(app, client_of):
    stranger, forger = client_of(), client_of()
    forger.environ_base["HTTP_AUTHORIZATION"] = "Bearer rs_made-up"
    walked = [(method, url) for rule, method, url in routes(app) if rule not in PUBLIC]
    bodies = [body for _, body in calls(client_of("viewer"))]
    assert len(walked) > 50
    assert len(bodies) > 25
    for client in (stranger, forger):
        assert {client.open(url, method=method).status_code for method, url in walked} == {401}
        assert {client.post("/_dash-update-component", json=body).status_code for body in bodies} == {401}
    assert (
        stranger.get("/cascade?id=a", headers={"Accept": "text/html"}).location
        == "/sign-in?next=/cascade?id%3Da"
    )
    assert stranger.get("/health").json == {"status": "ok"}


@pytest.mark.parametrize("role", access.ROLES)
def test_every_route_and_callback_refuses_too_low_a_role(app, client_of, role):
    client, member = client_of(role), access.Member(role, role)

    def beyond(needs):
        return {name for name, needed in needs.items() if not member.may(needed)}

    refused = {
        rule for rule, method, url in routes(app) if client.open(url, method=method).status_code == 403
    }
    assert {rule for rule in refused if rule.startswith("/api/v1")} == beyond(HIGHER_ROUTES)
    statuses = {
        name: client.post("/_dash-update-component", json=body).status_code for name, body in calls(client)
    }
    assert {name for name, status in statuses.items() if status not in (200, 204)} == beyond(HIGHER_CALLBACKS)
    assert {statuses[name] for name in beyond(HIGHER_CALLBACKS)} <= {403}


def test_a_route_that_names_no_role_is_shut(app, client_of):
    app.server.add_url_rule("/forgotten", view_func=lambda: "open")
    assert client_of("admin").get("/forgotten").status_code == 403


def test_the_link_works_until_the_team_has_an_admin(desk, client_of):
    client = client_of()
    assert client.get("/sign-in?secret=wrong").status_code == 401
    cookie = client.get(f"/sign-in?secret={desk.secret}").headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Lax" in cookie, client.get("/").status_code) == (True, True, 200)
    access.set_member(desk.workspace, "ana", "admin", PASSWORD)
    assert client.get("/").status_code == client.get(f"/sign-in?secret={desk.secret}").status_code == 401


def test_other_hosts_and_origins_are_refused(desk, client_of):
    client, note = client_of(), {"path": "/api/v1/cases/d/a/notes", "json": {"note": "n"}}
    client.get(f"/sign-in?secret={desk.secret}")
    assert client.get("/health", headers={"Host": "rebound.example"}).status_code == 400
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Origin": "https://other.example"},
    ):
        assert client.post(**note, headers=headers).status_code == 403
    assert client.post(**note, headers=OWN).status_code == 200
    desk.workspace.settings.public_url = "https://desk.example/"
    proxied = {"Host": "desk.example", "Origin": "https://desk.example"}
    assert client_of("reviewer").post(**note, headers=proxied).status_code == 200


def test_sessions_end_and_guessing_is_limited(desk, client_of):
    access.set_member(desk.workspace, "Ana", "reviewer", PASSWORD)
    client = client_of()
    assert sign_in(client, next="//other.example").location == "/"
    assert sign_in(client, "ANA", next="/models").location == "/models"
    cookie = client.get_cookie(f"rumorscope-{desk.workspace.id[:8]}")
    client.post("/sign-out", headers=OWN)
    client.set_cookie(cookie.key, cookie.value)
    assert client.get("/").status_code == 401

    sign_in(client)
    desk.workspace.sql.execute(
        tables.credentials.update().filter_by(kind="session").values(expires_at=tables.now())
    )
    assert client.get("/").status_code == 401
    assert [sign_in(client, password="wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(client).status_code == 429


def test_members_and_tokens_from_the_command_line(cli, client_of, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"short\n{PASSWORD}\n"))
    assert cli("members", "add", "ana").code == 2
    assert cli("members", "add", "ana", "--role", "reviewer").code == 0
    made, client = cli("tokens", "add", "ana", "--json").json, client_of()
    assert sign_in(client).status_code == 303
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {made['token']}"

    def note():
        return client.post("/api/v1/cases/d/a/notes", json={"note": "n"}).status_code

    assert note() == 200
    cli("members", "change", "ana", "--role", "viewer")
    assert note() == 403
    cli("tokens", "revoke", made["id"])
    assert note() == 401
    cli("members", "remove", "ana")
    assert (cli("members", "list", "--json").json, sign_in(client).status_code) == ([], 401)


def test_large_requests_are_refused_and_leave_no_file(desk, client_of):
    desk.workspace.settings.upload_megabytes, client = 2, client_of("admin")
    assert client.post("/api/v1/uploads?name=a.csv", data=b"x" * (2**21 + 1)).status_code == 413
    assert client.post("/_dash-update-component", json="x" * 2**20).status_code == 413
    assert client.post("/api/v1/uploads?name=../../a.csv", data=b"x" * 2**21).status_code == 201
    assert [file.name for file in desk.workspace.home.glob("uploads/*/*")] == ["_.._a.csv"]


def test_a_backup_keeps_the_team_but_no_hash(desk, tmp_path):
    access.set_member(desk.workspace, "ana", "admin", PASSWORD)
    token = access.add_token(desk.workspace, "ana")["token"]
    stored = repr(desk.workspace.sql.rows(tables.credentials.select()))
    assert (PASSWORD in stored, token in stored) == (False, False)
    backup(desk.workspace, tmp_path / "all.zip")
    assert "sql/credentials.jsonl" not in ZipFile(tmp_path / "all.zip").namelist()
    with separate_workspace(tmp_path / "other") as other:
        restore(other, tmp_path / "all.zip")
        assert access.list_members(other) == [{"name": "ana", "role": "admin", "has_password": False}]
        assert access.holder_of(other, access.TOKEN, token) is None


def test_a_revoked_tokens_id_is_never_given_again(stores, embedded):
    access.set_member(embedded, "ana")
    first = access.add_token(embedded, "ana")["id"]
    access.revoke_token(embedded, first)
    assert access.add_token(embedded, "ana")["id"] > first


def test_the_last_admin_can_be_neither_removed_nor_demoted(embedded, cli):
    access.set_member(embedded, "ana", "admin", PASSWORD)
    access.set_member(embedded, "collector", "admin")
    for change in (["remove", "ana"], ["change", "ana", "--role", "viewer"]):
        assert "last admin" in cli("members", *change).err
    access.set_member(embedded, "ben", "admin", PASSWORD)
    assert cli("members", "remove", "ana").code == 0


def test_an_ended_session_leads_a_person_to_the_sign_in_page_and_back(client_of):
    client, page = client_of(), {"Accept": "text/html", "Referer": "http://localhost/cascade?id=a"}
    for response in (
        client.post("/sign-out", headers=page),
        client.get("/api/v1/exports/verdicts", headers=page),
    ):
        assert parse_qs(urlsplit(response.location).query) == {"next": ["/cascade?id=a"]}
    assert (
        "session has ended"
        in client.post("/api/v1/uploads", headers={"Sec-Fetch-Mode": "cors"}).json["error"]
    )


def test_the_api_pages_examples_work_and_name_nothing_string(client_of):
    client = client_of("admin")
    example = client.get("/api/openapi.json").json["components"]["schemas"]["Posts"]["example"]
    assert client.post("/api/v1/posts", json=example).json["dataset"] == "example"

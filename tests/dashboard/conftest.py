import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.measuring import environment
from benchmarks.visiting import serving
from dashboard.browsing import PASSWORD
from rumorscope.services.admin import access
from rumorscope.services.jobs.runs import Runner
from rumorscope.services.pipeline import coordination
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope_dashboards.app import create_app
from rumorscope_dashboards.desk import Desk
from support import crowd, post, ring, separate_workspace, simulated, store


@pytest.fixture
def desk(embedded):
    rows = [post("a", text="The dam has burst", label="fake"), post("r", "a", 60, text="Not true")]
    store(embedded, [*rows, post("at://b/c", text="Roadworks begin", label="real")], dataset="d")
    runner = Runner(embedded)
    yield Desk(embedded, runner)
    runner.close()


@pytest.fixture
def app(desk):
    return create_app(desk)


@pytest.fixture
def client_of(app, desk):
    """With the API token of a member who is named after their role."""

    def make(role=None):
        client = app.server.test_client()
        if role:
            access.set_member(desk.workspace, role, role)
            client.environ_base["HTTP_AUTHORIZATION"] = (
                f"Bearer {access.add_token(desk.workspace, role)['token']}"
            )
        return client

    return make


@pytest.fixture(scope="session")
def team_desk(tmp_path_factory, encoder):
    with separate_workspace(tmp_path_factory.mktemp("desk"), text_encoder=encoder) as workspace:
        store(workspace, simulated(), dataset="known")
        analyse(workspace, ["known"])
        store(workspace, [*crowd(), *ring(["x", "y", "z"], lambda *_: {"kind": "repost"})], dataset="ring")
        coordination.search(workspace, "ring")
        mirror(workspace)
        access.set_member(workspace, "ben", "reviewer", PASSWORD)
        yield workspace


@pytest.fixture(scope="session")
def link(team_desk, encoder):
    with serving(environment(team_desk.home) | {"RUMORSCOPE_TEXT_ENCODER": encoder}) as link:
        yield link


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Chromium is not on PATH, and CHROMIUM does not name it"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def new_page(browser, link):
    """No page may log an error, or ask another host for anything. `tolerating` names an error to expect."""
    origin, faults, pages = link.partition("/sign-in")[0], [], []

    def make(tolerating=None):
        pages.append(page := browser.new_page(base_url=origin, viewport={"width": 1366, "height": 900}))
        page.set_default_timeout(90_000)
        page.on(
            "console",
            lambda message: (
                message.type == "error"
                and not (tolerating and re.search(tolerating, message.text))
                and faults.append(message.text)
            ),
        )
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda sent: sent.url.startswith((origin, "data:", "blob:")) or faults.append(sent.url)
        )
        return page

    yield make
    for page in pages:
        page.close()
    assert faults == []

import pytest

from rumorscope.services.admin import access
from rumorscope.services.jobs.runs import Runner
from rumorscope_dashboards.app import create_app
from rumorscope_dashboards.desk import Desk
from support import post, store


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

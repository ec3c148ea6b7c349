import json
import os
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from uuid import uuid4

import pytest
import redis
from hypothesis import HealthCheck, settings

from rumorscope.cli import main
from rumorscope.errors import StoreDown, Unavailable
from rumorscope.garbage import collect_rarely
from rumorscope.services import open_workspace
from rumorscope.services.jobs.queue import execute
from rumorscope.services.jobs.runs import due_jobs
from support import Workers, tiny_encoder

collect_rarely()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Whatever the caller has configured, the tests use their own stores and nothing else.
for name in [name for name in os.environ if name.upper().startswith("RUMORSCOPE_")]:
    if name != "RUMORSCOPE_DATA":
        del os.environ[name]

# The wheel's environment has no bytecode at first, and each of its processes would compile PyTorch anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Neo4j lives for minutes here, and Java's optimising compiler would take longer than it saves.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"

# Started first, so that no process is left alone with one at the end.
SLOW_FILES = (
    "workers/test_faults.py",
    "dashboard/test_day.py",
    "install/test_wheel.py",
    "services/test_stores.py",
    "stored/test_opening.py",
    "dashboard/test_api.py",
    "dashboard/test_watches.py",
    "install/test_offline.py",
    "docs/test_examples.py",
    "evaluation/test_honesty.py",
    "detectors/test_contract.py",
    "stack/test_stack.py",
    "readers/test_real.py",
    "cli/test_commands.py",
)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Give each test process one thread for arithmetic, as there is a process for each core."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "stack" in item.fixturenames or parameters.get("stores") == "servers":
            item.add_marker("servers")
        # A group runs in one process, so that the servers and the dashboard are each started once.
        is_on_servers, is_at_desk = item.get_closest_marker("servers"), "team_desk" in item.fixturenames
        own = item.path.relative_to(item.config.rootpath).as_posix()
        item.add_marker(
            pytest.mark.xdist_group("servers" if is_on_servers else "desk" if is_at_desk else own)
        )
    rank = {Path(__file__).parent / name: number for number, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: rank.get(item.path, len(rank)))


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RUMORSCOPE_DATA"):
        skip_outside_ci("RUMORSCOPE_DATA does not name the folder of real data sets")
    return Path(os.environ["RUMORSCOPE_DATA"])


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("RUMORSCOPE_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    from rumorscope_workers.stack import Stack

    stack = Stack(tmp_path_factory.mktemp("stack"))
    try:
        stack.up()
    except Unavailable as error:
        skip_outside_ci(str(error))
    yield stack
    stack.down()


@pytest.fixture
def server_urls(stack):
    """Empty stores on the tests' own stack."""
    import neo4j
    import psycopg

    urls, database = stack.urls(), f"test_{uuid4().hex}"
    with psycopg.connect(urls["RUMORSCOPE_DATABASE_URL"], autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    login, address = urls["RUMORSCOPE_GRAPH_URL"].removeprefix("bolt://").split("@")
    with neo4j.GraphDatabase.driver(f"bolt://{address}", auth=tuple(login.split(":"))) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n")
    with redis.Redis.from_url(urls["RUMORSCOPE_BROKER_URL"]) as broker:
        broker.flushdb()
    return urls | {
        "RUMORSCOPE_DATABASE_URL": f"{urls['RUMORSCOPE_DATABASE_URL'].rpartition('/')[0]}/{database}"
    }


@pytest.fixture
def servers(server_urls, monkeypatch):
    for name, url in server_urls.items():
        monkeypatch.setenv(name, url)
    return server_urls


@pytest.fixture
def workers(tmp_path_factory):
    workers = Workers(tmp_path_factory.mktemp("logs"))
    yield workers
    workers.stop()


@pytest.fixture(params=["embedded", "servers"])
def stores(request):
    """Each pair of stores in turn, with no worker."""
    if request.param == "servers":
        request.getfixturevalue("servers")
    return request.param


@contextmanager
def worker_thread(*names):
    """Takes jobs from the broker as a worker does, with the libraries and models that this process has."""
    stopped = Event()

    def work():
        while not stopped.wait(0.05):
            with suppress(StoreDown, redis.ConnectionError):
                for name in names:
                    workspace.broker.announce(name)
                    while message := workspace.broker.client.rpop(name):
                        (_, job), *_ = json.loads(b64decode(json.loads(message)["body"]))
                        execute(workspace, job)
                if training := due_jobs(workspace).get("train"):
                    execute(workspace, training["id"])

    with open_workspace() as workspace, ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        try:
            yield
        finally:
            stopped.set()
        working.result()


@pytest.fixture
def gpu_worker(servers):
    """Spares the worker processes of a test from importing PyTorch."""
    with worker_thread("gpu"):
        yield


@pytest.fixture
def workspace(stores):
    """Each pair of stores in turn. Workers in processes of their own are tested in `tests/workers`."""
    with open_workspace() as workspace, worker_thread("cpu", "gpu") if stores == "servers" else nullcontext():
        yield workspace


@pytest.fixture
def embedded():
    with open_workspace() as workspace:
        yield workspace


@dataclass
class Printed:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rumorscope", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Printed(int(stop.value.code or 0), *capsys.readouterr())

    return run

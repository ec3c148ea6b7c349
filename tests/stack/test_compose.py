import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from conftest import skip_outside_ci
from rumorscope.errors import Unavailable
from rumorscope_workers.stack.programs import conda

ROOT = Path(__file__).parents[2]
PASSWORDS = {"NEO4J_PASSWORD": "graph-1234", "POSTGRES_PASSWORD": "sql-1234", "VALKEY_PASSWORD": "queue-1234"}
SERVERS = {"neo4j", "postgres", "valkey"}
LONG_RUNNING = {"worker-cpu", "worker-gpu", "scheduler"}


@pytest.fixture(scope="module")
def config():
    try:
        program = conda("docker-compose") / "bin/docker-compose"
    except Unavailable as error:
        skip_outside_ci(str(error))

    def run(variables, *overrides):
        files = [f"--file={ROOT / 'docker' / name}" for name in ("compose.yaml", *overrides)]
        command = [program, f"--env-file={os.devnull}", *files, "config", "--format=json"]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return run


def services_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def services(config):
    return services_of(config(PASSWORDS))


def test_no_password_has_a_default(config):
    assert config({}).returncode != 0
    for name in PASSWORDS:
        for result in (
            config({k: v for k, v in PASSWORDS.items() if k != name}),
            config(PASSWORDS | {name: ""}),
        ):
            assert result.returncode != 0
            assert name in result.stderr


def test_each_password_reaches_its_server_and_our_services(services):
    assert services["neo4j"]["environment"]["NEO4J_AUTH"] == "neo4j/graph-1234"
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "sql-1234"
    assert services["valkey"]["environment"]["REDISCLI_AUTH"] == "queue-1234"
    for name in LONG_RUNNING | {"migrate"}:
        assert {key: value for key, value in services[name]["environment"].items() if value} == {
            "RUMORSCOPE_PUBLIC_URL": "http://localhost:8050",
            "RUMORSCOPE_HOME": "/data",
            "RUMORSCOPE_GRAPH_URL": "bolt://neo4j:graph-1234@neo4j:7687",
            "RUMORSCOPE_DATABASE_URL": "postgresql://rumorscope:sql-1234@postgres:5432/rumorscope",
            "RUMORSCOPE_BROKER_URL": "redis://:queue-1234@valkey:6379/0",
        }


def test_the_dashboard_has_the_same_stores_and_is_on_loopback(services):
    dashboard, scheduler = services["dashboard"], services["scheduler"]
    assert dashboard["environment"] == scheduler["environment"]
    assert dashboard["depends_on"] == scheduler["depends_on"]
    assert [(port["host_ip"], port["published"]) for port in dashboard["ports"]] == [("127.0.0.1", "8050")]


def test_nothing_else_is_published_and_no_command_holds_a_password(services):
    assert set(services) == SERVERS | LONG_RUNNING | {"migrate", "dashboard"}
    for name, service in services.items():
        assert "network_mode" not in service
        assert ("ports" in service) == (name == "dashboard")
        assert "-1234" not in json.dumps([service.get("command"), service.get("healthcheck")])


def test_data_is_on_volumes_and_only_the_inbox_needs_a_lasting_home(services):
    volumes = {name: {v["source"]: v["target"] for v in s["volumes"]} for name, s in services.items()}
    assert volumes == {
        "neo4j": {"neo4j": "/data"},
        "postgres": {"postgres": "/var/lib/postgresql/data"},
        "valkey": {"valkey": "/data"},
        **{name: {"home": "/data", "models": "/cache"} for name in ("migrate", "scheduler")},
        **{name: {"models": "/cache"} for name in ("worker-cpu", "worker-gpu", "dashboard")},
    }


def test_work_waits_for_the_migration_which_waits_for_healthy_servers(services):
    def waits(name):
        return {other: need["condition"] for other, need in services[name]["depends_on"].items()}

    assert waits("migrate") == dict.fromkeys(SERVERS, "service_healthy")
    assert all(services[name]["healthcheck"]["test"] for name in SERVERS)
    for name in LONG_RUNNING:
        assert waits(name) == {"migrate": "service_completed_successfully"}
        assert services[name]["healthcheck"]["test"] == ["CMD", "rumorscope", "doctor"]


def test_the_settings_of_alerts_and_proxies_reach_whatever_may_send_or_collect(config):
    stated = {f"RUMORSCOPE_{name}": "x" for name in ("ALERT_URLS", "WEBHOOK_URL", "ALERT_WORDS", "DIGEST_AT")}
    stated |= {"RUMORSCOPE_ALERT_THRESHOLD": "0.9", "HTTPS_PROXY": "http://proxy.example:3128"}
    services = services_of(config(PASSWORDS | stated))
    assert all(
        stated.items() <= services[name]["environment"].items() for name in {*LONG_RUNNING, "dashboard"}
    )


def test_concurrency_is_optional(config):
    services = services_of(config(PASSWORDS | {"CPU_CONCURRENCY": "6"}))
    assert services["worker-cpu"]["command"] == [
        "rumorscope",
        "worker",
        "--queue",
        "cpu",
        "--concurrency",
        "6",
    ]
    assert services["worker-gpu"]["command"] == ["rumorscope", "worker", "--queue", "gpu"]


def test_the_gpu_override_only_gives_the_gpu_worker_a_card(config, services):
    changed = services_of(config(PASSWORDS, "compose.gpu.yaml"))
    devices = changed["worker-gpu"].pop("deploy")["resources"]["reservations"]["devices"]
    assert devices == [{"driver": "nvidia", "count": 1, "capabilities": ["gpu"]}]
    assert changed == services


def test_the_build_context_holds_all_that_the_wheel_needs():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {f"!{Path(path).parts[0]}" for path in [*wheel["packages"], *wheel["force-include"]]}
    assert needed <= set((ROOT / ".dockerignore").read_text().splitlines())

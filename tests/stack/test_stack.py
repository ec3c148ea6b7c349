"""Real servers. Each test leaves the shared stack up, so that it starts as seldom as possible."""

import json
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import neo4j
import psutil
import psycopg
import pytest
import redis
from typer.testing import CliRunner

from conftest import skip_outside_ci
from rumorscope.errors import InputError, Unavailable
from rumorscope_workers.stack import Stack, programs, recipes, server
from rumorscope_workers.stack.command import app

GRAPH, DATABASE, BROKER = (f"RUMORSCOPE_{name}_URL" for name in ("GRAPH", "DATABASE", "BROKER"))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    try:
        programs.neo4j(), programs.java_home(), programs.postgres(), programs.valkey()
    except Unavailable as error:
        skip_outside_ci(str(error))
    stack = Stack(tmp_path_factory.mktemp("stack") / "my 主目录")
    try:
        stack.up()
        yield stack
    finally:
        stack.down()


def cypher(url, statement):
    parts = urlsplit(url)
    auth = parts.username, parts.password
    with neo4j.GraphDatabase.driver(f"bolt://{parts.hostname}:{parts.port}", auth=auth) as driver:
        return [record.values() for record in driver.execute_query(statement).records]


def write_everywhere(urls, word):
    cypher(urls[GRAPH], f"CREATE (:{word} {{text: '谣言'}})")
    with psycopg.connect(urls[DATABASE]) as connection:
        connection.execute(f"CREATE TABLE {word} AS SELECT '谣言' AS text")
    with redis.Redis.from_url(urls[BROKER]) as client:
        client.set(word, "谣言")


def read_everywhere(urls, word):
    with psycopg.connect(urls[DATABASE]) as connection, redis.Redis.from_url(urls[BROKER]) as client:
        return [
            cypher(urls[GRAPH], f"MATCH (n:{word}) RETURN n.text")[0][0],
            connection.execute(f"SELECT text FROM {word}").fetchone()[0],
            client.get(word).decode(),
        ]


def column(stack, key):
    return {name: state[key] for name, state in stack.status().items()}


def command(home, *arguments):
    result = CliRunner().invoke(app, arguments, env={"RUMORSCOPE_HOME": str(home)}, catch_exceptions=False)
    assert result.exit_code == 0
    return result


def test_the_urls_are_in_a_private_file(stack):
    file = stack.home / "stack.env"
    assert dict(line.split("=", 1) for line in file.read_text().splitlines()) == stack.urls()
    assert set(stack.urls()) == {GRAPH, DATABASE, BROKER}
    assert file.stat().st_mode & 0o777 == 0o600
    assert (stack.home / "stack").stat().st_mode & 0o777 == 0o700


def test_each_server_listens_on_one_loopback_port(stack):
    for state in stack.status().values():
        sockets = psutil.Process(state["pid"]).net_connections("all")
        listening = [s.laddr for s in sockets if s.status == psutil.CONN_LISTEN]
        assert [(ip.removeprefix("::ffff:"), port) for ip, port in listening] == [
            ("127.0.0.1", state["port"])
        ]


def test_a_wrong_password_is_refused(stack):
    wrong = {key: url.replace(urlsplit(url).password, "neo4j") for key, url in stack.urls().items()}
    with pytest.raises(neo4j.exceptions.AuthError):
        cypher(wrong[GRAPH], "RETURN 1")
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(wrong[DATABASE])
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(wrong[BROKER]).ping()


def test_neo4j_sends_no_reports_and_reads_no_files(stack, tmp_path):
    url = stack.urls()[GRAPH]
    settings = dict(cypher(url, "SHOW SETTINGS YIELD name, value"))
    assert settings["dbms.usage_report.enabled"] == settings["client.allow_telemetry"] == "false"
    (tmp_path / "own.csv").write_text("a,b\n")
    with pytest.raises(neo4j.exceptions.ClientError, match="allow_csv_import_from_file_urls"):
        cypher(url, f"LOAD CSV FROM '{(tmp_path / 'own.csv').as_uri()}' AS row RETURN row")


def test_no_password_shows_in_output_logs_or_the_process_list(stack):
    shown = [command(stack.home, *words).output for words in (["up"], ["status"], ["status", "--json"])]
    shown += [" ".join(psutil.Process(pid).cmdline()) for pid in column(stack, "pid").values()]
    shown += [file.read_text() for file in stack.home.rglob("*.log")]
    passwords = {urlsplit(url).password for url in stack.urls().values()}
    assert len(passwords) == 3
    assert not any(password in text for password in passwords for text in shown)


def test_up_twice_changes_nothing(stack):
    before = stack.status(), stack.urls()
    assert (json.loads(command(stack.home, "up", "--json").stdout), stack.urls()) == before


def test_down_spares_a_process_that_only_has_the_same_pid(stack, tmp_path):
    folder = tmp_path / "stack/valkey"
    folder.mkdir(parents=True)
    record = json.loads((stack.home / "stack/valkey/process.json").read_text())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        record |= {"pid": bystander.pid, "folder": folder.stat().st_ino}
        (folder / "process.json").write_text(json.dumps(record))
        Stack(tmp_path).down()
        assert bystander.poll() is None


def test_down_in_a_copy_of_the_home_spares_the_original(stack, tmp_path):
    shutil.copytree(stack.home, tmp_path / "copy", ignore=shutil.ignore_patterns("store"))
    Stack(tmp_path / "copy").down()
    assert all(column(stack, "running").values())


def test_restart_keeps_the_port_and_ends_open_connections(stack):
    urls, pids = stack.urls(), column(stack, "pid")
    with psycopg.connect(urls[DATABASE]) as connection:
        stack.restart("postgres")
        with pytest.raises(psycopg.OperationalError):
            connection.execute("SELECT 1")
    stack.restart("valkey")
    assert stack.urls() == urls
    assert [name for name, pid in column(stack, "pid").items() if pid != pids[name]] == ["postgres", "valkey"]


@pytest.mark.long
def test_up_after_a_crash_keeps_data_and_ports(stack):
    urls = stack.urls()
    write_everywhere(urls, "crash")
    for pid in column(stack, "pid").values():
        psutil.Process(pid).kill()
    stack.up()
    assert stack.urls() == urls
    assert read_everywhere(urls, "crash") == ["谣言"] * 3


@pytest.mark.long
def test_data_survives_down_and_up_and_only_a_taken_port_moves(stack):
    write_everywhere(stack.urls(), "kept")
    ports, pids = column(stack, "port"), column(stack, "pid")
    assert command(stack.home, "down").stdout.count("stopped") == 3
    assert not any(map(psutil.pid_exists, pids.values()))
    assert not (stack.home / "stack.env").exists()
    with socket.create_server(("127.0.0.1", ports["postgres"])):
        stack.up()
    assert [name for name, port in column(stack, "port").items() if port != ports[name]] == ["postgres"]
    assert read_everywhere(stack.urls(), "kept") == ["谣言"] * 3


@pytest.mark.usefixtures("stack")
def test_a_failed_start_gives_its_cause_without_the_password_and_leaves_nothing_running(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(recipes.Neo4j, "initialize", lambda self, store: None)
    monkeypatch.setattr(
        recipes.Neo4j, "configure", lambda self, port: ["sh", "-c", "echo Bad: $(cat ../pass*)"]
    )
    monkeypatch.setattr(server, "START_ATTEMPTS", 1)
    broken = Stack(tmp_path)
    with pytest.raises(Unavailable, match=r"(?s)Could not start neo4j.*Bad: \*\*\*$"):
        broken.up()
    assert not any(column(broken, "running").values())
    assert not (tmp_path / "stack.env").exists()


def test_a_home_without_a_stack_is_left_alone(tmp_path):
    stack = Stack(tmp_path / "home")
    stack.down()
    assert column(stack, "running") == {"neo4j": False, "postgres": False, "valkey": False}
    with pytest.raises(Unavailable, match="stack up"):
        stack.urls()
    with pytest.raises(InputError, match="neo4j, postgres, valkey"):
        stack.restart("redis")
    assert not stack.home.exists()


def test_mounting_the_command_loads_no_driver():
    script = "import sys, rumorscope_workers.stack.command; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"rattler", "neo4j", "psycopg", "redis", "psutil", "filelock", "pydantic"} & set(loaded)

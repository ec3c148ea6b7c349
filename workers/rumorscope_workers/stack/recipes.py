"""How each of the three servers is set up, run and asked whether it is ready.

The drivers take seconds to import, so only `ping` loads them.
"""

import os
import pwd
import signal
from pathlib import Path
from typing import Any

import psutil

from rumorscope_workers.stack import programs
from rumorscope_workers.stack.files import write_private
from rumorscope_workers.stack.processes import run
from rumorscope_workers.stack.server import HOST, Server

NEO4J_SETTINGS = """\
server.default_listen_address={host}
server.bolt.listen_address={host}:{port}
server.bolt.advertised_address={host}:{port}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
client.allow_telemetry=false
dbms.security.allow_csv_import_from_file_urls=false
server.memory.pagecache.size={megabytes}m
db.memory.transaction.max=1g
db.transaction.monitor.check.interval=500ms
db.checkpoint=volume
db.checkpoint.interval.volume=512m
db.tx_log.preallocate=false
db.tx_log.rotation.size=64m
db.tx_log.rotation.retention_policy=keep_none
# Else every stop idles for ten seconds.
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
"""


class Neo4j(Server):
    name = "neo4j"
    variable = "RUMORSCOPE_GRAPH_URL"
    url_pattern = "bolt://neo4j:{password}@{address}"

    def initialize(self, store: Path) -> None:
        (store / "conf").mkdir()
        (store / "conf/neo4j.conf").touch()
        # Java reads arguments from a file, which keeps the password out of the process list.
        admin = "org.neo4j.server.startup.Neo4jAdminCommand"
        write_private(store / "arguments", f"{admin} dbms set-initial-password {self.password}")
        environment = self.process_options()["env"] | {"NEO4J_HOME": str(store)}
        run(*self._java(), "-XX:TieredStopAtLevel=1", "@arguments", cwd=store, env=environment)
        (store / "arguments").unlink()

    def configure(self, port: int) -> list[str | Path]:
        megabytes = min(max(psutil.virtual_memory().total // 8 // 2**20, 512), 4096)
        settings = NEO4J_SETTINGS.format(host=HOST, port=port, megabytes=megabytes)
        write_private(self.store / "conf/neo4j.conf", settings)
        return [
            *self._java(),
            f"-Xmx{megabytes}m",
            "-XX:+UseParallelGC",  # bulk writes want throughput more than short pauses
            "-XX:+ExitOnOutOfMemoryError",
            "org.neo4j.server.CommunityEntryPoint",
            f"--home-dir={self.store}",
            f"--config-dir={self.store / 'conf'}",
            "--console-mode",
        ]

    def ping(self) -> None:
        import neo4j

        address, auth = f"bolt://{HOST}:{self.port}", ("neo4j", self.password)
        with (
            neo4j.GraphDatabase.driver(address, auth=auth, connection_acquisition_timeout=5) as driver,
            driver.session(database="neo4j") as session,
        ):
            session.run("RETURN 1").consume()

    def _java(self) -> list[str | Path]:
        opens = [
            f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")
        ]
        return [programs.java_home() / "bin/java", "-cp", programs.neo4j() / "*", *opens]


POSTGRES_SETTINGS = """\
listen_addresses = '{host}'
port = {port}
unix_socket_directories = ''
shared_buffers = 256MB
timezone = UTC
log_checkpoints = off
log_min_error_statement = panic  # statements hold users' text
"""


class Postgres(Server):
    name = "postgres"
    variable = "RUMORSCOPE_DATABASE_URL"
    url_pattern = "postgresql://rumorscope:{password}@{address}/rumorscope"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    def initialize(self, store: Path) -> None:
        folder = programs.postgres()
        options: dict[str, Any] = self.process_options() | {"cwd": store}
        self._hand_over(store)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        run(folder / "initdb", *self._data_flag(), "--username=postgres", "--auth=reject", *locale, **options)
        self._write(store / "pg_hba.conf", f"host all rumorscope {HOST}/32 scram-sha-256\n")
        statements = (
            f"CREATE ROLE rumorscope LOGIN CREATEDB PASSWORD '{self.password}'\n"
            "CREATE DATABASE rumorscope OWNER rumorscope\n"
        )
        single = ["--single", *self._data_flag(), "--exit_on_error=on", "postgres"]
        run(folder / "postgres", *single, stdin=statements, **options)

    def configure(self, port: int) -> list[str | Path]:
        self._write(self.store / "postgresql.conf", POSTGRES_SETTINGS.format(host=HOST, port=port))
        # After a crash its pid may be another program's. Shared memory still bars a second server.
        (self.store / "postmaster.pid").unlink(missing_ok=True)
        return [programs.postgres() / "postgres", *self._data_flag()]

    def ping(self) -> None:
        import psycopg

        psycopg.connect(self.url, connect_timeout=5).close()

    def process_options(self) -> dict[str, Any]:
        if os.geteuid() != 0:
            return super().process_options()
        nobody = pwd.getpwnam("nobody")  # Postgres refuses to run as root
        return super().process_options() | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _data_flag(self) -> list[str]:
        # The process enters its store before it gives up root. This name for the store then works
        # even though the folders above it stay closed.
        return ["-D", "/proc/self/cwd" if os.geteuid() == 0 else "."]

    def _hand_over(self, path: Path) -> None:
        options = self.process_options()
        os.chown(path, options.get("user", -1), options.get("group", -1), follow_symlinks=False)

    def _write(self, path: Path, text: str) -> None:
        write_private(path, text)
        self._hand_over(path)


VALKEY_SETTINGS = """\
bind {host}
port {port}
requirepass {password}
appendonly yes
save ""
"""


class Valkey(Server):
    name = "valkey"
    variable = "RUMORSCOPE_BROKER_URL"
    url_pattern = "redis://:{password}@{address}/0"

    def initialize(self, store: Path) -> None:
        """Valkey needs nothing but its settings."""

    def configure(self, port: int) -> list[str | Path]:
        settings = VALKEY_SETTINGS.format(host=HOST, port=port, password=self.password)
        write_private(self.store / "valkey.conf", settings)
        return [programs.valkey(), "valkey.conf"]

    def ping(self) -> None:
        import redis

        with redis.Redis.from_url(self.url, socket_timeout=5) as client:
            client.ping()

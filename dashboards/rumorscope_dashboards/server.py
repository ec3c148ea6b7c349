"""The production server: Waitress, with a thread for each request in one process."""

import gc
import logging
import signal
import socket
import webbrowser
from contextlib import closing, suppress
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

import polars as pl
from waitress.server import create_server

from rumorscope.cli.output import note, say
from rumorscope.errors import InputError
from rumorscope.services import Workspace
from rumorscope.services.admin import access
from rumorscope.services.ingest.watches import are_running
from rumorscope.services.jobs import runs
from rumorscope.services.jobs.watching import Keeper
from rumorscope_dashboards import cascade_cache
from rumorscope_dashboards.access import LOOPBACK
from rumorscope_dashboards.app import create_app
from rumorscope_dashboards.desk import Desk

PORT, THREADS, CONNECTIONS = 8050, 48, 500
PATIENCE_SECONDS = 2.0
# Or everyone would have the proxy's address, and one person's failed sign-ins would lock the team out.
BEHIND_A_PROXY: dict[str, Any] = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for"}}


def serve(workspace: Workspace, host: str, port: int | None, browser: bool) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    pl.Config.set_engine_affinity("in-memory")  # the streaming one is slow to start on a few rows
    workspace.graph.patience = PATIENCE_SECONDS
    with (
        _listen(host, port) as listener,
        closing(runs.Runner(workspace)) as runner,
        closing(Keeper(workspace)),
    ):
        workspace.mirror_elsewhere = lambda: runner.wake("mirror" if are_running(workspace) else "refresh")
        desk = Desk(workspace, runner, host)
        server = create_server(
            create_app(desk).server,
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            max_request_body_size=desk.largest_upload + 1,
            ident="Rumorscope",
            **BEHIND_A_PROXY if urlsplit(desk.public_origin).hostname not in (None, *LOOPBACK) else {},
        )
        runner.wake()
        Thread(target=_warm_up, args=[workspace], daemon=True).start()
        _announce(desk, listener.getsockname()[1], browser)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen there: {error.strerror}. Choose another --host or --port.") from None


def _announce(desk: Desk, port: int, browser: bool) -> None:
    host = (
        "localhost" if desk.host in ("0.0.0.0", "::") else f"[{desk.host}]" if ":" in desk.host else desk.host
    )
    link = desk.public_origin or f"http://{host}:{port}"
    if access.has_admin(desk.workspace):
        note("Members sign in at this address. Ctrl-C stops the server.")
    else:
        note("Open this link, and keep it secret: it gives full access. Ctrl-C stops the server.")
        link += f"/sign-in?secret={desk.secret}"
    say(link)
    if browser:
        webbrowser.open(link)


def _warm_up(workspace: Workspace) -> None:
    """So that the first cascade to be opened does not wait for the models to load."""
    cascade_cache.warm_up(workspace)
    gc.freeze()  # or now and then a request waits while every object of every library is scanned

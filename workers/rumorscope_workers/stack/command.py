"""`rumorscope stack`. Every CLI call imports this module, so the rest loads late."""

import json
import logging
from typing import TYPE_CHECKING, Annotated

import typer

from rumorscope.errors import Unavailable

if TYPE_CHECKING:
    from rumorscope_workers.stack.control import Stack

app = typer.Typer(
    help="Run Neo4j, Postgres and Valkey on this machine, with no Docker.", no_args_is_help=True
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def up(as_json: AsJson = False) -> None:
    """Start the servers, fetching them the first time. Commands in this home then use them."""
    stack = _open()
    stack.up()
    if (stack.home / "rumorscope.sqlite").exists():
        typer.echo(
            "This home's embedded workspace is out of sight while the stack is up. "
            "To move it, run `backup` with the stack down and `restore` with it up.",
            err=True,
        )
    _report(stack, as_json)


@app.command()
def down(as_json: AsJson = False) -> None:
    """Stop the servers. Their data stays."""
    stack = _open()
    stack.down()
    _report(stack, as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show which servers are running, and on which ports."""
    _report(_open(), as_json)


def _open() -> Stack:
    from rumorscope.settings import current_settings

    try:
        from rumorscope_workers.stack.control import Stack
    except ModuleNotFoundError as error:
        raise Unavailable(
            f'The stack needs Linux or macOS, and the servers extra: pip install ".[servers]" ({error}).'
        ) from error

    progress = logging.getLogger(__package__)
    progress.handlers, progress.propagate = [logging.StreamHandler()], False
    progress.setLevel(logging.INFO)
    return Stack(current_settings().home)


def _report(stack: Stack, as_json: bool) -> None:
    servers = stack.status()
    if as_json:
        typer.echo(json.dumps(servers))
        return
    for name, server in servers.items():
        state = f"running on port {server['port']} (pid {server['pid']})" if server["running"] else "stopped"
        typer.echo(f"{name:<9}{state}")

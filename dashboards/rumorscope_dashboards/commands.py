"""`serve`, `members` and `tokens`. The CLI finds them through an entry point."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from rumorscope.cli.options import Json
from rumorscope.cli.output import opened_workspace, print_result, print_table, say

commands = typer.Typer()
members = typer.Typer(no_args_is_help=True, help="The team's accounts for the dashboard.")
tokens = typer.Typer(no_args_is_help=True, help="Tokens for the HTTP API.")
commands.add_typer(members, name="members")
commands.add_typer(tokens, name="tokens")

Name = Annotated[str, Argument(help="The member.")]
Role = Annotated[str, Option(help="viewer, reviewer or admin.")]


@commands.command()
def serve(
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8050, or else any free one.")] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="In a terminal, open the dashboard in a browser.")] = True,
) -> None:
    """Serve the dashboard and the HTTP API."""
    from rumorscope.services import open_workspace
    from rumorscope_dashboards import server

    with open_workspace() as workspace:
        server.serve(workspace, host, port, browser and sys.stdout.isatty())


@members.command("list")
def list_members(as_json: Json = False) -> None:
    """List the members and their roles."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        print_result(access.list_members(workspace), as_json, print_table)


@members.command("add")
def add_member(name: Name, role: Role = "viewer") -> None:
    """Add a member. It asks for their password, or reads it from standard input."""
    from rumorscope.errors import InputError
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        if any(one["name"] == name.casefold() for one in access.list_members(workspace)):
            raise InputError(f"{name} is a member already. `rumorscope members change` changes one.")
        access.set_member(workspace, name, role, _password())
    say(f"Added {name} as {role}.")


@members.command("change")
def change_member(
    name: Name,
    role: Annotated[str | None, Option(help="viewer, reviewer or admin.")] = None,
    password: Annotated[bool, Option("--password", help="Ask for a new password.")] = False,
) -> None:
    """Change a member's role or password."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        access.set_member(workspace, access.known(workspace, name), role, _password() if password else None)
    say(f"Changed {name}.")


@members.command("remove")
def remove_member(name: Name) -> None:
    """Remove a member, with their sessions and tokens. Their reviews stay."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        access.remove_member(workspace, name)
    say(f"Removed {name}.")


@tokens.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        print_result(access.list_tokens(workspace), as_json, print_table)


@tokens.command("add")
def add_token(
    name: Name, label: Annotated[str | None, Option(help="What it is for.")] = None, as_json: Json = False
) -> None:
    """Print a new token that acts as a member. It cannot be shown again."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        print_result(access.add_token(workspace, name, label), as_json, lambda made: say(made["token"]))


@tokens.command("revoke")
def revoke_token(number: Annotated[int, Argument(help="The token's id.")]) -> None:
    """Revoke a token at once."""
    from rumorscope.services.admin import access

    with opened_workspace() as workspace:
        access.revoke_token(workspace, number)
    say(f"Revoked token {number}.")


def _password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")

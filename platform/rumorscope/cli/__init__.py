"""The command line: thin commands over the services. Each imports what it needs when it runs."""

import sys
from importlib.metadata import entry_points, version
from io import TextIOWrapper
from typing import Annotated

import typer

from rumorscope.cli import (
    alerts,
    analysis,
    data,
    detectors,
    investigating,
    jobs,
    operations,
    patterns,
    querying,
    ranking,
    research,
    results,
    reviewing,
    stories,
    watching,
)
from rumorscope.cli.output import complain
from rumorscope.errors import InputError, RumorscopeError
from rumorscope.garbage import collect_rarely

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for module in (
    analysis,
    data,
    watching,
    stories,
    ranking,
    results,
    reviewing,
    querying,
    investigating,
    detectors,
    research,
    patterns,
    jobs,
    alerts,
    operations,
):
    app.add_typer(module.commands)
for entry in entry_points(group="rumorscope.commands"):
    app.add_typer(entry.load())


@app.callback(invoke_without_command=True)
def _options(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Which cascades to check first, how sure we are, and why."""
    if show_version:
        print(version("rumorscope"))
        raise typer.Exit


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a post may be in any script, whatever the terminal's
    try:
        app()
    except RumorscopeError as error:
        complain(str(error))
        sys.exit(error.exit_code)
    except UnicodeEncodeError as error:
        complain(f"{error.object[:80]!a} is not valid Unicode")
        sys.exit(InputError.exit_code)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)

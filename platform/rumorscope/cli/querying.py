"""The `query` command: named investigations and Cypher over the graph."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import note, opened_workspace, print_result, print_table, say
from rumorscope.errors import InputError

commands = typer.Typer()


@commands.command()
def query(
    name: Annotated[str | None, Argument(help="The investigation. Leave it out to list them.")] = None,
    param: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="One of its parameters.")] = None,
    cypher: Annotated[
        str | None, Option(help="Read-only Cypher of your own; - reads standard input.")
    ] = None,
    save: Annotated[str | None, Option(metavar="NAME", help="Keep the --cypher under this name.")] = None,
    delete: Annotated[bool, Option("--delete", help="Delete the saved query.")] = False,
    source: Annotated[bool, Option("--source", help="Print the query for Neo4j's own tools.")] = False,
    limit: Annotated[int | None, Option(help="The most rows. Default: 1000.")] = None,
    timeout: Annotated[float | None, Option(help="The most seconds. Default: 10.")] = None,
    as_json: options.Json = False,
) -> None:
    """Run a named investigation, or read-only Cypher, over the graph."""
    from rumorscope.services.investigate import queries

    if (name and cypher is not None) or (save and cypher is None) or ((delete or source) and not name):
        raise InputError("Give NAME [--source | --delete], or --cypher TEXT [--save NAME]")
    given = options.pairs("--param", param)
    text = sys.stdin.read() if cypher == "-" else cypher
    with opened_workspace() as workspace:
        if name and delete:
            queries.delete_query(workspace, name)
            print_result({"deleted": name}, as_json, lambda _: say(f"Deleted {name}."))
            return
        text = queries.find_query(workspace, name)["cypher"] if name else text
        if text is None:
            print_result(queries.named_queries(workspace), as_json, _describe_queries)
        elif save:
            print_result(
                queries.save_query(workspace, save, text), as_json, lambda saved: _describe_queries([saved])
            )
        elif source:
            print_result(
                {"cypher": queries.for_neo4j_tools(workspace, text, given)}, as_json, _describe_source
            )
        else:
            answer = queries.run_cypher(workspace, text, given, limit, timeout)
            print_result(answer.rows, as_json, print_table)
            if answer.truncated:
                note(f"Only the first {len(answer.rows):,} rows are given. --limit gives more.")


def _describe_queries(queries: list[dict[str, Any]]) -> None:
    for named in queries:
        parameters = (
            f"{parameter['name']}={parameter['type'].upper()}"
            if parameter["default"] is None
            else f"[{parameter['name']}={parameter['default']}]"
            for parameter in named["parameters"]
        )
        say(" ".join([named["name"], *parameters, *["(saved)"] * named["saved"]]))
        say(f"    {named['description']}")


def _describe_source(source: dict[str, str]) -> None:
    for line in source["cypher"].splitlines():
        say(line)

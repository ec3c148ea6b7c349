"""The alerts that were raised."""

from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.lists import print_list
from rumorscope.cli.output import opened_workspace, print_result, say

commands = typer.Typer()


@commands.command()
def alerts(
    limit: options.Limit = None,
    test: Annotated[bool, typer.Option("--test", help="Send a test to each destination instead.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the scheduler's alerts, the newest first."""
    from rumorscope.services.pipeline.alerts import list_alerts, send_test

    with opened_workspace() as workspace:
        if test:
            print_result(results := send_test(workspace), as_json, _describe_test)
            raise typer.Exit(any(result["error"] for result in results))
        print_result(list_alerts(workspace, limit or (None if as_json else 20)), as_json, _describe)


def _describe_test(results: list[dict[str, Any]]) -> None:
    for result in results:
        say(result["error"] or f"{result['destination']} took the test.")


def _describe(alerts: list[dict[str, Any]]) -> None:
    if not alerts:
        say("None. `rumorscope scheduler` raises them.")
        return
    rows = [
        {name: alert[name] for name in ("id", "created_at", "kind", "story", "dataset", "news_id", "text")}
        for alert in alerts
    ]
    print_list(rows, [[reason["summary"] for reason in alert["reasons"]] for alert in alerts])

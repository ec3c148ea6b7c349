"""The alerts that were raised."""

from typing import Any

import typer

from rumorscope.cli import options
from rumorscope.cli.lists import print_list
from rumorscope.cli.output import opened_workspace, print_result, say

commands = typer.Typer()


@commands.command()
def alerts(limit: options.Limit = None, as_json: options.Json = False) -> None:
    """List the scheduler's alerts, the newest first."""
    from rumorscope.services.pipeline.alerts import list_alerts

    with opened_workspace() as workspace:
        print_result(list_alerts(workspace, limit or (None if as_json else 20)), as_json, _describe)


def _describe(alerts: list[dict[str, Any]]) -> None:
    if not alerts:
        say("None. `rumorscope scheduler` raises them.")
        return
    rows = [
        {name: alert[name] for name in ("id", "created_at", "kind", "dataset", "news_id", "text")}
        for alert in alerts
    ]
    print_list(rows, [[reason["summary"] for reason in alert["reasons"]] for alert in alerts])

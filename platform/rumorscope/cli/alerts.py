"""The alerts that were raised."""

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table

commands = typer.Typer()


@commands.command()
def alerts(limit: options.Limit = None, as_json: options.Json = False) -> None:
    """List the scheduler's alerts, the newest first."""
    from rumorscope.services.pipeline.alerts import list_alerts

    with opened_workspace() as workspace:
        print_result(list_alerts(workspace, limit or (None if as_json else 20)), as_json, print_table)

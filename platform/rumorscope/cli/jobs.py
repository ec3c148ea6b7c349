"""The job queue."""

from typing import Annotated, Any

import typer
from typer import Option

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say

commands = typer.Typer()


@commands.command()
def jobs(
    retry: Annotated[
        bool, Option("--retry", help="Let the next run try the set-aside cascades again.")
    ] = False,
    limit: Annotated[int, Option(min=1, max=10**9, help="The most jobs.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Show the newest jobs, and the cascades that were set aside."""
    from rumorscope.services.jobs import list_jobs, retry_set_aside

    def describe(result: dict[str, Any]) -> None:
        print_table(result["jobs"], ["id", "step", "state", "done", "total", "created_at", "error"])
        if result["set_aside"]:
            say()
            say("Set aside, until they change or you pass --retry:")
            print_table(result["set_aside"], ["dataset", "news_id", "step", "reason"])

    with opened_workspace() as workspace:
        if retry:
            retry_set_aside(workspace)
        print_result(list_jobs(workspace, limit), as_json, describe)

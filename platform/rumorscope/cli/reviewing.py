"""Decisions, on the same cases as the dashboard."""

import getpass
from typing import Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say
from rumorscope.errors import InputError

commands = typer.Typer()


@commands.command()
def review(
    news_id: Annotated[str | None, Argument(help="The cascade. Leave it out to list every decision.")] = None,
    decision: Annotated[str | None, Option(help="Your decision: a label's word, or `unclear`.")] = None,
    note: Annotated[str | None, Option(help="Why.")] = None,
    reviewer: Annotated[str | None, Option(help="Default: your login name.")] = None,
    seen: Annotated[
        int | None, Option(metavar="VERSION", help="The version that you read, to overrule someone else.")
    ] = None,
    dataset: options.AnyDataset = None,
    as_json: options.Json = False,
) -> None:
    """Record a decision on a cascade, and show its history."""
    from rumorscope.services.review import cases
    from rumorscope.services.review.verdicts import dataset_of

    if (decision, note, reviewer, seen) != (None,) * 4 and None in (news_id, decision):
        raise InputError("A review needs a cascade's id and a --decision")
    with opened_workspace() as workspace:
        if news_id is None:
            print_result(cases.review_history(workspace, dataset=dataset), as_json, print_table)
            return
        dataset = dataset_of(workspace, news_id, dataset)
        if decision is not None:
            cases.decide(workspace, dataset, news_id, reviewer or getpass.getuser(), seen, decision, note)
        print_result(cases.case_of(workspace, dataset, news_id), as_json, _describe)


def _describe(case: dict[str, Any]) -> None:
    assignee = case["assignee"] or "nobody"
    say(f"Version {case['version']}: {case['decision'] or 'undecided'}, assigned to {assignee}.")
    rows = (event | {"what": event["text"]} for event in case["history"])
    print_table(rows, ["created_at", "member", "kind", "what", "note"])

"""Decisions, on the same cases as the dashboard."""

import getpass
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import note, opened_workspace, print_result, print_table, say
from rumorscope.errors import InputError, Unavailable
from rumorscope.phrases import TEXT_CHANGED

if TYPE_CHECKING:
    from rumorscope.services import Workspace

commands = typer.Typer()


@commands.command()
def review(
    news_id: Annotated[str | None, Argument(help="The cascade. Leave it out to list every decision.")] = None,
    decision: Annotated[
        str | None,
        Option(help="One of false, true, mixed, unverified, not-checkable and unclear, or a label."),
    ] = None,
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
        if decision is not None:
            _learn(workspace)


def _learn(workspace: "Workspace") -> None:
    """Re-rank after a decision. If that fails, the decision stands and the next `score` catches up."""
    from rumorscope.services.pipeline.ranking import rerank

    sys.stdout.flush()
    try:
        rerank(workspace)
    except Unavailable as error:
        note(f"The decision is recorded, but the ranking has not learnt from it yet. {error}")


def _describe(case: dict[str, Any]) -> None:
    assignee = case["assignee"] or "nobody"
    say(f"Version {case['version']}: {case['decision'] or 'undecided'}, assigned to {assignee}.")
    if case["text_changed"]:
        say(TEXT_CHANGED)
    rows = (event | {"what": event["text"]} for event in case["history"])
    print_table(rows, ["created_at", "member", "kind", "what", "note"])

"""The `review` command, which decides the same cases as the dashboard."""

import getpass
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import note, opened_workspace, print_result, print_table, say
from rumorscope.cli.stories import describe_story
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
    story: Annotated[
        int | None, Option(metavar="ID", help="Decide this story, with the posts that assert it.")
    ] = None,
    leave_out: Annotated[
        list[str] | None, Option(metavar="ID", help="A post of the story to leave undecided.")
    ] = None,
    dataset: options.AnyDataset = None,
    as_json: options.Json = False,
) -> None:
    """Record a decision on a cascade or a story, and show its history."""
    from rumorscope.services.claims.stories import review as story_review
    from rumorscope.services.review import cases
    from rumorscope.services.review.verdicts import dataset_of

    subjects = sum(subject is not None for subject in (news_id, story))
    is_deciding = (decision, note, reviewer, seen, leave_out) != (None,) * 5
    if subjects > 1 or (is_deciding and (not subjects or decision is None)):
        raise InputError("A review needs a cascade's id or a --story, and a --decision")
    if leave_out and story is None:
        raise InputError("--leave-out needs a --story")
    member = reviewer or getpass.getuser()
    with opened_workspace() as workspace:
        if story is not None:
            if decision is not None:
                posts = _posts_to_decide(workspace, story, leave_out or [], dataset)
                story_review.decide(workspace, story, member, seen, decision, posts, note)
            print_result(story_review.case_of(workspace, story), as_json, _describe_story)
        elif news_id is not None:
            dataset = dataset_of(workspace, news_id, dataset)
            if decision is not None:
                cases.decide(workspace, dataset, news_id, member, seen, decision, note)
            print_result(cases.case_of(workspace, dataset, news_id), as_json, _describe)
        else:
            print_result(cases.review_history(workspace, dataset=dataset), as_json, print_table)
        if decision is not None:
            _learn(workspace)


def _posts_to_decide(
    workspace: Workspace, story: int, left_out: list[str], dataset: str | None
) -> set[tuple[str, str]]:
    """Return the asserting posts that `stories ID` last listed to this user, or all if it never has."""
    from rumorscope.services.claims.stories.contents import posts_named
    from rumorscope.services.claims.stories.review import posts_seen

    names = {row["name"] for row in workspace.datasets(dataset)}
    seen = {post for post in posts_seen(workspace, story, getpass.getuser()) if post[0] in names}
    return seen - posts_named(workspace, story, left_out)


def _describe_story(case: dict[str, Any]) -> None:
    describe_story(case)
    say()
    say(f"Version {case['version']}. Decisions, with the number of posts that each covered:")
    print_table(case["history"])
    if case["decision"] and case["undecided"]:
        say(f"`rumorscope stories {case['id']}` lists the posts that only inherit the decision.")


def _learn(workspace: Workspace) -> None:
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

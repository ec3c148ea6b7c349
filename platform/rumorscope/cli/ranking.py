"""The ranked list."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from rumorscope.cli import options
from rumorscope.cli.lists import print_list
from rumorscope.cli.output import opened_workspace, print_json, say
from rumorscope.phrases import counted, decision_text, risk_text

if TYPE_CHECKING:
    from rumorscope.services.review.ranked import Ranked

SHOWN = 20

commands = typer.Typer()


@commands.command()
def verdicts(
    dataset: options.AnyDataset = None,
    flag: options.Flag = None,
    since: options.Since = None,
    search: Annotated[
        str | None, Option(metavar="WORDS", help="Only this id or address, or posts with these words.")
    ] = None,
    only_open: Annotated[bool, Option("--open", help="Only those that nobody has decided.")] = False,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List the cascades in the order in which to check them, with the reasons."""
    from rumorscope.services.review.ranked import Filters, count, ranked_cascades

    filters = Filters.model_validate(options.filters(dataset, flag, since, search, only_open))
    with opened_workspace() as workspace:
        if as_json:
            print_json(ranked_cascades(workspace, filters, limit))
        elif shown := ranked_cascades(workspace, filters, limit or SHOWN):
            describe_ranking(shown, count(workspace, filters))
        elif count(workspace, Filters()):
            say("No cascade matches.")
        else:
            say("Nothing is ranked yet. `rumorscope analyze PATH` loads and ranks posts.")


def describe_ranking(shown: Sequence[Ranked], total: int) -> None:
    """Print each cascade over its reasons, and then what to bear in mind about these."""
    from rumorscope.services.models.starters import cautions
    from rumorscope.services.review.verdicts import OUT_OF_FOLD, TRAINED_ON

    rows = [
        {
            "priority": f"{row['priority']:.2f}",
            "flag": row["flag"] or "-",
            "risk": None if row["risk"] is None else risk_text(row["risk"]),
            "verdict": row["verdict"],
            "label": row["label"],
            "decision": decision_text(row),
            "dataset": row["dataset"] if any(other["dataset"] != row["dataset"] for other in shown) else None,
            "id": row["id"],
            "text": row["text"] or "(no text)",
        }
        for row in shown
    ]
    print_list(rows, [[reason["summary"] for reason in row["reasons"]] for row in shown])
    say(
        f"{len(shown):,} of {counted(total, 'cascade')}. `rumorscope show ID` opens one"
        + ("; --limit lists more." if total > len(shown) else ".")
    )
    say("A priority says what to check first, not what is false.")
    remarks = {
        "synthetic, not real posts": [row["synthetic"] for row in shown],
        "judged out-of-fold, by a model trained without that cascade": [
            row["basis"] == OUT_OF_FOLD for row in shown
        ],
        "with no prediction, as the model trained on them": [row["basis"] == TRAINED_ON for row in shown],
        "out of date: run `rumorscope score`": [row["stale"] for row in shown],
    }
    for remark, applies in remarks.items():
        if any(applies):
            say(f"{'All' if all(applies) else f'{sum(applies):,}'} of these: {remark}.")
    for caution in cautions({row["model"] for row in shown}):
        say(caution)

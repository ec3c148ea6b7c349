"""Looking at what was found."""

from functools import partial
from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_json, print_result, print_table, say
from rumorscope.defaults import UNFAMILIAR
from rumorscope.phrases import risk_text, span_text

SHOWN, QUOTED = 20, 80

commands = typer.Typer()


@commands.command()
def verdicts(
    dataset: options.AnyDataset = None, limit: options.Limit = None, as_json: options.Json = False
) -> None:
    """List the cascades, the riskiest first."""
    from rumorscope.services.review.verdicts import ranked_verdicts

    with opened_workspace() as workspace:
        names = [dataset] if dataset else []
        ranked = ranked_verdicts(workspace, *names, limit=limit if as_json else limit or SHOWN, evidence=True)
        rest = [] if as_json else ranked_verdicts(workspace, *names)[len(ranked) :]
    if as_json:
        print_json(ranked)
    else:
        describe_verdicts(ranked + rest, limit)


@commands.command()
def show(
    news_id: options.NewsId,
    dataset: options.AnyDataset = None,
    within: options.Within = None,
    limit: Annotated[int, typer.Option(min=0, help="The most interactions to list. JSON has all.")] = SHOWN,
    as_json: options.Json = False,
) -> None:
    """Show one cascade: its verdict, its stages and its interactions."""
    from rumorscope.services.investigate.detail import show

    with opened_workspace() as workspace:
        cascade = show(workspace, news_id, dataset, options.age(within))
    print_result(cascade, as_json, partial(_describe_cascade, limit=limit))


def describe_verdicts(ranked: list[dict[str, Any]], limit: int | None) -> None:
    from rumorscope.services.models.starters import cautions
    from rumorscope.services.review.verdicts import OUT_OF_FOLD, TRAINED_ON

    if not ranked:
        say("No verdicts yet. `rumorscope analyze PATH` or `rumorscope score` makes them.")
        return
    shown = ranked[: limit or SHOWN]
    several = ["dataset"] if len({row["dataset"] for row in ranked}) > 1 else []
    labelled = ["label"] if any(row["label"] for row in shown) else []
    columns = ["risk", "verdict", *labelled, *several, "id", "text"]
    print_table((dict.fromkeys(columns) | line for row in shown for line in _verdict_lines(row)), columns)
    say(f"{len(shown):,} of {len(ranked):,} verdicts. `rumorscope show ID` opens one; --limit lists more.")
    remarks = {
        "are of synthetic cascades, made by the simulator": [row["synthetic"] for row in ranked],
        "are out-of-fold: each is from a model trained without that cascade": [
            row["basis"] == OUT_OF_FOLD for row in ranked
        ],
        "are no predictions, as the model trained on those cascades": [
            row["basis"] == TRAINED_ON for row in ranked
        ],
        "are out of date: run `rumorscope score`": [row["stale"] for row in ranked],
    }
    for remark, applies in remarks.items():
        if any(applies):
            say(f"{sum(applies):,} {remark}.")
    for caution in cautions({row["model"] for row in ranked}):
        say(caution)


def _verdict_lines(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The post and, under it, why: the reason for giving no label, or else the strongest evidence."""
    from rumorscope.services.review.verdicts import fit_to_show

    row = fit_to_show(row)
    signals = [f"{one['signal']} {one['effect']:+.1f}" for one in row["evidence"] if one["kind"] == "signal"]
    words = [f"“{one['word']}” {one['effect']:+.1f}" for one in row["evidence"] if one["kind"] == "word"]
    why = row["reason"] or (signals and f"Evidence: {', '.join(signals[:3] + words[:2])}")
    return [
        row | ({"risk": "-"} if row["risk"] is None else {}),
        *[{"text": f"  {why}"}] * bool(why),
    ]


def describe_set_aside(result: dict[str, Any]) -> None:
    if result["set_aside"]:
        say(f"{result['set_aside']:,} kept failing and were set aside. `rumorscope jobs` says why.")


def describe_same_claim(same: dict[str, list[dict[str, Any]]], limit: int = SHOWN) -> None:
    for part, heading, columns in (
        ("reviews", "Reviews of a similar claim:", ["created_at", "news_id", "decision", "reviewer", "note"]),
        ("fact_checks", "Fact-checks of a similar claim:", ["rating", "publisher", "url", "claim"]),
        ("posts", "Similar posts:", ["time", "dataset", "id", "similarity", "text"]),
    ):
        if same[part]:
            say(heading)
            print_table(same[part][:limit], columns)
            say()


def _describe_verdict(verdict: dict[str, Any] | None, life: list[dict[str, Any]]) -> None:
    from rumorscope.services.models.starters import cautions
    from rumorscope.services.review.verdicts import TRAINED_ON

    if not verdict or verdict["basis"] == TRAINED_ON:
        say(f"No prediction: {verdict['model']} trained on this cascade." if verdict else "No verdict yet.")
        return
    risk = "" if verdict["verdict"] == UNFAMILIAR else f", at risk {verdict['risk']:.3f}"
    say(f"Verdict: {verdict['verdict']}{risk} ({verdict['model']}, {verdict['basis']}).")
    if verdict["reason"]:
        say(verdict["reason"])
    for one in verdict["evidence"]:
        if one.get("effect", 1):
            say(f"  {one['summary']} {one.get('id', '')} {(one.get('text') or '')[:QUOTED]}".rstrip())
    if len(life) > 1:
        say(
            "Risk by age: "
            + ", ".join(f"{risk_text(one['risk'])} at {span_text(one['age'])}" for one in life)
        )
    for caution in cautions({verdict["model"]}):
        say(caution)


def _describe_cascade(cascade: dict[str, Any], limit: int) -> None:
    posted = f", posted {cascade['time']:%Y-%m-%d %H:%M} UTC" if cascade["time"] else ""
    say(
        f"{cascade['id']} in {cascade['dataset']}{posted}"
        + (f", labelled {cascade['label']}" if cascade["label"] else "")
    )
    if cascade["placeholder"]:
        say("The root post has not been loaded: it is known only from its replies.")
    for text in filter(None, (cascade["title"], cascade["text"])):
        say(text)
    say()
    _describe_verdict(cascade["verdict"], cascade["risk_over_time"])
    say()
    describe_same_claim(cascade["same_claim"], limit=5)
    print_table([cascade["shape"]], ["size", "depth", "breadth", "virality", "time_to_peak", "peak_hour"])
    say()
    stages = cascade["stages"] | {"overall": cascade["overall"]}
    print_table({"stage": stage} | statistics for stage, statistics in stages.items())
    if cascade["emotion_change"] is not None:
        say(f"Emotion change: {cascade['emotion_change']:+.3f}. Revivals: {cascade['revivals']}.")
    if interactions := cascade["interactions"][:limit]:
        say()
        print_table(interactions, ["time", "stage", "stance", "valence", "text"])
        say(f"{len(interactions):,} of {len(cascade['interactions']):,} interactions.")

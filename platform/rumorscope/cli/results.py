"""One cascade in full."""

from functools import partial
from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say
from rumorscope.phrases import TEXT_CHANGED, decision_text, post_details, risk_text, span_text

SHOWN, QUOTED = 20, 80

commands = typer.Typer()


@commands.command()
def show(
    news_id: options.NewsId,
    dataset: options.AnyDataset = None,
    within: options.Within = None,
    limit: Annotated[int, typer.Option(min=0, help="The most interactions to list. JSON has all.")] = SHOWN,
    details: Annotated[
        bool, typer.Option("--details", help="Add the signals, and a detector's evidence.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show one cascade: why to check it, its stages and its interactions."""
    from rumorscope.services.investigate.detail import show

    with opened_workspace() as workspace:
        cascade = show(workspace, news_id, dataset, options.age(within))
    print_result(cascade, as_json, partial(_describe_cascade, limit=limit, details=details))


def describe_set_aside(result: dict[str, Any]) -> None:
    if result["set_aside"]:
        say(f"{result['set_aside']:,} kept failing and were set aside. `rumorscope jobs` says why.")
    for warning in result.get("warnings", ()):
        say(warning)


def describe_same_claim(same: dict[str, list[dict[str, Any]]], limit: int = SHOWN) -> None:
    for part, heading, columns in (
        (
            "reviews",
            "Reviews of a similar claim, and this post's stance to it:",
            ["stance", "news_id", "decision", "created_at", "reviewer", "note"],
        ),
        (
            "fact_checks",
            "Fact-checks of a similar claim, and this post's stance to it:",
            ["stance", "rating", "publisher", "url", "claim"],
        ),
        ("posts", "Similar posts:", ["time", "dataset", "id", "similarity", "text"]),
    ):
        if same[part]:
            say(heading)
            print_table(same[part][:limit], columns)
            say()


def _describe_ranking(cascade: dict[str, Any], details: bool) -> None:
    if not cascade["reasons"]:
        say("It is not ranked yet. `rumorscope score` ranks it.")
        return
    decided = f" The desk decided: {decision}." if (decision := decision_text(cascade)) else ""
    say(f"Priority {cascade['priority']:.2f}, {cascade['flag'] or 'no flag'}.{decided}")
    for reason in cascade["reasons"]:
        say(f"  {reason['summary']}")
    if cascade["story"]:
        say(f"`rumorscope stories {cascade['story']}` opens its story.")
    if details:
        known = {name: value for name, value in cascade["signals"].items() if value is not None}
        say(f"Signals, from 0 to 1: {', '.join(f'{name} {value:.2f}' for name, value in known.items())}")
    if cascade["stale"]:
        say("It has changed since it was ranked: run `rumorscope score`.")


def _describe_verdict(cascade: dict[str, Any], details: bool) -> None:
    from rumorscope.services.review.verdicts import TRAINED_ON

    verdict, life = cascade["verdict"], cascade["risk_over_time"]
    if verdict["basis"] == TRAINED_ON:
        say(f"No prediction: {verdict['model']} trained on this cascade.")
        return
    risk = "" if verdict["risk"] is None else f", at risk {verdict['risk']:.3f}"
    say(f"Verdict: {verdict['verdict']}{risk} ({verdict['model']}, {verdict['basis']}).")
    if verdict["reason"]:
        say(verdict["reason"])
    for item in verdict["evidence"] if details else ():
        if item.get("effect", 1):
            say(f"  {item['summary']} {item.get('id', '')} {(item.get('text') or '')[:QUOTED]}".rstrip())
    if len(life) > 1:
        say(
            "Risk by age: "
            + ", ".join(f"{risk_text(point['risk'])} at {span_text(point['age'])}" for point in life)
        )
    if verdict["evidence"] and not details:
        say("--details shows what moved the risk.")
    for caution in cascade["cautions"]:
        say(caution)


def _describe_cascade(cascade: dict[str, Any], limit: int, details: bool) -> None:
    posted = f", posted {cascade['time']:%Y-%m-%d %H:%M} UTC" if cascade["time"] else ""
    say(
        f"{cascade['id']} in {cascade['dataset']}{posted}"
        + (f", labelled {cascade['label']}" if cascade["label"] else "")
    )
    if cascade["placeholder"]:
        say("The root post has not been loaded: it is known only from its replies.")
    for text in filter(None, (cascade["title"], cascade["text"])):
        say(text)
    for line in post_details(cascade):
        say(line)
    if cascade["text_changed"]:
        say(TEXT_CHANGED)
    say()
    _describe_ranking(cascade, details)
    if cascade["verdict"]:
        say()
        _describe_verdict(cascade, details)
    say()
    describe_same_claim(cascade["same_claim"], limit=5)
    print_table([cascade["shape"]], ["size", "depth", "breadth", "virality", "time_to_peak", "peak_hour"])
    say()
    stages = cascade["stages"] | {"overall": cascade["overall"]}
    print_table({"stage": stage} | statistics for stage, statistics in stages.items())
    if cascade["emotion_change"] is not None:
        say(f"Emotion change: {cascade['emotion_change']:+.3f}. Revivals: {cascade['revivals']}.")
    if interactions := sorted(cascade["interactions"], key=lambda row: row["stance"] == "repost")[:limit]:
        say()
        print_table(interactions, ["time", "stage", "stance", "valence", "text"])
        say(
            f"{len(interactions):,} of {len(cascade['interactions']):,} interactions, those with words first."
        )

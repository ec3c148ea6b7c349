"""The cascade page: a detector's verdict in plain words, and what it rests on."""

from typing import Any

from dash import html

from rumorscope.defaults import TOO_EARLY, UNCERTAIN, UNFAMILIAR
from rumorscope.phrases import risk_text
from rumorscope.services.review import verdicts
from rumorscope_dashboards import cascade_cache, parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import cascade as figures
from rumorscope_dashboards.pages.opened import cascade_in, corpus_in, page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

HEADLINES = {
    UNCERTAIN: "Uncertain",
    TOO_EARLY: "Too early to tell",
    UNFAMILIAR: "Unlike what the model knows",
    verdicts.TRAINED_ON: "No prediction",
}
BASES = {
    verdicts.PREDICTION: "{model} never saw this cascade in training.",
    verdicts.OUT_OF_FOLD: "This cascade has a label, so a copy of {model} trained without it gave the score.",
    verdicts.TRAINED_ON: "{model} trained on this cascade, so its score would predict nothing.",
}
MOST_QUOTED = 3


def card(verdict: Row) -> Any:
    """Build the verdict's card, or None if no detector has judged the cascade."""
    if not verdict["model"]:
        return None
    headline = HEADLINES.get(verdict["verdict"], f"The detector says “{verdict['verdict']}”")
    if verdict["risk"] is not None:
        headline += f" · risk\N{NO-BREAK SPACE}{risk_text(verdict['risk'])}"
    signals, words, replies, stages = (
        _of_kind(verdict, kind) for kind in ("signal", "word", "reply", "stage")
    )
    cited = []
    if words:
        tags = [parts.tag(f"{word['word']} {word['effect']:+.2f}", _tone(word)) for word in words]
        cited += [html.H3("Words that mattered"), html.Div(tags, className="tags")]
    if replies:
        cited += [html.H3("Responses that mattered"), quoted(60)]
    chart = signals and html.Div([html.H3("What moved the risk"), parts.plot(figures.evidence(signals))])
    details = [
        parts.columns(*filter(None, [chart, cited and html.Div(cited)]), kind="thirds"),
        *(parts.faint(stage["summary"]) for stage in stages),
    ]
    return parts.card(
        None,
        html.Div(headline, className=f"verdict {parts.tone_of(verdict)}"),
        verdict["reason"] and html.P(verdict["reason"]),
        parts.faint(BASES[verdict["basis"]].format(model=verdict["model"])),
        *parts.caution_lines([verdict["model"]]),
        html.Details([html.Summary("Details"), *details]) if verdict["evidence"] else None,
    )


def detectors(cascade: Row) -> Any:
    """Build the cards of risk over time and of each detector's score, or None if no model applies."""
    if not (cascade["model"] or cascade_cache.other_models(desk.workspace, cascade)):
        return None
    return parts.columns(
        parts.card("Risk over time", risk(260), about="Each point uses only what was known then."),
        parts.card("Each detector's score", scores()),
    )


@page.panel()
def quoted(view: View) -> Any:
    texts = dict(corpus_in(view).interactions.select("id", "text").rows())
    return [
        html.Div(
            [
                parts.tag(f"{reply['effect']:+.2f}", _tone(reply)),
                " ",
                parts.cut(texts.get(reply["id"]), 120),
            ],
            className="item text",
        )
        for reply in _of_kind(cascade_in(view), "reply")[:MOST_QUOTED]
    ]


@page.panel()
def risk(view: View) -> Any:
    if history := cascade_cache.risk_history(desk.workspace, cascade_in(view)):
        return parts.plot(figures.risk_over_time(history))
    return parts.empty("There is no risk to show", "It needs a prediction for this cascade.")


@page.panel()
def scores(view: View) -> Any:
    if not (found := cascade_cache.detector_scores(desk.workspace, cascade_in(view))):
        return parts.empty("No model has scored this cascade")
    rows = [
        {
            "Model": verdict["model"],
            "Risk": parts.risk_meter(verdict),
            "Verdict": parts.verdict_tag(verdict),
            "Basis": verdict["basis"],
        }
        for verdict in found
    ]
    hint = len(found) == 1 and "Other detectors appear here once they are trained, under Models."
    return [parts.table(rows), parts.faint(hint), *parts.caution_lines(verdict["model"] for verdict in found)]


def _of_kind(verdict: Row, kind: str) -> list[dict[str, Any]]:
    return [item for item in verdict["evidence"] if item["kind"] == kind and item.get("effect", 1)]


def _tone(evidence: Row) -> str:
    return "warm" if evidence["effect"] > 0 else "cool"

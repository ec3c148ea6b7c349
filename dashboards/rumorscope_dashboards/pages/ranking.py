"""The cascade page: why to check it."""

from typing import Any

from dash import html

from rumorscope.decisions import UNCLEAR, meaning_of
from rumorscope_dashboards import parts
from rumorscope_dashboards.pages.opened import cascade_in, page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

HEADLINES = {
    "correction": "Corrects a claim found false",
    "repeat": "Repeats a claim found false",
    "disputed": "Its replies dispute it",
    "claim": "Makes a checkable claim",
    "chatter": "Looks like chatter",
    None: "No flag",
}
SIGNALS = {
    "claim": "checkable claim",
    "dispute": "disputed",
    "spread": "spreading",
    "coordination": "coordinated",
    "desk": "like your false cases",
    "wording": "wording",
}


@page.panel(follows_actions=True)
def standing(view: View) -> Any:
    return _content(cascade_in(view))


def card(cascade: Row) -> Any:
    return parts.card(None, standing(meanwhile=_content(cascade)))


def _content(cascade: Row) -> list[Any]:
    """The desk's decision, if there is one, and then the ranking."""
    is_decided = meaning_of(cascade["decision"] or UNCLEAR) != UNCLEAR
    decision = [html.Div(f"Decided: {cascade['decision']}", className="headline cool")] * is_decided
    if not cascade["reasons"]:
        return [*decision, parts.empty("Not ranked yet", "The next scheduled run ranks it.")]
    headline = f"{HEADLINES[cascade['flag']]} · priority\N{NO-BREAK SPACE}{cascade['priority']:.2f}"
    strengths = {
        SIGNALS[name]: f"{value:.2f}" for name, value in cascade["signals"].items() if value is not None
    }
    stale = " The cascade has changed since it was ranked." * cascade["stale"]
    size, tone = "verdict" if is_decided else "headline", parts.FLAG_TONES.get(cascade["flag"], "plain")
    return [
        *decision,
        html.Div(headline, className=f"{size} {tone}"),
        html.Ul(
            [html.Li(parts.reason(reason), className="text") for reason in cascade["reasons"]],
            className="reasons",
        ),
        parts.faint(f"This says what to check first, not what is false.{stale}"),
        html.Details(
            [html.Summary("Details"), parts.figures(strengths), parts.faint("Each signal is from 0 to 1.")]
        ),
    ]

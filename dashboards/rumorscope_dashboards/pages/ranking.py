"""The cascade page: why to check it."""

from typing import Any

from dash import html

from rumorscope import decisions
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
    in_story = cascade["story"] and parts.link(
        f"story {cascade['story']}", parts.story_address(cascade["story"])
    )
    if inherited := cascade["inherited_decision"]:
        belonging = ["Inherited from ", in_story, f": {inherited}. Nobody has confirmed that for this post."]
    else:
        belonging = in_story and ["It belongs to ", in_story, "."]
    if not cascade["reasons"]:
        return [*_decision(cascade), parts.empty("Not ranked yet", "The next scheduled run ranks it.")]
    strengths = {
        SIGNALS[name]: f"{value:.2f}" for name, value in cascade["signals"].items() if value is not None
    }
    return [
        *explained(cascade, " The cascade has changed since it was ranked." * cascade["stale"]),
        belonging and html.P(belonging),
        html.Details(
            [html.Summary("Details"), parts.figures(strengths), parts.faint("Each signal is from 0 to 1.")]
        ),
    ]


def explained(ranked: Row, remark: str = "") -> list[Any]:
    """A cascade's or a story's decision, if it has one, and then its flag and reasons."""
    decision = _decision(ranked)
    headline = f"{HEADLINES[ranked['flag']]} · priority\N{NO-BREAK SPACE}{ranked['priority']:.2f}"
    size, tone = "verdict" if decision else "headline", parts.FLAG_TONES.get(ranked["flag"], "plain")
    reasons = [html.Li(parts.reason(reason), className="text") for reason in ranked["reasons"]]
    return [
        *decision,
        html.Div(headline, className=f"{size} {tone}"),
        html.Ul(reasons, className="reasons"),
        parts.faint(f"This says what to check first, not what is false.{remark}"),
    ]


def _decision(ranked: Row) -> list[Any]:
    decision = decisions.standing(ranked["decision"])
    return [html.Div(f"Decided: {decision}", className="headline cool")] if decision else []

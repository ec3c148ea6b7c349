"""The cascade page: why to check it."""

from typing import Any

from dash import html

from rumorscope_dashboards import parts
from rumorscope_dashboards.parts import Row

HEADLINES = {
    "correction": "Corrects a claim found false",
    "repeat": "Repeats a claim found false",
    "disputed": "Its replies dispute it",
    "claim": "Makes a checkable claim",
    "chatter": "Looks like chatter",
    None: "Cannot be read",
}
SIGNALS = {
    "claim": "checkable claim",
    "dispute": "disputed",
    "spread": "spreading",
    "coordination": "coordinated",
    "desk": "like your false cases",
    "wording": "wording",
}


def card(cascade: Row) -> Any:
    if not cascade["reasons"]:
        return parts.card("Priority", parts.empty("Not ranked yet", "The next scheduled run ranks it."))
    headline = f"{HEADLINES[cascade['flag']]} · priority\N{NO-BREAK SPACE}{cascade['priority']:.2f}"
    strengths = {
        SIGNALS[name]: f"{value:.2f}" for name, value in cascade["signals"].items() if value is not None
    }
    stale = " The cascade has changed since it was ranked." * cascade["stale"]
    return parts.card(
        None,
        html.Div(headline, className=f"headline {parts.FLAG_TONES.get(cascade['flag'], 'plain')}"),
        html.Ul(
            [html.Li(parts.reason(reason), className="text") for reason in cascade["reasons"]],
            className="reasons",
        ),
        parts.faint(f"This says what to check first, not what is false.{stale}"),
        html.Details(
            [html.Summary("Details"), parts.figures(strengths), parts.faint("Each signal is from 0 to 1.")]
        ),
    )

"""One look for both colour schemes: clear backgrounds, and text that the style sheet colours."""

from collections.abc import Iterable, Sequence
from html import escape
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go

from rumorscope.evaluation import figures

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = figures.COLOURS[:6]
AZURE = "#1e90dc"  # a thin line in BLUE is lost on a dark ground
GREY, LINE, CLEAR = "#9aa0a6", "rgba(128,128,128,0.2)", "rgba(0,0,0,0)"
PALETTES = {
    "emotion": {
        "anger": VERMILION,
        "disgust": GREEN,
        "fear": PURPLE,
        "sadness": BLUE,
        "surprise": SKY,
        "joy": ORANGE,
        "neutral": GREY,
    },
    "stance": {"deny": VERMILION, "query": ORANGE, "support": BLUE, "comment": SKY, "repost": GREY},
}
FONTS = "Inter, system-ui, 'Segoe UI', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
AXIS = {"gridcolor": LINE, "linecolor": LINE, "zerolinecolor": LINE, "automargin": True, "fixedrange": True}
TITLE = {"standoff": 8, "font": {"size": 12}}
AXIS |= {"title": TITLE}
LAYOUT = {
    "template": {},
    "paper_bgcolor": CLEAR,
    "plot_bgcolor": CLEAR,
    "colorway": [*figures.COLOURS[:6], GREY, "#8c6d31", "#7b4fc9", "#b5b800"],
    "font": {"family": FONTS, "size": 12},
    "margin": {"t": 8, "r": 12, "b": 8, "l": 8},
    "legend": {
        "orientation": "h",
        "x": 0,
        "y": 1.02,
        "yanchor": "bottom",
        "traceorder": "normal",
        "itemsizing": "constant",
    },
    "hoverlabel": {"align": "left", "bgcolor": "#25262b", "font": {"color": "#fff"}},
    "xaxis": AXIS,
    "yaxis": AXIS,
}
HIDDEN = {"visible": False, "fixedrange": False}
SHARE = {"tickformat": ".0%"}


def figure(traces: Iterable[dict[str, Any]], height: int = 260, **layout: Any) -> go.Figure:
    axes = {name: AXIS | layout.pop(name, {}) for name in ("xaxis", "yaxis")}
    return go.Figure(
        {"data": list(traces), "layout": LAYOUT | axes | layout | {"height": height}}, _validate=False
    )


def restyled(made: go.Figure) -> go.Figure:
    """Give a figure from the evaluation reports the dashboard's look."""
    made.update_yaxes(autorangeoptions={"clipmin": -0.03, "clipmax": 1.03}, selector=figures.SHARE)
    return made.update_layout(template=None).update_layout(LAYOUT, height=min(made.layout.height, 300))


def titled(text: str, **axis: Any) -> dict[str, Any]:
    return {"title": TITLE | {"text": text}, **axis}


def edges(links: Sequence[tuple[Sequence[float], Sequence[float]]], opacity: float) -> dict[str, Any]:
    """Draw all links as one trace: two ends and a gap for each."""
    xs, ys = ([end for start, stop in links for end in (start[axis], stop[axis], None)] for axis in (0, 1))
    line = {"color": f"rgba(128,128,128,{opacity})", "width": 0.8}
    return {"x": xs, "y": ys, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def inert(text: str | None, longest: int = 160) -> str:
    """Shorten, wrap and escape users' text for a Plotly label."""
    text = text or ""
    lines = wrap(text[:longest] + "…" * (len(text) > longest), 60 if text.isascii() else 36)
    return "<br>".join(escape(line, quote=False) for line in lines)

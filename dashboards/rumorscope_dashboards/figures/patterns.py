"""Emotions by label, and a model's mistakes."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from rumorscope.affect import EMOTIONS
from rumorscope_dashboards.figures.style import SHARE, figure, inert, titled

Findings = Sequence[dict[str, Any]]

SHADES = [[0, "rgba(86,180,233,0.06)"], [1, "rgba(30,144,220,0.8)"]]


def frequencies(findings: Findings, labels: Sequence[str]) -> go.Figure:
    findings = sorted(findings, key=lambda one: one["emotions"])
    bars = [
        {"type": "bar", "name": inert(label), "x": [one["emotions"][0] for one in findings]}
        | {"y": [one["share"][label] for one in findings], "hovertemplate": "%{y:.1%}<extra></extra>"}
        for label in labels
    ]
    return figure(bars, showlegend=True, yaxis=titled("share of clauses", **SHARE))


def transitions(findings: Findings, label: str) -> go.Figure:
    """Each row is what follows one emotion, so it sums to 1."""
    counts = {tuple(one["emotions"]): one["count"][label] for one in findings}
    rows = [[counts.get((first, then), 0) for then in EMOTIONS] for first in EMOTIONS]
    return _matrix(rows, EMOTIONS, "this clause", "the next clause", "%{z:.0%}")


def confusion(metrics: dict[str, Any]) -> go.Figure:
    return _matrix(metrics["confusion"], metrics["classes"], "label", "predicted", "%{text:,}")


def _matrix(counts: list[list[int]], names: Sequence[str], rows: str, columns: str, shown: str) -> go.Figure:
    names = [inert(name) for name in names]
    shares = [[count / (sum(row) or 1) for count in row] for row in counts]
    cells = {"type": "heatmap", "x": names, "y": names, "z": shares, "text": counts, "texttemplate": shown}
    look = {"colorscale": SHADES, "zmin": 0, "zmax": 1, "showscale": False, "xgap": 2, "ygap": 2}
    hover = {"hovertemplate": "%{y} → %{x}: %{text:,}<extra></extra>", "textfont": {"size": 12}}
    axis: dict[str, Any] = {"type": "category", "showgrid": False}
    x_axis, y_axis = titled(columns, **axis), titled(rows, autorange="reversed", **axis)
    return figure([cells | look | hover], 300, xaxis=x_axis, yaxis=y_axis)

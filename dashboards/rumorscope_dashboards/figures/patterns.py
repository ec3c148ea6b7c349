"""Emotions by label, and a model's mistakes."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from rumorscope.affect import EMOTIONS
from rumorscope_dashboards.figures.style import SHARE, figure, inert, titled

Findings = Sequence[dict[str, Any]]

SHADES = [[0, "rgba(86,180,233,0.06)"], [1, "rgba(30,144,220,0.8)"]]


def frequencies(findings: Findings, labels: Sequence[str]) -> go.Figure:
    findings = sorted(findings, key=lambda finding: finding["emotions"])
    bars = [
        {"type": "bar", "name": inert(label), "x": [finding["emotions"][0] for finding in findings]}
        | {"y": [finding["share"][label] for finding in findings], "hovertemplate": "%{y:.1%}<extra></extra>"}
        for label in labels
    ]
    return figure(bars, showlegend=True, yaxis=titled("share of clauses", **SHARE))


def transitions(findings: Findings, label: str) -> go.Figure:
    """Plot one label's steps from a clause's emotion to the next, as a heat map of their shares."""
    found = {tuple(finding["emotions"]): finding for finding in findings}
    counts, shares = (
        [
            [found[first, then][part][label] if (first, then) in found else 0 for then in EMOTIONS]
            for first in EMOTIONS
        ]
        for part in ("count", "share")
    )
    cells = [
        [f"{share:.1%}<br>({count:,})" if count else "" for share, count in zip(*row, strict=True)]
        for row in zip(shares, counts, strict=True)
    ]
    return _matrix(shares, cells, EMOTIONS, "this clause", "the next clause").update_layout(height=340)


def confusion(metrics: dict[str, Any]) -> go.Figure:
    counts = metrics["confusion"]
    shares = [[count / (sum(row) or 1) for count in row] for row in counts]
    return _matrix(
        shares, [[f"{count:,}" for count in row] for row in counts], metrics["classes"], "label", "predicted"
    )


def _matrix(
    shades: list[list[float]], texts: list[list[str]], names: Sequence[str], rows: str, columns: str
) -> go.Figure:
    names = [inert(name) for name in names]
    cells = {"type": "heatmap", "x": names, "y": names, "z": shades, "text": texts, "texttemplate": "%{text}"}
    look = {"colorscale": SHADES, "zmin": 0, "showscale": False, "xgap": 2, "ygap": 2}
    hover = {"hovertemplate": "%{y} → %{x}: %{text}<extra></extra>", "textfont": {"size": 11}}
    axis: dict[str, Any] = {"type": "category", "showgrid": False}
    x_axis, y_axis = titled(columns, **axis), titled(rows, autorange="reversed", **axis)
    return figure([cells | look | hover], 300, xaxis=x_axis, yaxis=y_axis)

"""Plots of a report's results. Plotly reads tags in text, so whatever a user wrote is escaped."""

from html import escape
from typing import Any

import plotly.graph_objects as go

from rumorscope.evaluation.conditions import AGES

Results = list[dict[str, Any]]

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#555555"]
SHARE = {"tickformat": ".1~%"}


def scores(results: Results) -> go.Figure:
    """Plot Macro-F1, with the spread over seeds."""
    figure = _figure(
        xaxis=SHARE | {"title": "macro-F1"},
        yaxis={"range": [len(results) - 0.5, -0.5], "showgrid": True},
        height=120 + 26 * len(results),
    )
    for detector, own_results in _by_detector(results).items():
        figure.add_scatter(
            name=escape(detector),
            mode="markers",
            marker_size=10,
            x=[result["macro_f1"] for result in own_results],
            y=[escape(f"{detector}: {result['condition']}") for result in own_results],
            error_x={"array": [result["spread"].get("macro_f1") for result in own_results]},
            showlegend=False,
        )
    return figure


def early_detection(results: Results) -> go.Figure:
    minutes = {name: age.total_seconds() / 60 for name, age in AGES.items()}
    ages = {"title": "age", "type": "log", "tickvals": list(minutes.values()), "ticktext": list(minutes)}
    figure = _figure(xaxis=ages, yaxis=SHARE | {"title": "macro-F1"})
    for detector, own_results in _by_detector(
        [result for result in results if result["experiment"] == "early"]
    ).items():
        figure.add_scatter(
            name=escape(detector),
            x=[minutes[result["condition"]] for result in own_results],
            y=[result["macro_f1"] for result in own_results],
            showlegend=True,
        )
    return figure


def calibration(results: Results) -> go.Figure:
    figure = _figure(
        xaxis=SHARE | {"title": "risk given"}, yaxis=SHARE | {"title": "share that was suspicious"}
    )
    figure.add_shape(
        type="line", x0=0, y0=0, x1=1, y1=1, line={"color": "#999", "dash": "dot", "width": 2}, opacity=1
    )
    for result in results:
        bins = result["calibration"]
        figure.add_scatter(
            name=escape(result["detector"]),
            x=[point["risk"] for point in bins],
            y=[point["suspicious"] for point in bins],
            text=[f"{point['cascades']:,} cascades" for point in bins],
            showlegend=True,
        )
    return figure


def leaks(audit: dict[str, Any]) -> go.Figure:
    probes = audit["probes"]
    figure = _figure(
        xaxis=SHARE | {"title": "macro-F1, with chance dotted", "range": [0, 1]},
        yaxis={"autorange": "reversed"},
        height=280,
    )
    figure.add_bar(
        orientation="h",
        x=[probe["macro_f1"] for probe in probes],
        y=[escape(probe["probe"] + (f": {probe['word']}" if probe["word"] else "")) for probe in probes],
        marker_color=[COLOURS[3 if probe["flagged"] else 0] for probe in probes],
    )
    return figure.add_vline(audit["chance"], line_dash="dot", line_color="#8a8f98", line_width=2, opacity=1)


def _by_detector(results: Results) -> dict[str, Results]:
    return {
        name: [result for result in results if result["detector"] == name]
        for name in dict.fromkeys(result["detector"] for result in results)
    }


def _figure(**layout: Any) -> go.Figure:
    shared = {"template": "simple_white", "colorway": COLOURS, "height": 380, "margin": {"t": 20, "b": 50}}
    return go.Figure(layout=shared | layout)

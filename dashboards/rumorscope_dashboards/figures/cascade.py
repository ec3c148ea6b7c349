"""One cascade's life, mood and risk."""

from collections.abc import Sequence
from math import log10
from typing import Any

import plotly.graph_objects as go
import polars as pl

from rumorscope.detectors.fusion.signals import TITLES
from rumorscope.features.extractors import BARE_REPOST
from rumorscope.features.lifecycle import STAGES
from rumorscope_dashboards.figures.style import (
    AZURE,
    BLUE,
    GREY,
    ORANGE,
    PALETTES,
    SHARE,
    SKY,
    VERMILION,
    figure,
    titled,
)

MOST_POINTS, MOST_SIGNALS = 500, 7
DAY = 86_400
AGES = {1: "1s", 10: "10s", 60: "1m", 600: "10m", 3600: "1h", 21_600: "6h", DAY: "1d", 7 * DAY: "1w"}
AGES |= {30 * DAY: "30d", 365 * DAY: "1y"}
AGE_AXIS = titled("time since the post", type="log", tickvals=list(AGES), ticktext=list(AGES.values()))
STAGE_COLOURS = dict(zip(STAGES, (SKY, ORANGE, GREY), strict=True))


def evidence(signals: Sequence[dict[str, Any]]) -> go.Figure:
    signals = signals[:MOST_SIGNALS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [signal["effect"] for signal in signals],
        "y": [signal["signal"].replace("-", " ") for signal in signals],
        "customdata": [TITLES[signal["signal"]] for signal in signals],
        "marker": {"color": [VERMILION if signal["effect"] > 0 else BLUE for signal in signals]},
        "hovertemplate": "%{customdata}: %{x:+.2f}<extra></extra>",
    }
    axis = titled("← lowered · raised → (log odds)")
    return figure(
        [bars], 60 + 24 * len(signals), xaxis=axis, yaxis={"autorange": "reversed", "ticksuffix": " "}
    )


def stage_shades(rows: pl.DataFrame, top: float) -> list[dict[str, Any]]:
    """Shade each stage from the end of the one before."""
    ends = dict(rows.group_by("stage").agg(pl.col("age").max()).rows())
    start, shades = rows["age"][0], []
    for stage in (stage for stage in STAGES if stage in ends):
        corners = {"x": [start, start, ends[stage], ends[stage]], "y": [0, top, top, 0]}
        shade = {"fill": "toself", "fillcolor": STAGE_COLOURS[stage], "opacity": 0.22, "hoverinfo": "skip"}
        shades.append({"name": stage, "mode": "none"} | corners | shade)
        start = ends[stage]
    return shades


def speed(interactions: pl.DataFrame) -> go.Figure:
    every = interactions.select("stage", "speed", age=pl.col("age").clip(1))
    rows = every.gather_every(-(-every.height // MOST_POINTS))
    shades = stage_shades(every, rows.select(pl.col("speed").max() * 1.05).item())
    line = {
        "x": rows["age"].to_list(),
        "y": rows["speed"].to_list(),
        "mode": "lines" if rows.height > 20 else "lines+markers",
        "line": {"color": AZURE},
        "showlegend": False,
        "hovertemplate": "%{y:,.1f} an hour<extra></extra>",
    }
    return figure([*shades, line], xaxis=AGE_AXIS, yaxis=titled("responses an hour", rangemode="tozero"))


def emotions_by_stage(interactions: pl.DataFrame) -> go.Figure:
    """Plot the mean emotions in each stage. Bare reposts have no words, and are left out."""
    palette, stage = PALETTES["emotion"], pl.col("stage").fill_null("all")
    shares = (
        interactions.filter(pl.col("stance") != BARE_REPOST)
        .group_by(stage, maintain_order=True)
        .agg(pl.col(list(palette)).mean(), pl.len())
    )
    names = [f"{name} ({count:,}) " for name, count in shares.select("stage", "len").rows()]
    bars = [
        {"type": "bar", "orientation": "h", "name": emotion, "x": shares[emotion].to_list(), "y": names}
        | {"marker": {"color": colour}, "hovertemplate": f"{emotion}: %{{x:.0%}}<extra></extra>"}
        for emotion, colour in palette.items()
    ]
    return figure(bars, barmode="stack", xaxis=SHARE | {"range": [0, 1]}, yaxis={"autorange": "reversed"})


def risk_over_time(history: Sequence[dict[str, Any]]) -> go.Figure:
    """Plot risk against age. The score of the post alone stands at the left edge."""
    ages = [max(point["age"], 10) for point in history]
    line = {
        "x": ages,
        "y": [point["risk"] for point in history],
        "customdata": [point["interactions"] for point in history],
        "mode": "lines+markers",
        "line": {"color": VERMILION},
        "hovertemplate": "%{y:.0%} after %{customdata:,} responses<extra></extra>",
    }
    ticks = AGES | {10: "post"}
    axis = AGE_AXIS | {"ticktext": list(ticks.values()), "range": [0.8, log10(max(60, *ages)) + 0.2]}
    return figure([line], xaxis=axis, yaxis=titled("risk", range=[-0.04, 1.04], **SHARE))


def emotion_gap(shares: pl.DataFrame) -> go.Figure:
    bars = [
        {"type": "bar", "name": name, "x": shares["emotion"].to_list(), "y": shares[name].to_list()}
        | {"marker": {"color": colour}, "hovertemplate": f"{name}: %{{y:.0%}}<extra></extra>"}
        for name, colour in (("publisher", BLUE), ("crowd", ORANGE))
    ]
    return figure(bars, 200, yaxis=SHARE)

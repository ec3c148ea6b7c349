"""The propagation tree: the post in the middle, and each response a ring further out than its parent."""

from collections import Counter
from math import cos, sin, tau
from typing import Any

import plotly.graph_objects as go
import polars as pl

from rumorscope.phrases import span_text
from rumorscope_dashboards.figures.style import HIDDEN, PALETTES, edges, figure, inert

MOST_DRAWN, STEPS = 1000, 100

Point = tuple[float, float]


def thinned(interactions: pl.DataFrame, most: int = MOST_DRAWN) -> pl.DataFrame:
    """Keep the `most` responses with the highest reach, breaking ties by hash.

    A parent's reach exceeds its child's, so the tree stays connected.
    """
    if interactions.height <= most:
        return interactions
    return interactions.filter(pl.struct(-pl.col("reach"), pl.col("id").hash(0)).rank("ordinal") <= most)


def positions(root: str, interactions: pl.DataFrame) -> dict[str, Point]:
    """Lay the tree out radially. Each branch gets a wedge as wide as its share of the leaves."""
    rows = interactions.sort("depth", maintain_order=True).select("id", "parent_id", "depth").rows()
    leaves: Counter[str] = Counter()
    for node, parent, _ in reversed(rows):
        leaves[node] = leaves[node] or 1
        leaves[parent] += leaves[node]
    free, places = {root: 0.0}, {root: (0.0, 0.0)}
    for number, (node, parent, depth) in enumerate(rows):
        free[node], free[parent] = free[parent], free[parent] + leaves[node]
        angle = tau * (free[node] + leaves[node] / 2) / leaves[root]
        stagger = 0.07 * (number % 5) * (leaves[node] == 1 and leaves[root] > 100)  # or they would overlap
        radius = depth**0.7 - stagger
        places[node] = round(radius * cos(angle), 3), round(radius * sin(angle), 3)
    return places


def tree(root: str, text: str | None, interactions: pl.DataFrame, by: str) -> go.Figure:
    """Plot the propagation tree, coloured `by` emotion or stance.

    For the replay, each trace has its points' ages in `meta`, and the layout has each step's moment.
    """
    drawn = thinned(interactions)
    places, ages = positions(root, drawn), interactions["age"]
    links = [(places[parent], places[node]) for node, parent in drawn.select("id", "parent_id").rows()]
    traces = [edges(links, 0.35) | {"meta": drawn["age"].to_list()}]
    for name, colour in reversed(PALETTES[by].items()):
        if (responses := drawn.filter(pl.col(by) == name)).height:
            traces.append(
                _responses(responses, places, 9 if drawn.height < 100 else 6, colour) | {"name": name}
            )
    star = {"size": 18, "symbol": "star", "color": "#F0E442", "line": {"color": "#555", "width": 1}}
    traces.append({"x": [0], "y": [0], "name": "post", "mode": "markers", "marker": star})
    traces[-1] |= {"text": [inert(text)], "hoverinfo": "text"}

    counts = [round(step * len(ages) / STEPS) for step in range(STEPS + 1)]
    moments = [
        [ages[count - 1], f"{count:,} of {len(ages):,} after {span_text(ages[count - 1])}"]
        if count
        else [-1, "The post alone"]
        for count in counts
    ]
    xs, ys = zip(*places.values(), strict=True)
    x_axis, y_axis = (HIDDEN | {"range": [min(along) - 0.2, max(along) + 0.2]} for along in (xs, ys))
    return figure(traces, 480, xaxis=x_axis, yaxis=y_axis, meta=moments, uirevision=root, hovermode="closest")


def _responses(rows: pl.DataFrame, places: dict[str, Point], size: int, colour: str) -> dict[str, Any]:
    xs, ys = zip(*(places[node] for node in rows["id"]), strict=True)
    sizes = (size + 2.5 * rows["reach"].log1p()).round(1).to_list()
    return {
        "x": xs,
        "y": ys,
        "meta": rows["age"].to_list(),
        "text": [
            f"<b>{stance}, {emotion}</b> after {span_text(age)}<br>{inert(text, 100)}"
            for stance, emotion, age, text in rows.select("stance", "emotion", "age", "text").rows()
        ],
        "hoverinfo": "text",
        "mode": "markers",
        "marker": {"color": colour, "size": sizes, "opacity": 0.9, "line": {"width": 0}},
    }

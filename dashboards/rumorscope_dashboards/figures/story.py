"""One story's spread."""

from html import escape

import plotly.graph_objects as go
import polars as pl

from rumorscope_dashboards.figures.cascade import AGE_AXIS, MOST_POINTS, stage_shades
from rumorscope_dashboards.figures.style import AZURE, GREEN, PURPLE, VERMILION, figure, titled

COLOURS = (AZURE, VERMILION, GREEN, PURPLE, "#8c6d31", "#7b4fc9")


def timeline(events: pl.DataFrame) -> go.Figure:
    """Plot each platform's running total of posts and responses, over the whole story's stages."""
    events = events.with_columns(pl.col("age").clip(60), total=pl.int_range(1, pl.len() + 1).over("platform"))
    traces = stage_shades(events, events.select(pl.col("total").max() * 1.05).item())
    for place, ((platform,), rows) in enumerate(events.group_by("platform", maintain_order=True)):
        colour, name = COLOURS[place % len(COLOURS)], escape(str(platform))
        line = pl.concat([_thinned(rows), rows.tail(1)])
        posts = _thinned(rows.filter("is_post"))
        shared = {"legendgroup": name, "hovertemplate": "%{y:,} by %{customdata} UTC<extra></extra>"}
        traces.append(
            _points(line) | shared | {"name": name, "mode": "lines", "line": {"color": colour, "shape": "hv"}}
        )
        traces.append(
            _points(posts) | shared | {"mode": "markers", "marker": {"color": colour}, "showlegend": False}
        )
    axis = AGE_AXIS | {"title": titled("time since the first post")["title"]}
    return figure(traces, xaxis=axis, yaxis=titled("posts and responses", rangemode="tozero"))


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.gather_every(rows.height // MOST_POINTS + 1)


def _points(rows: pl.DataFrame) -> dict[str, list[object]]:
    return rows.select(x="age", y="total", customdata=pl.col("time").dt.strftime("%Y-%m-%d %H:%M")).to_dict(
        as_series=False
    )

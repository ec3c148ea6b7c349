"""The cascade page: how it spread, and what people said."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, dcc, html

from rumorscope.features.extractors import BARE_REPOST
from rumorscope.phrases import span_text
from rumorscope.services.investigate import accounts
from rumorscope_dashboards import cascade_cache, parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import cascade as figures
from rumorscope_dashboards.figures import tree as trees
from rumorscope_dashboards.figures.style import HIDDEN, PALETTES, figure
from rumorscope_dashboards.pages.opened import corpus_in, page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, whole

REPLIES_A_PAGE, LONGEST_REPLY, TICK_MILLISECONDS = 10, 1000, 150
FIRST_SPREADERS = 20
STANCE_TONES = {"deny": "warm", "support": "cool"}
NO_RESPONSES = "No responses yet"

page.rewinds("replies", "stance")
page.in_browser(
    "replay",
    Output("tree", "figure"),
    Output("moment", "children"),
    Input(page.id("step"), "value"),
    Input("whole-tree", "data"),
)
page.in_browser(
    "play",
    Output(page.id("step"), "value"),
    Output("ticks", "disabled"),
    Output("play", "children"),
    Input("play", "n_clicks"),
    Input("ticks", "n_intervals"),
    State(page.id("step"), "value"),
    State("ticks", "disabled"),
    State(page.id("step"), "max"),
    prevent_initial_call=True,
)


@page.panel()
def life(view: View) -> Any:
    responses = corpus_in(view).interactions
    speed = parts.plot(figures.speed(responses)) if responses.height > 1 else parts.empty("Too few responses")
    has_words = (responses["stance"] != BARE_REPOST).any()
    emotions = (
        parts.plot(figures.emotions_by_stage(responses))
        if has_words
        else parts.empty("No response has words")
    )
    return parts.columns(
        parts.card("Speed and stages", speed, about="How fast responses came."),
        parts.card("Emotions by stage", emotions, about="Among responses with words of their own."),
    )


def tree_card(view: View) -> Any:
    step = min(whole(view, "step", trees.STEPS), trees.STEPS)
    player = [
        dmc.Button("Replay", id="play", variant="light", w=90),
        dmc.Slider(
            id=page.id("step"),
            value=step,
            max=trees.STEPS,
            label=None,
            updatemode="drag",
            thumbLabel="Time",
            flex=1,
        ),
        dcc.Interval("ticks", TICK_MILLISECONDS, disabled=True),
    ]
    colour = page.control(dmc.SegmentedControl, view, "colour", "emotion", data=list(PALETTES), size="xs")
    about = "Each ring is a step further from the post, and larger dots drew more responses. Drag to zoom."
    return parts.card("Propagation tree", tree(500), dmc.Group(player, mt="xs"), about=about, tools=colour)


@page.panel("colour")
def tree(view: View) -> Any:
    corpus = corpus_in(view)
    if not (total := corpus.interactions.height):
        return parts.empty(NO_RESPONSES)
    news, by = corpus.news.row(0, named=True), "stance" if view.get("colour") == "stance" else "emotion"
    drawing = trees.tree(news["id"], news["title"] or news["text"], corpus.interactions, by)
    thinned = (
        f"Thinned: {trees.MOST_DRAWN:,} of {total:,} responses are drawn, those that reached the most first."
    )
    return [
        dcc.Store("whole-tree", data=drawing),
        parts.plot(figure([], drawing.layout.height, xaxis=HIDDEN, yaxis=HIDDEN), id="tree"),
        parts.faint(html.Span(" ", id="moment"), total > trees.MOST_DRAWN and thinned),
    ]


def replies_card(view: View) -> Any:
    props = {"placeholder": "Any stance", "aria-label": "Stance", "clearable": True, "size": "xs", "w": 130}
    stance = page.control(dmc.Select, view, "stance", data=list(cascade_cache.STANCE_ORDER), **props)
    about = "Denials first. Stances and emotions are a model's reading."
    return parts.card("Responses", responses(400), page.pager(view, "replies"), about=about, tools=stance)


@page.panel("stance", "replies")
def responses(view: View) -> Any:
    corpus = corpus_in(view)
    rows = cascade_cache.replies(corpus, view.get("stance"))
    shown = rows.slice(page.offset(view, "replies", rows.height, REPLIES_A_PAGE), REPLIES_A_PAGE)
    names = accounts.names_of(desk.workspace, corpus.platform, shown["user_id"])
    return [_response(row, corpus.platform, names) for row in shown.to_dicts()] or parts.empty(
        "None takes this stance" if corpus.interactions.height else NO_RESPONSES
    )


@page.panel()
def first(view: View) -> Any:
    corpus = corpus_in(view)
    joined = corpus.interactions.drop_nulls("user_id").unique("user_id", keep="first", maintain_order=True)
    if (shown := joined.head(FIRST_SPREADERS)).is_empty():
        return parts.empty("No account has joined it yet")
    names = accounts.names_of(desk.workspace, corpus.platform, shown["user_id"])
    rows = [
        {
            "After": span_text(row["age"]),
            "Account": parts.account_link(corpus.platform, row["user_id"], names),
            "By": row["kind"],
            "Reached": row["reach"],
        }
        for row in shown.to_dicts()
    ]
    return html.Div(parts.table(rows), className="scroll")


def _response(row: Row, platform: str, names: dict[str, str]) -> Any:
    facts = parts.faint(
        parts.tag(row["stance"], STANCE_TONES.get(row["stance"], "plain")),
        row["user_id"] and parts.account_link(platform, row["user_id"], names),
        f"after {span_text(row['age'])}",
        row["emotion"],
        row["reach"] and f"reached {row['reach']:,}",
    )
    words = html.Div(parts.cut(row["text"], LONGEST_REPLY), className="text")
    return html.Div([words, facts], className="item")

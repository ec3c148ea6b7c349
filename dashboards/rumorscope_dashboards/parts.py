"""The pieces that pages share. Users' text only ever becomes a text node."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import dcc, html
from plotly.graph_objects import Figure

from rumorscope.defaults import TOO_EARLY, UNCERTAIN, UNFAMILIAR
from rumorscope.phrases import risk_text, shortened
from rumorscope.services.models.starters import cautions
from rumorscope.services.review.verdicts import TRAINED_ON

Row = Mapping[str, Any]

NO_LABEL = (None, UNCERTAIN, TOO_EARLY, UNFAMILIAR, TRAINED_ON)
FLAG_TONES = {"repeat": "warm", "disputed": "warm", "correction": "cool"}
NO_TEXT = "(no text)"


def address(path: str, /, **parameters: Any) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"{path}?{query}" if query else path


def cascade_address(dataset: str, news_id: str) -> str:
    return address("/cascade", dataset=dataset, id=news_id)


def story_address(story: int) -> str:
    return address("/story", id=story)


def account_address(platform: str, account: str) -> str:
    return address("/account", platform=platform, id=account)


def when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else "time unknown"


def cut(text: str | None, longest: int) -> str:
    return shortened(text, longest) if text else NO_TEXT


def icon(name: str) -> Any:
    return html.Span(className=f"icon icon-{name}")


def link(text: Any, href: str, **props: Any) -> Any:
    return dcc.Link(text, href=href, **props)


def faint(*content: Any) -> Any:
    """Strings and links, with dots between them."""
    return html.Div([piece for one in content if one for piece in (" · ", one)][1:], className="faint")


def tag(text: str, tone: str = "plain") -> Any:
    return html.Span(text, className=f"tag {tone}")


def heading(title: str, about: Any = None, *tools: Any) -> Any:
    words = html.Div([dmc.Title(title, order=1, size="h3"), faint(about)])
    if not tools:
        return words
    return dmc.Group(
        [words, dmc.Group(list(tools), gap="xs", align="end")], justify="space-between", align="end"
    )


def card(title: str | None, *content: Any, about: str | None = None, tools: Any = None) -> Any:
    top = html.Header([html.Div([html.H2(title), faint(about)]), tools]) if title else None
    return html.Section([top, *content], className="card")


def columns(*content: Any, kind: str = "halves") -> Any:
    return html.Div(list(content), className=f"columns {kind}")


def fields(*content: Any) -> Any:
    return html.Div(list(content), className="fields")


def form(button: str, content: Any) -> Any:
    """Enter in any of its fields presses the button with that id."""
    return html.Div(content, **{"data-submits": button})


def keys(**actions: str) -> Any:
    """A line of keyboard hints."""
    return faint(*(html.Span([html.Kbd(key), f" {action}"]) for key, action in actions.items()))


def account_link(platform: str, account: str, names: Mapping[str, str]) -> Any:
    return link(names.get(account, account), account_address(platform, account), title=account)


def figures(named: Mapping[str, Any]) -> Any:
    """Numbers, each over its name. A name such as "level(s) deep" follows its number."""
    tiles = [
        html.Div(
            [
                html.B(f"{value:,}" if isinstance(value, int) else value),
                faint(name.replace("(s)", "" if value == 1 else "s")),
            ]
        )
        for name, value in named.items()
        if value is not None
    ]
    return html.Div(tiles, className="figures")


def item(content: Any, *facts: Any) -> Any:
    return html.Div([content, faint(*facts)], className="item")


def empty(title: str, *hint: Any) -> Any:
    return html.Div([html.B(title), html.Div(list(hint), className="faint")], className="empty")


def waiting(text: str) -> Any:
    return html.Div([dmc.Loader(size="sm"), faint(text)], className="empty", role="status")


def problem(text: str) -> Any:
    return dmc.Alert(text, color="orange", className="text")


def caution_lines(models: Iterable[str | None]) -> list[Any]:
    return [html.P(line, className="caution") for line in cautions(set(models))]


def plot(figure: Figure, **props: Any) -> Any:
    config = {"displayModeBar": False, "responsive": True, "showTips": False}
    return dcc.Graph(figure=figure, config=config, style={"height": figure.layout.height}, **props)


def tone_of(verdict: Row) -> str:
    return "plain" if verdict["verdict"] in NO_LABEL else "warm" if verdict["risk"] >= 0.5 else "cool"


def flag_tag(cascade: Row) -> Any:
    return cascade["flag"] and tag(cascade["flag"], FLAG_TONES.get(cascade["flag"], "plain"))


def decision_tag(post: Row) -> Any:
    """The decision of a post or a story, or the one that a post inherits."""
    if inherited := post.get("inherited_decision"):
        return tag(f"{inherited} (inherited)", "inherited")
    return post["decision"] and tag(f"✓ {post['decision']}")


def priority_meter(cascade: Row) -> Any:
    tone, priority = FLAG_TONES.get(cascade["flag"], "plain"), cascade["priority"]
    return html.Div(f"{priority:.2f}", className=f"meter {tone}", style={"--share": f"{priority:.0%}"})


def outside_link(url: str | None, text: str) -> Any:
    is_web = re.match(r"https?://", url or "")
    return is_web and html.A(text, href=url, title=url, target="_blank", rel="noreferrer noopener")


def reason(stated: Row) -> list[Any]:
    """A reason's sentence. Its address, which comes last, becomes a link."""
    if link := outside_link(stated.get("url"), "Read the fact-check"):
        return [stated["summary"].removesuffix(stated["url"]), link]
    return [stated["summary"]]


def verdict_tag(verdict: Row) -> Any:
    return verdict["verdict"] and tag(verdict["verdict"], tone_of(verdict))


def risk_meter(verdict: Row) -> Any:
    if (risk := verdict["risk"]) is None:
        return html.Div("–", className="meter faint")
    return html.Div(risk_text(risk), className=f"meter {tone_of(verdict)}", style={"--share": f"{risk:.0%}"})


def table(rows: Sequence[Row]) -> Any:
    """For a few rows. A cell may hold a component."""
    body = [
        html.Tr([html.Td(f"{cell:,}" if type(cell) is int else cell) for cell in row.values()])
        for row in rows
    ]
    head = html.Thead(html.Tr([html.Th(name) for name in rows[0]]))
    return html.Div(html.Table([head, html.Tbody(body)]), className="table")


def downloads(label: str, choices: Mapping[str, tuple[str, str]], **scope: Any) -> Any:
    """Each choice is a kind of export and its format, with pseudonyms or with real names."""

    def links(**more: Any) -> list[Any]:
        return [
            html.A(
                text,
                href=address(f"/api/v1/exports/{kind}", format=format, **scope, **more),
                className="choice",
            )
            for text, (kind, format) in choices.items()
        ]

    about = "Reviewers' notes are kept as they were written, with any names in them."
    items = [
        dmc.MenuLabel("With accounts under pseudonyms"),
        *links(),
        dmc.MenuLabel("With real names"),
        *links(names="true"),
        html.Div(about, className="faint menu-note"),
    ]
    button = dmc.Button(label, variant="default", leftSection=icon("download"))
    return dmc.Menu([dmc.MenuTarget(button), dmc.MenuDropdown(items)], position="bottom-end", shadow="md")

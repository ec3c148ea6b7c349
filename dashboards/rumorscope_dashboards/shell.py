"""The frame round every page, and the choice of page by its address."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, dcc, html
from flask import g, has_request_context

from rumorscope.services.admin.access import VIEWER
from rumorscope_dashboards import parts
from rumorscope_dashboards.figures.style import FONTS
from rumorscope_dashboards.outcomes import Unfinished, drawn
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import (
    account,
    alerts,
    cascade,
    data,
    domain,
    explore,
    models,
    networks,
    patterns,
    queries,
    stories,
    story,
    triage,
    watches,
)
from rumorscope_dashboards.views import View, view_of

MENU = [
    one.page for one in (stories, triage, alerts, watches, explore, networks, queries, patterns, models, data)
]
PAGES = {page.path: page for page in (*MENU, story.page, cascade.page, account.page, domain.page)}
THEME = {"fontFamily": FONTS, "headings": {"fontFamily": FONTS}, "defaultRadius": "md", "primaryShade": 8}
CONTROLS = {"page": ALL, "parameter": ALL}

frame = Page("frame", "", "Not found")


def install(app: Dash) -> None:
    app.layout = layout
    for page in (frame, *PAGES.values()):
        for installer in page.installers:
            installer(app)


def layout() -> Any:
    links = [_link(page.title, page.name, href=page.path, id=f"to-{page.name}") for page in MENU]
    api = _link("HTTP API", "api", href="/api/swagger", target="_blank", mt="auto")
    shell = dmc.AppShell(
        [
            dmc.AppShellHeader(_header()),
            dmc.AppShellNavbar([*links, api], p="xs"),
            dmc.AppShellMain(html.Div(dmc.Skeleton(h=320), id="page")),
        ],
        id="shell",
        header={"height": 52},
        navbar={"width": 190, "breakpoint": "md", "collapsed": {"mobile": True}},
        padding="md",
    )
    stores = [dcc.Store(name) for name in ("address", "destination", "acted", "title")]
    notices = dmc.NotificationContainer(id="notices", position="bottom-right")
    return dmc.MantineProvider([*stores, notices, shell], theme=THEME, defaultColorScheme="auto")


def _link(label: str, icon: str, **props: Any) -> Any:
    return dmc.NavLink(label=label, leftSection=parts.icon(icon), **props)


def _header() -> Any:
    member = g.get("member") if has_request_context() else None
    brand = dmc.Anchor([html.Img(src="/assets/icon.svg", alt=""), "Rumorscope"], href="/", className="brand")
    toggle = dmc.ColorSchemeToggle(
        lightIcon=parts.icon("sun"),
        darkIcon=parts.icon("moon"),
        color="gray",
        **{"aria-label": "Light or dark"},
    )
    leave = html.Form(html.Button("Sign out", className="plain"), action="/sign-out", method="post")
    return dmc.Group(
        [
            dmc.Burger(id="burger", opened=False, size="sm", hiddenFrom="md", **{"aria-label": "Menu"}),
            brand,
            dmc.Text(member and f"{member.name} · {member.role}", size="sm", c="dimmed", visibleFrom="xs"),
            toggle,
            leave,
        ],
        h="100%",
        px="md",
        wrap="nowrap",
    )


def _route(address: dict[str, str]) -> tuple[Any, ...]:
    page = PAGES.get(address["path"], frame)
    content = drawn(page.draw, view_of(address))
    content = content.content if isinstance(content, Unfinished) else content
    fresh = html.Div(dmc.Stack(content), key=str(address.get("at")))  # so that no control keeps its state
    return fresh, page.title, False, *(page is one for one in MENU)


@frame.layout
def _not_found(view: View) -> Any:
    return parts.empty("There is no such page", parts.link("Go to the stories", "/"))


frame.callback(
    "page",
    VIEWER,
    _route,
    Output("page", "children"),
    Output("title", "data"),
    Output("burger", "opened"),
    *(Output(f"to-{page.name}", "active") for page in MENU),
    Input("address", "data"),
)
frame.in_browser("start", Output("address", "data"), Input("address", "id"))
frame.in_browser("entitle", Input("title", "data"))
frame.in_browser("leave", Input("destination", "data"), prevent_initial_call=True)
frame.in_browser("remember", Input(CONTROLS, "value"), prevent_initial_call=True)
frame.in_browser("menu", Output("shell", "navbar"), Input("burger", "opened"), State("shell", "navbar"))

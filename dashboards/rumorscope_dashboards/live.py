"""Panels that refresh by themselves. `assets/live.js` says when, and holds them still while one is in use."""

from collections.abc import Callable
from typing import Any

from dash import ClientsideFunction, Input, Output, State, dcc, html

from rumorscope.services.admin.access import VIEWER
from rumorscope_dashboards.outcomes import Unfinished, drawn
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.views import Draw, view_of


def panel(page: Page, *parameters: str) -> Callable[[Draw], Callable[..., Any]]:
    """Like `Page.panel`, for content that the arrival of posts changes."""

    def decorate(draw: Draw) -> Callable[..., Any]:
        plain, slot = page.panel(*parameters)(draw), f"{page.name}-{draw.__name__}"
        due, fresh = f"{slot}-due", f"{slot}-fresh"
        asked = [*(State(page.id(parameter), "value") for parameter in parameters), State("address", "data")]

        def redraw(_: int, *values: Any) -> dict[str, Any]:
            content = drawn(draw, view_of(address=values[-1]))
            content = content.content if isinstance(content, Unfinished) else content
            return {"slot": slot, "asked": values, "content": content}

        page.callback(
            fresh,
            VIEWER,
            redraw,
            Output(fresh, "data"),
            Input(due, "data"),
            *asked,
            prevent_initial_call=True,
        )
        page.installers.append(
            lambda app: app.clientside_callback(
                ClientsideFunction("live", "show"),
                Output(slot, "children", allow_duplicate=True),
                Input(fresh, "data"),
                State(slot, "children"),
                *asked,
                prevent_initial_call=True,
            )
        )
        return lambda height: html.Div(
            [plain(height), dcc.Store(due), dcc.Store(fresh)], id=f"{slot}-live", className="live"
        )

    return decorate

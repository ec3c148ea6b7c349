"""How a page is put together.

Its layout, panels and actions are plain functions of a view. Each panel loads by itself, so a slow or failed
one holds up no other.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, set_props
from flask import g

from rumorscope.services.admin.access import VIEWER
from rumorscope_dashboards.access import require
from rumorscope_dashboards.outcomes import Unfinished, drawn, notify, reporting_errors
from rumorscope_dashboards.views import Draw, View, view_of, whole

RETRY_MILLISECONDS = 1500


@dataclass
class Page:
    name: str
    path: str
    title: str
    draw: Draw = field(init=False)
    installers: list[Callable[[Dash], Any]] = field(default_factory=list)

    def layout(self, draw: Draw) -> Draw:
        self.draw = draw
        return draw

    def id(self, parameter: Any) -> dict[str, Any]:
        """For a control whose value is a parameter of the URL."""
        return {"page": self.name, "parameter": parameter}

    def control(self, kind: Any, view: View, parameter: str, default: Any = None, **props: Any) -> Any:
        """A value in the URL that is none of a list's choices is ignored, and the user is told."""
        value = view.get(parameter, default)
        choices = [one["value"] if isinstance(one, dict) else one for one in props.get("data", ())]
        if kind in (dmc.Select, dmc.SegmentedControl) and parameter in view and value not in choices:
            what = parameter.rpartition("-")[2]
            notify(f"The address asks for an unknown {what}, “{value[:60]}”. That is ignored.", "orange")
            value = default
        return kind(id=self.id(parameter), value=value, **props)

    def panel(
        self, *parameters: str, role: str = VIEWER, follows_actions: bool = False
    ) -> Callable[[Draw], Callable[..., Any]]:
        """Turns a function into the slot for its result, which follows the controls of the parameters."""

        def decorate(draw: Draw) -> Callable[..., Any]:
            slot = f"{self.name}-{draw.__name__}"

            def fill(tries: int | None, *values: Any) -> tuple[Any, int]:
                content = drawn(draw, view_of(address=values[-1]))
                is_unfinished = isinstance(content, Unfinished)
                return content.content if is_unfinished else content, (tries or 0) + is_unfinished

            self.callback(
                slot,
                role,
                fill,
                Output(slot, "children"),
                Output(f"{slot}-timer", "max_intervals"),
                Input(f"{slot}-timer", "n_intervals"),
                *(Input(self.id(parameter), "value") for parameter in parameters),
                *[Input("acted", "data")] * follows_actions,
                State("address", "data"),
            )
            return lambda height=160, meanwhile=None: html.Div(
                [
                    html.Div(meanwhile or dmc.Skeleton(h=height), id=slot, className="slot"),
                    dcc.Interval(f"{slot}-timer", RETRY_MILLISECONDS, n_intervals=0, max_intervals=0),
                ]
            )

        return decorate

    def action(self, role: str, *fields: str) -> Callable[[Callable[..., str]], Callable[..., Any]]:
        """Turns a function of the view and the fields' values into its button. It returns what to report."""

        def decorate(act: Callable[..., str]) -> Callable[..., Any]:
            button = f"{self.name}-{act.__name__}"

            def press(clicks: int | None, address: dict[str, str], _: Any, *values: Any) -> None:
                if clicks:
                    with reporting_errors():
                        if report := act(view_of(address), *values):
                            notify(report, "blue")
                    set_props("acted", {"data": time.time()})

            states = [State(self.id(ALL), "value"), *(State(one, "value") for one in fields)]
            self.callback(
                button,
                role,
                press,
                Input(button, "n_clicks"),
                State("address", "data"),
                *states,
                prevent_initial_call=True,
                running=[(Output(button, "loading"), True, False)],
            )
            return lambda label, **props: dmc.Button(label, id=button, **props)

        return decorate

    def callback(
        self, name: str, role: str, function: Callable[..., Any], *wiring: Any, **options: Any
    ) -> None:
        def guarded(*values: Any) -> Any:
            require(role)
            g.callback = name
            return function(*values)

        self.installers.append(lambda app: app.callback(*wiring, **options)(guarded))

    def in_browser(self, function: str, *wiring: Any, **options: Any) -> None:
        """A callback in `assets/desk.js`."""
        script = ClientsideFunction("desk", function)
        self.installers.append(lambda app: app.clientside_callback(script, *wiring, **options))

    def pager(self, view: View, parameter: str) -> Any:
        return dmc.Pagination(
            id=self.id(parameter), value=whole(view, parameter, 1), total=0, size="sm", mt="sm"
        )

    def rewinds(self, pager: str, *filters: str) -> None:
        """Back to the first page when a filter changes."""
        inputs, page = (Input(self.id(one), "value") for one in filters), (self.id(pager), "value")
        self.in_browser("firstPage", Output(*page), *inputs, State(*page), prevent_initial_call=True)

    def offset(self, view: View, pager: str, total: int, size: int) -> int:
        """Size the pager, and say how many rows come before its page. A page past the end is the last."""
        pages, asked = max(-(-total // size), 1), whole(view, pager, 1)
        shown = min(max(asked, 1), pages)
        set_props(
            self.id(pager), {"total": pages * (pages > 1)} | ({} if shown == asked else {"value": shown})
        )
        return (shown - 1) * size

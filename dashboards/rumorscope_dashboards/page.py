"""How a page is put together.

A page's layout, its panels and its actions are plain functions of a view: the parameters of the URL, as the
page's controls now have them. Each panel loads by itself, so a slow or failed one holds up no other.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html, set_props
from flask import g
from pydantic import ValidationError

from rumorscope.errors import InputError, RumorscopeError, Unavailable
from rumorscope.services.team import VIEWER
from rumorscope.services.workspace import Busy
from rumorscope_dashboards import parts
from rumorscope_dashboards.access import require
from rumorscope_dashboards.desk import desk

RETRY_MILLISECONDS = 1500
UNEXPECTED = "Something went wrong. The server's log has the details."

View = dict[str, str]  # without the parameters that are empty
Draw = Callable[[View], Any]


@dataclass
class Unfinished:
    """A panel's content that is to be drawn again shortly."""

    content: Any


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
        return kind(id=self.id(parameter), value=view.get(parameter, default), **props)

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
                    with _reporting_errors():
                        if report := act(view_of(address), *values):
                            _notify(report, "blue")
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

    def count_pages(self, pager: str, total: int, size: int) -> None:
        set_props(self.id(pager), {"total": -(-total // size) if total > size else 0})


def view_of(address: dict[str, str]) -> View:
    view = dict(parse_qsl(address["search"].removeprefix("?")))
    for group in (*ctx.inputs_list, *ctx.states_list):
        for one in group if isinstance(group, list) else [group]:
            if isinstance(one["id"], dict):
                view[one["id"]["parameter"]] = "" if one.get("value") is None else str(one["value"])
    return {name: text for name, value in view.items() if (text := value.replace("\0", "").strip())}


def whole(view: View, parameter: str, default: int) -> int:
    text = view.get(parameter, "")
    return int(text) if text.isdecimal() and len(text) < 10 else default


def drawn(draw: Draw, view: View) -> Any:
    """Or what went wrong."""
    try:
        return draw(view)
    except (RumorscopeError, ValidationError) as error:
        if isinstance(error, Busy):
            return Unfinished(parts.waiting(f"{error} This will appear by itself."))
        if isinstance(error, Unavailable) and desk.mend():
            return Unfinished(parts.waiting("A write was cut short, so the graph is being made anew."))
        return parts.problem(describe(error))
    except Exception:
        logging.exception("Drawing %s failed", draw.__name__)
        return parts.problem(UNEXPECTED)


def describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(
            f"{'.'.join(map(str, one['loc'])) or 'body'}: {one['msg']}" for one in error.errors()[:5]
        )
    return str(error)


def needed(view: View, parameter: str) -> str:
    if parameter not in view:
        raise InputError(f"No {parameter} is given.")
    return view[parameter]


def go_to(href: str) -> None:
    set_props("destination", {"data": {"href": href, "at": time.time()}})


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except RumorscopeError as error:
        _notify(str(error), "orange", autoClose=False)
    except Exception:
        logging.exception("%s failed", g.callback)
        _notify(UNEXPECTED, "orange", autoClose=False)


def _notify(message: str, colour: str, **options: Any) -> None:
    notice = {
        "action": "show",
        "id": str(time.time()),
        "message": message,
        "color": colour,
        "withBorder": True,
    }
    set_props("notices", {"sendNotifications": [notice | options]})

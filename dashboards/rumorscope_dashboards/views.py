"""A view: the parameters of the URL, as the page's controls now have them."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from dash import ctx, set_props

from rumorscope.errors import InputError

View = dict[str, str]  # without the parameters that are empty
Draw = Callable[[View], Any]


def view_of(address: dict[str, str]) -> View:
    view = dict(parse_qsl(address["search"].removeprefix("?")))
    for group in (*ctx.inputs_list, *ctx.states_list):
        for control in group if isinstance(group, list) else [group]:
            if isinstance(control["id"], dict):
                view[control["id"]["parameter"]] = (
                    "" if control.get("value") is None else str(control["value"])
                )
    return {name: text for name, value in view.items() if (text := value.replace("\0", "").strip())}


def whole(view: View, parameter: str, default: int) -> int:
    """Read a parameter as a whole number, or return the default."""
    text = view.get(parameter, "")
    return int(text) if text.isdecimal() and len(text) < 10 else default


def needed(view: View, parameter: str) -> str:
    if parameter not in view:
        raise InputError(f"No {parameter} is given.")
    return view[parameter]


def go_to(href: str, replace: bool = False) -> None:
    """Send the browser to `href`. With `replace`, Back skips the present address."""
    set_props("destination", {"data": {"href": href, "replace": replace, "at": time.time()}})

"""What the user is told when a panel must wait, or a panel or an action fails."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from dash import set_props
from flask import g
from pydantic import ValidationError

from rumorscope.errors import RumorscopeError
from rumorscope.services.workspace import Busy
from rumorscope_dashboards import parts
from rumorscope_dashboards.views import Draw, View

UNEXPECTED = "Something went wrong. The server's log has the details."
FIELDS = {
    "dataset": "Data set",
    "timezone": "Time zone",
    "label": "Label codes",
    "column": "Which column holds what",
}
FIELDS |= {"dayfirst": "day first", "monthfirst": "month first", "replace": "Stored posts: replace"}


@dataclass
class Unfinished:
    """A panel's content that is to be drawn again shortly."""

    content: Any


def drawn(draw: Draw, view: View) -> Any:
    """Draw a panel, or in its place a notice that it must wait or has failed."""
    try:
        return draw(view)
    except (RumorscopeError, ValidationError) as error:
        if isinstance(error, Busy):
            return Unfinished(parts.waiting(f"{error} This will appear by itself."))
        return parts.problem(in_page_words(describe(error)))
    except Exception:
        logging.exception("Drawing %s failed", draw.__name__)
        return parts.problem(UNEXPECTED)


def describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(
            f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
            for problem in error.errors()[:5]
        )
    return str(error)


def in_page_words(message: str) -> str:
    """Reword a terminal message for a page: drop its commands, and name form fields instead of flags."""
    message = re.sub(r"(?:[.;,:] |^)[^.;`]*`rumorscope [^`]*`[^.]*", "", message).removeprefix(". ")
    message = re.sub(r"--column \w+=(?![^\s.,;])", "“ignore”", message)
    message = re.sub(r"--column (\w+)=NAME", r"“\1” beside its column", message)
    message = re.sub(r"--column (\w+)=('[^']*'|[^\s,]*[^\s.,])", r"“\1” beside \2", message)
    message = re.sub(r"(?<!\S)--label (\S+=\S+) (?=--label)", r"\1, ", message)
    message = re.sub(r"--(?:param|label|set) (?=[^\s=]+=)", "", message)
    return re.sub(
        r"(?<![\w-])--([a-z][a-z-]+)", lambda flag: f"“{FIELDS.get(flag[1], flag[1].capitalize())}”", message
    )


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except RumorscopeError as error:
        _complain(in_page_words(str(error)))
    except Exception:
        logging.exception("%s failed", g.callback)
        _complain(UNEXPECTED)


def notify(message: str, colour: str) -> None:
    """Show a notice that goes by itself."""
    _send({"action": "show", "id": str(time.time()), "message": message, "color": colour})


def _complain(message: str) -> None:
    """Show an error in place of the last one. It stays until the next attempt or page: see `desk.js`."""
    notice = {"id": "problem", "message": message, "color": "orange", "autoClose": False}
    _send(*(notice | {"action": action} for action in ("show", "update")))


def _send(*notices: dict[str, Any]) -> None:
    set_props("notices", {"sendNotifications": [notice | {"withBorder": True} for notice in notices]})

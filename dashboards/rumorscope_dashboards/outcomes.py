"""What the user is told when a panel must wait, or a panel or an action fails."""

import logging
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


@dataclass
class Unfinished:
    """A panel's content that is to be drawn again shortly."""

    content: Any


def drawn(draw: Draw, view: View) -> Any:
    """Or what went wrong."""
    try:
        return draw(view)
    except (RumorscopeError, ValidationError) as error:
        if isinstance(error, Busy):
            return Unfinished(parts.waiting(f"{error} This will appear by itself."))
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


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except RumorscopeError as error:
        notify(str(error), "orange", autoClose=False)
    except Exception:
        logging.exception("%s failed", g.callback)
        notify(UNEXPECTED, "orange", autoClose=False)


def notify(message: str, colour: str, **options: Any) -> None:
    notice = {
        "action": "show",
        "id": str(time.time()),
        "message": message,
        "color": colour,
        "withBorder": True,
    }
    set_props("notices", {"sendNotifications": [notice | options]})

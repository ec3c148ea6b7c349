"""Signing in and out."""

import re
from threading import Lock

from cachetools import TTLCache
from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from rumorscope.services.admin import access
from rumorscope_dashboards.access import ANYONE, allow, cookie_name, is_link_secret
from rumorscope_dashboards.desk import desk

TRIES_OF_A_NAME, TRIES_OF_AN_ADDRESS, PAUSE_SECONDS = 5, 30, 300
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class Attempts:
    """Limits sign-in attempts by name and by address.

    They are counted before the password is checked, so that parallel attempts gain nothing.
    """

    def __init__(self) -> None:
        self.counts: TTLCache[tuple[str, str], int] = TTLCache(100_000, PAUSE_SECONDS)
        self.lock = Lock()

    def begin(self, name: str, address: str) -> bool:
        limits = {("name", name): TRIES_OF_A_NAME, ("address", address): TRIES_OF_AN_ADDRESS}
        with self.lock:
            if any(self.counts.get(key, 0) >= limit for key, limit in limits.items()):
                return False
            self.counts.update({key: self.counts.get(key, 0) + 1 for key in limits})
        return True

    def succeed(self, name: str, address: str) -> None:
        with self.lock:
            self.counts.pop(("name", name), None)
            self.counts["address", address] = self.counts.get(("address", address), 1) - 1


def blueprint() -> Blueprint:
    routes, attempts = Blueprint("signing", __name__), Attempts()

    @routes.get("/sign-in")
    @allow(ANYONE)
    def form() -> ResponseReturnValue:
        if "secret" not in request.args:
            return _form()
        if is_link_secret(request.args["secret"]):
            return _enter(desk.secret)
        return _form("This link no longer works. Each start of the server makes a new one."), 401

    @routes.post("/sign-in")
    @allow(ANYONE)
    def sign_in() -> ResponseReturnValue:
        name, address = request.form.get("name", "").strip().casefold()[:100], request.remote_addr or ""
        if not attempts.begin(name, address):
            pause = {"Retry-After": str(PAUSE_SECONDS)}
            return _form(f"Too many attempts. Try again in {PAUSE_SECONDS // 60} minutes."), 429, pause
        if not (secret := access.sign_in(desk.workspace, name, request.form.get("password", ""))):
            return _form("The name or the password is wrong."), 401
        attempts.succeed(name, address)
        return _enter(secret)

    @routes.post("/sign-out")
    @allow(access.VIEWER)
    def sign_out() -> ResponseReturnValue:
        access.sign_out(desk.workspace, request.cookies.get(cookie_name(), ""))
        response = redirect("/sign-in", 303)
        response.delete_cookie(cookie_name())
        return response

    return routes


def _form(problem: str | None = None) -> str:
    return render_template(
        "sign-in.html", problem=problem, has_team=bool(access.list_members(desk.workspace))
    )


def _enter(secret: str) -> ResponseReturnValue:
    wanted = request.args.get("next", "")
    response = redirect(wanted if OWN_PATH.fullmatch(wanted) else "/", 303)
    is_secure = desk.public_origin.startswith("https:")
    response.set_cookie(
        cookie_name(), secret, access.SESSION_LIFE, secure=is_secure, httponly=True, samesite="Lax"
    )
    return response

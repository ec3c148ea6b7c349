"""Authentication and role checks for every request. A route that names no role is refused to everyone."""

import getpass
from collections.abc import Callable
from hmac import compare_digest
from typing import Any
from urllib.parse import urlsplit

from flask import Response, abort, current_app, g, redirect, request, url_for
from werkzeug.wrappers import Response as AnyResponse

from rumorscope.services.admin import access
from rumorscope_dashboards.desk import desk, member

ANYONE = "anyone"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
POLICY = (
    "default-src 'self'; script-src 'self' {}; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def allow[View: Callable[..., Any]](role: str) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.role = role  # type: ignore[attr-defined]
        return view

    return mark


def require(role: str) -> None:
    if not member.may(role):
        abort(403, f"This needs the role {role}, and yours is {member.role}.")


def admit() -> AnyResponse | None:
    """Check a request's host, origin and role. A browser that is not signed in is redirected to the form."""
    _check_host_and_origin()
    role = getattr(current_app.view_functions.get(request.endpoint or ""), "role", None)
    if role == ANYONE:
        return None
    if not (found := _identify()):
        if is_navigation():
            return redirect(
                url_for("signing.form", next=_page_to_return_to()), 302 if request.method == "GET" else 303
            )
        if "Sec-Fetch-Mode" in request.headers and not _bearer():
            abort(401, "Your session has ended. Sign in again.")
        abort(401, "Sign in, or send the header `Authorization: Bearer TOKEN`.")
    g.member = found
    if request.routing_exception:
        return None
    require(role or abort(403))
    return None


def is_navigation() -> bool:
    """Whether a person will see the answer as a page."""
    return "text/html" in request.headers.get("Accept", "") and not _bearer()


def _page_to_return_to() -> str:
    """Return where to go after signing in: the requested page, or the one that a download or form was on."""
    if request.method == "GET" and not request.path.startswith("/api/v1/"):
        return request.full_path.rstrip("?")
    return urlsplit(request.referrer or "/")._replace(scheme="", netloc="").geturl()


def protect(script_hashes: list[str], response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY.format(" ".join(script_hashes))
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def cookie_name() -> str:
    """Name the session cookie after the workspace, since browsers share cookies between ports."""
    return f"rumorscope-{desk.workspace.id[:8]}"


def is_link_secret(secret: str) -> bool:
    """Whether this is the secret of the server's sign-in link, which works until the team has an admin."""
    return compare_digest(secret.encode(), desk.secret.encode()) and not access.has_admin(desk.workspace)


def _identify() -> access.Member | None:
    if bearer := _bearer():
        kind, secret = access.TOKEN, bearer
    else:
        kind, secret = access.SESSION, request.cookies.get(cookie_name(), "")
    if is_link_secret(secret):
        return access.Member(getpass.getuser(), access.ADMIN)
    return access.holder_of(desk.workspace, kind, secret) if secret else None


def _bearer() -> str | None:
    stated = request.authorization
    return stated.token if stated and stated.type == "bearer" else None


def _check_host_and_origin() -> None:
    """Refuse an unknown Host, against DNS rebinding, and an Origin on another site or port, against CSRF."""
    known = (*LOOPBACK, desk.host.lower(), urlsplit(desk.public_origin).hostname)
    if not request.host or urlsplit(f"//{request.host}").hostname not in known:
        abort(400, "This server does not know that host name. Set RUMORSCOPE_PUBLIC_URL to its address.")
    origin = request.headers.get("Origin")
    if origin is None:
        if request.method not in ("GET", "HEAD") and cookie_name() in request.cookies and not _bearer():
            abort(403, "A request that signs in by cookie must state its Origin.")
    elif not origin or origin.lower() not in (f"http://{request.host}".lower(), desk.public_origin):
        abort(403, "Requests from other sites are refused.")

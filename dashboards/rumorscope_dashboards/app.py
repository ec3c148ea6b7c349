"""Puts the pages, the API and the gate together."""

from functools import partial, wraps
from pathlib import Path
from typing import Any

from dash import Dash, _dash_renderer
from flask import Flask, Response, render_template
from flask_openapi import OpenAPI
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from rumorscope.errors import InputError, NotAllowed, NotFound, RumorscopeError, Unavailable
from rumorscope.services.admin.access import VIEWER
from rumorscope.services.review.cases import Conflict
from rumorscope_dashboards import (
    access,
    monitoring,
    schemas,
    shell,
    signing,
    story_api,
    upload_routes,
    watch_api,
)
from rumorscope_dashboards.api import answer, api
from rumorscope_dashboards.desk import Desk
from rumorscope_dashboards.outcomes import describe, in_page_words

FOLDER = Path(__file__).parent
REACT = "19.2.4"  # Mantine needs 19, which Dash holds but does not choose
LARGEST_REQUEST = 2**20
STATUSES = {Conflict: 409, NotFound: 404, NotAllowed: 403, InputError: 400, Unavailable: 503}
# The libraries' routes that the dashboard needs. Their others stay shut.
FOR_VIEWERS = {
    *("/", "/<path:path>", "/_dash-layout", "/_dash-dependencies", "/_dash-update-component"),
    *("/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>", "/assets/<path:filename>"),
    *("/api/openapi.json", "/api/swagger", "/api/swagger/<path:filename>", "/static/<path:filename>"),
}


def create_app(desk: Desk) -> Dash:
    server = OpenAPI(
        __name__,
        info={"title": "Rumorscope", "version": "1"},
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        doc_prefix="/api",
        validation_error_status=400,
        validation_error_model=schemas.Problem,
        validation_error_callback=_refusal,
    )
    server.extensions["desk"] = desk
    server.url_map.merge_slashes = False  # an id may be a URL
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    server.config["SWAGGER_HTML_STRING"] = (FOLDER / "templates/api.html").read_text("utf-8")
    monitoring.monitor(server)
    server.before_request(access.admit)
    server.register_blueprint(signing.blueprint())
    server.register_blueprint(upload_routes.routes)
    for routes in (api, story_api.routes, watch_api.routes):
        server.register_api(routes)
    for kind in (RumorscopeError, HTTPException):
        server.register_error_handler(kind, _refusal)

    _dash_renderer._set_react_version(REACT)  # the documented way, despite its name
    app = Dash(
        __name__,
        server=server,
        title="Rumorscope",
        update_title=None,
        index_string=(FOLDER / "templates/index.html").read_text("utf-8"),
        suppress_callback_exceptions=True,
        shared_storage=None,
        enable_mcp=False,
        add_log_handler=False,
    )
    shell.install(app)
    _open_to_viewers(server)
    server.after_request(partial(access.protect, app.csp_hashes()))
    return app


def _open_to_viewers(server: Flask) -> None:
    def opened(view: Any) -> Any:
        return access.allow(VIEWER)(wraps(view)(partial(view)))  # a bound method takes no mark

    for rule in server.url_map.iter_rules():
        if rule.rule in FOR_VIEWERS:
            server.view_functions[rule.endpoint] = opened(server.view_functions[rule.endpoint])


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message, status = error.description or "", error.code or 500
    else:
        statuses = (
            code for kind, code in (STATUSES | {ValidationError: 400}).items() if isinstance(error, kind)
        )
        message, status = describe(error), next(statuses, 500)
    if access.is_navigation():
        return Response(render_template("problem.html", problem=in_page_words(message)), status)
    return answer({"error": message}, status=status)

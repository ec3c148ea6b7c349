"""Version 1 of the HTTP API."""

import json
from io import BytesIO
from typing import Any

import orjson
from flask import Response, abort, request, send_file
from flask_openapi import APIBlueprint, Tag
from pydantic import BaseModel

from rumorscope.services.admin.access import ADMIN, REVIEWER, VIEWER
from rumorscope.services.export import export, file_name
from rumorscope.services.ingest import uploads
from rumorscope.services.investigate import detail, queries
from rumorscope.services.jobs import runs
from rumorscope.services.models.starters import cautions
from rumorscope.services.pipeline import unstored
from rumorscope.services.review import cases, triage
from rumorscope_dashboards import schemas
from rumorscope_dashboards.access import allow
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.model_thread import in_turn

LARGEST_POSTS = 20 * 2**20
CASCADE, CASE = "/cascades/<dataset>/<path:id>", "/cases/<dataset>/<path:id>"
DATA: Any = [Tag(name="Data")]
READING: Any = [Tag(name="Reading")]
REVIEW: Any = [Tag(name="Review")]
CHANGED: Any = {200: schemas.Case, 409: schemas.Problem}

api = APIBlueprint("api", __name__, url_prefix="/api/v1", abp_security=[{"token": []}])


def answer(content: Any, shape: type[BaseModel] | None = None, status: int = 200) -> Response:
    content = shape.model_validate(content).model_dump() if shape else content
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), status, mimetype="application/json")


@api.before_request
def check_request() -> None:
    if "\0" in request.path + "".join(request.args.values()):
        abort(400, "A URL may not hold a NUL character.")
    if request.endpoint == "api.send_posts":
        request.max_content_length = min(LARGEST_POSTS, desk.largest_upload)


@api.get("/<path:rest>", doc_ui=False)
@allow(VIEWER)
def unknown() -> Response:
    abort(404)  # or the dashboard would answer with its page


@api.post("/posts", tags=DATA, responses={202: schemas.Run})
@allow(ADMIN)
def send_posts(body: schemas.Posts) -> Response:
    """Load and score posts
    Needs the role admin. Follow the run to learn what was stored."""
    upload = uploads.keep(desk.workspace, "posts.jsonl", _lines(body))
    number = desk.runner.start(runs.LOAD, member.name, body.dataset, upload=upload, platform=body.platform)
    return answer(runs.find_run(desk.workspace, number), schemas.Run, 202)


@api.post("/score", tags=READING, responses={200: schemas.Scores})
@allow(VIEWER)
def score_posts(body: schemas.Unstored) -> Response:
    """Rank whole cascades, at once
    Nothing is stored. A risk is from the named model, the data set's, or the Chinese starter."""
    return answer(
        in_turn(unstored.verdicts_on, desk.workspace, _lines(body), body.dataset, body.model), schemas.Scores
    )


def _lines(body: schemas.Cascades) -> BytesIO:
    return BytesIO("\n".join(map(json.dumps, body.posts)).encode())


@api.get("/runs/<int:id>", tags=DATA, responses={200: schemas.Run})
@allow(VIEWER)
def read_run(path: schemas.RunPath) -> Response:
    """A run's progress and result"""
    return answer(runs.find_run(desk.workspace, path.id), schemas.Run)


@api.get("/datasets", tags=DATA)
@allow(VIEWER)
def list_datasets() -> Response:
    """The data sets and their sizes"""
    return answer(triage.dataset_sizes(desk.workspace))


@api.get("/verdicts", tags=READING, responses={200: schemas.Verdicts})
@allow(VIEWER)
def list_verdicts(query: schemas.Search) -> Response:
    """A page of the ranked cascades"""
    total, page = triage.triage(desk.workspace, query)
    warnings = cautions({row["model"] for row in page})
    return answer({"total": total, "cascades": page, "cautions": warnings}, schemas.Verdicts)


@api.get(CASCADE, tags=READING)
@allow(VIEWER)
def read_cascade(path: schemas.CascadePath) -> Response:
    """One cascade in full
    As `rumorscope show --json` gives it."""
    return answer(in_turn(detail.show, desk.workspace, path.id, path.dataset))


@api.get("/queries", tags=READING)
@allow(VIEWER)
def list_queries() -> Response:
    """The named queries and their parameters"""
    return answer(queries.named_queries(desk.workspace))


@api.post("/queries/<name>", tags=READING, responses={200: schemas.Answer})
@allow(VIEWER)
def run_query(path: schemas.NamePath, body: schemas.Arguments) -> Response:
    """Run a named query"""
    return answer(queries.run_query(desk.workspace, path.name, body.parameters))


@api.get("/exports/<name>", tags=READING)
@allow(VIEWER)
def download(path: schemas.NamePath, query: schemas.Export) -> Response:
    """A file, as `rumorscope export` writes it"""
    scope = desk.workspace, path.name, query.format, query.dataset, query.id, query.names
    return send_file(
        BytesIO(export(*scope, query)), as_attachment=True, download_name=file_name(*scope, query.story)
    )


@api.get(CASE, tags=REVIEW, responses={200: schemas.Case})
@allow(VIEWER)
def read_case(path: schemas.CascadePath) -> Response:
    """A cascade's decision, assignee and history"""
    return answer(cases.case_of(desk.workspace, path.dataset, path.id), schemas.Case)


@api.post(f"{CASE}/decisions", tags=REVIEW, responses=CHANGED)
@allow(REVIEWER)
def decide(path: schemas.CascadePath, body: schemas.Decision) -> Response:
    """Record a decision
    Needs the role reviewer."""
    cases.decide(desk.workspace, path.dataset, path.id, member.name, body.version, body.decision, body.note)
    desk.runner.wake()
    return read_case(path)


@api.post(f"{CASE}/assignments", tags=REVIEW, responses=CHANGED)
@allow(REVIEWER)
def assign(path: schemas.CascadePath, body: schemas.Assignment) -> Response:
    """Assign the case, or release it with null
    Needs the role reviewer."""
    cases.assign(desk.workspace, path.dataset, path.id, member.name, body.version, body.assignee)
    return read_case(path)


@api.post(f"{CASE}/notes", tags=REVIEW, responses={200: schemas.Case})
@allow(REVIEWER)
def add_note(path: schemas.CascadePath, body: schemas.Note) -> Response:
    """Add a note
    Needs the role reviewer."""
    cases.add_note(desk.workspace, path.dataset, path.id, member.name, body.note)
    return read_case(path)

"""The routes that the data page sends files to, and gets rejected rows from."""

from pathlib import PurePath

from flask import Blueprint, Response, request, send_file

from rumorscope.errors import InputError
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.ingest import rejected, uploads
from rumorscope.services.jobs import runs
from rumorscope_dashboards.access import allow
from rumorscope_dashboards.api import answer
from rumorscope_dashboards.desk import desk

routes = Blueprint("uploads", __name__, url_prefix="/api/v1")


@routes.post("/uploads")
@allow(ADMIN)
def upload() -> Response:
    """Store an uploaded file. With `?upload=`, it joins that upload, and they share the size limit."""
    earlier = request.args.get("upload")
    files = uploads.files_of(desk.workspace, earlier) if earlier else []
    request.max_content_length = desk.largest_upload - sum(file.stat().st_size for file in files)
    kept = uploads.keep(desk.workspace, request.args.get("name", ""), request.stream, earlier)
    return answer({"upload": kept}, status=201)


@routes.get("/runs/<int(max=2147483647):number>/rejected")
@allow(ADMIN)
def rejected_rows(number: int) -> Response:
    report = runs.find_run(desk.workspace, number)["result"] or {}
    if not report.get("rejected_file"):
        raise InputError(f"Run {number} rejected no rows")
    file = rejected.opened(desk.workspace, PurePath(report["rejected_file"]).name)
    return send_file(file, "application/x-ndjson", True, f"rejected-in-run-{number}.jsonl")

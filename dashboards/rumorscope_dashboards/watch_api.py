"""The HTTP API's routes for watches, and for fetching one thread."""

from dataclasses import asdict
from typing import Any, Literal

from flask import Response
from flask_openapi import APIBlueprint, Tag
from pydantic import BaseModel, Field

from rumorscope.services.admin.access import ADMIN, REVIEWER, VIEWER
from rumorscope.services.ingest import fetching, watches
from rumorscope.services.jobs import runs
from rumorscope.sources.options import Options
from rumorscope_dashboards import schemas
from rumorscope_dashboards.access import allow
from rumorscope_dashboards.api import answer, check_request
from rumorscope_dashboards.desk import desk, member

TAGS: Any = [Tag(name="Watches")]

routes = APIBlueprint("watches", __name__, url_prefix="/api/v1", abp_tags=TAGS, abp_security=[{"token": []}])
routes.before_request(check_request)


class NewWatch(schemas.Request):
    model_config = schemas.example(name="floods", source="bluesky", words=["dam", "flood"], languages=["en"])

    name: str
    source: Literal["bluesky", "mastodon", "fact-checks"]
    words: list[str] = Field(default=[])
    tags: list[str] = Field(default=[])
    domains: list[str] = Field(default=[])
    accounts: list[str] = Field(default=[])
    languages: list[str] = Field(default=[])
    dataset: str | None = None
    server: str | None = Field(default=None, description="Needs the role admin.")
    feed: str | None = Field(default=None, description="Needs the role admin.")
    token: str | None = Field(
        default=None, description="A Mastodon token or a Google key. It is never shown."
    )
    every: float | None = Field(default=None, description="Seconds between two askings.")
    keep_days: float | None = None


class Change(schemas.Request):
    paused: bool


class Thread(schemas.Request):
    model_config = schemas.example(url="https://bsky.app/profile/example.org/post/3kabc")

    url: str = Field(max_length=2000)
    dataset: str | None = None


class Watches(BaseModel):
    watches: list[watches.Watch]


@routes.get("/watches", responses={200: Watches})
@allow(VIEWER)
def list_watches() -> Response:
    """The watches, with each one's rate, lag and last error"""
    return answer({"watches": watches.list_watches(desk.workspace)})


@routes.post("/watches")
@allow(REVIEWER)
def add_watch(body: NewWatch) -> Response:
    """Add a watch
    Needs the role reviewer, or admin to name a server or a feed."""
    options = Options(**body.model_dump(include=set(asdict(Options()))))
    added = watches.add_watch(
        desk.workspace, body.name, body.source, options, body.dataset, body.keep_days, member.may(ADMIN)
    )
    return answer(added, status=201)


@routes.patch("/watches/<name>")
@allow(REVIEWER)
def change_watch(path: schemas.NamePath, body: Change) -> Response:
    """Pause or resume a watch
    One that names a server or a feed needs the role admin."""
    return answer(watches.set_paused(desk.workspace, path.name, body.paused, member.may(ADMIN)))


@routes.delete("/watches/<name>")
@allow(REVIEWER)
def remove_watch(path: schemas.NamePath) -> Response:
    """Remove a watch
    Its posts stay until they expire. One that names a server or a feed needs the role admin."""
    watches.remove_watch(desk.workspace, path.name, member.may(ADMIN))
    return answer({"removed": path.name})


@routes.post("/fetch", responses={202: schemas.Run})
@allow(REVIEWER)
def fetch_thread(body: Thread) -> Response:
    """Fetch and rank one thread, by its Bluesky or Mastodon address
    Follow the run to learn the cascade's id."""
    fetching.parse_address(body.url)
    number = desk.runner.start(runs.FETCH, member.name, body.dataset, address=body.url)
    return answer(runs.find_run(desk.workspace, number), schemas.Run, 202)

"""The HTTP API's routes for stories, with what they take and give."""

from datetime import datetime
from typing import Any

from flask import Response
from flask_openapi import APIBlueprint, Tag
from pydantic import BaseModel, Field

from rumorscope.services.admin.access import REVIEWER, VIEWER
from rumorscope.services.claims.stories import curating, listing, review
from rumorscope.services.investigate.story import show
from rumorscope.services.review.triage import Paged
from rumorscope.signals.priority import Flag
from rumorscope_dashboards import schemas
from rumorscope_dashboards.access import allow
from rumorscope_dashboards.api import answer, check_request
from rumorscope_dashboards.desk import desk, member

STORY = "/stories/<int:id>"
TAGS: Any = [Tag(name="Stories")]

routes = APIBlueprint("stories", __name__, url_prefix="/api/v1", abp_tags=TAGS, abp_security=[{"token": []}])
routes.before_request(check_request)


class Search(listing.StoryFilters, Paged, schemas.Request):
    pass


class StoryPath(BaseModel):
    id: int


class Post(schemas.Request):
    dataset: str
    id: str


class Chosen(schemas.Request):
    posts: list[Post] = Field(description="Posts of the story, as its `asserting_posts` name them.")

    def keys(self) -> set[tuple[str, str]]:
        return {(post.dataset, post.id) for post in self.posts}


class Decision(schemas.Decision, Chosen):
    pass


class Move(Chosen):
    into: int | None = Field(None, description="A story. With null, the posts become a new one.")


class Merge(schemas.Request):
    into: int


class Title(schemas.Request):
    title: str | None


class Story(BaseModel):
    id: int = Field(description="After a merge, the old id leads to the new.")
    title: str | None
    is_titled: bool = Field(description="By a reviewer. Otherwise the title is its first post.")
    priority: float
    flag: Flag | None
    reasons: list[schemas.Reason]
    posts: int = Field(description="Those that assert it. Reach and growth are theirs too.")
    corrections: int
    undecided: int
    reach: int
    growth: int = Field(description="Responses in the last hour.")
    first_post: Post | None
    first_seen: datetime | None
    last_seen: datetime | None
    decision: str | None
    synthetic: bool


class Stories(BaseModel):
    total: int
    stories: list[Story]


class Review(BaseModel):
    created_at: datetime
    reviewer: str
    decision: str
    note: str | None
    posts: int = Field(description="How many were decided with it.")


class StoryCase(Story):
    version: int
    history: list[Review]


CHANGED: Any = {200: StoryCase, 409: schemas.Problem}


@routes.get("/stories", responses={200: Stories})
@allow(VIEWER)
def list_stories(query: Search) -> Response:
    """A page of the ranked stories"""
    page = listing.ranked_stories(desk.workspace, query, query.size, query.offset)
    return answer({"total": listing.count(desk.workspace, query), "stories": page}, Stories)


@routes.get(STORY)
@allow(VIEWER)
def read_story(path: StoryPath) -> Response:
    """One story in full
    As `rumorscope stories ID --json` gives it."""
    return answer(show(desk.workspace, path.id))


@routes.post(f"{STORY}/decisions", responses=CHANGED)
@allow(REVIEWER)
def decide_story(path: StoryPath, body: Decision) -> Response:
    """Decide the story, and the posts that you name
    Needs the role reviewer. Its other posts inherit the decision, and stay undecided."""
    review.decide(desk.workspace, path.id, member.name, body.version, body.decision, body.keys(), body.note)
    return _changed(path.id)


@routes.post(f"{STORY}/title", responses=CHANGED)
@allow(REVIEWER)
def set_title(path: StoryPath, body: Title) -> Response:
    """State the claim in the desk's own words
    Needs the role reviewer."""
    curating.set_title(desk.workspace, path.id, body.title)
    return _changed(path.id)


@routes.post(f"{STORY}/merges", responses=CHANGED)
@allow(REVIEWER)
def merge(path: StoryPath, body: Merge) -> Response:
    """Merge the story into another
    Needs the role reviewer."""
    return _changed(curating.merge(desk.workspace, path.id, body.into))


@routes.post(f"{STORY}/moves", responses=CHANGED)
@allow(REVIEWER)
def move(path: StoryPath, body: Move) -> Response:
    """Move posts to another story, or split them off
    Needs the role reviewer. The answer is the story that they went to."""
    return _changed(curating.move(desk.workspace, path.id, body.keys(), body.into))


def _changed(story: int) -> Response:
    desk.runner.wake()
    return answer(review.case_of(desk.workspace, story), StoryCase)

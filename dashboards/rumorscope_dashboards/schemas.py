"""What the API takes and gives. Keys may be added to an answer within a version."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from rumorscope.services.review.ranked import Filters
from rumorscope.services.review.triage import PageFilters
from rumorscope.signals.priority import Flag


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Search(PageFilters, Request):
    pass


class CascadePath(BaseModel):
    dataset: str
    id: str


class NamePath(BaseModel):
    name: str


class RunPath(BaseModel):
    id: int = Field(lt=2**31)


POST = {"id": "1", "user_id": "u1", "time": "2026-03-02T09:00:00Z", "text": "The dam has burst"}


def example(**body: Any) -> ConfigDict:
    """For the API's page, which would otherwise fill each field with "string"."""
    return ConfigDict(json_schema_extra={"examples": [body], "example": body})


class Cascades(Request):
    posts: list[dict[str, Any]] = Field(
        min_length=1, description="Rows of the plain table, or a platform's own objects."
    )
    dataset: str | None = None


class Posts(Cascades):
    model_config = example(posts=[POST], dataset="example")
    platform: str | None = None


class Unstored(Cascades):
    model_config = example(posts=[POST])
    model: str | None = Field(None, description="A model or starter, to give a risk.")


class Arguments(Request):
    model_config = example(parameters={})
    parameters: dict[str, str | int | float] = {}


class Note(Request):
    note: str


class Versioned(Request):
    version: NonNegativeInt = Field(description="The case's version as you last read it: 0 for a fresh one.")


class Decision(Versioned):
    decision: str = Field(
        description="false, true, mixed, unverified, not-checkable, unclear, or a label.", examples=["false"]
    )
    note: str | None = None


class Assignment(Versioned):
    model_config = example(version=0, assignee=None)
    assignee: str | None


class Export(Filters, Request):
    """The filters name a story, or choose and order the rows of `verdicts` and `stories`."""

    format: str
    id: str | None = None
    names: bool = Field(False, description="Real account ids, in place of pseudonyms.")


class Problem(BaseModel):
    error: str


class Reason(BaseModel):
    kind: str
    summary: str


class Ranking(BaseModel):
    priority: float = Field(description="From 0 to 1: what to check first, not what is false.")
    flag: Flag | None = Field(description="Null for a post that cannot be read, or is not ranked yet.")
    reasons: list[Reason]
    signals: dict[str, float | None]


class Summary(Ranking):
    dataset: str
    id: str
    text: str | None = Field(description="The post's first 200 characters.")
    posted_at: datetime | None
    label: str | None
    interactions: int
    reach: int = Field(description="The interactions, or the platform's count if that is higher.")
    last_hour: int
    risk: float | None = Field(description="Null where it is unscored, unfamiliar or trained-on.")
    verdict: str | None
    model: str | None
    basis: str | None
    scored_at: datetime | None
    stale: bool
    synthetic: bool
    story: int | None
    is_correction: bool = Field(description="Of its story's claim.")
    decision: str | None
    inherited_decision: str | None = Field(
        description="Its story's, which nobody has confirmed for this post."
    )
    text_changed: bool = Field(description="Since the decision.")
    assignee: str | None


class Verdicts(BaseModel):
    total: int
    cascades: list[Summary]
    cautions: list[str]


class Score(Ranking):
    id: str
    risk: float | None = Field(
        description="Null where no model judged it, or it is unfamiliar or trained-on."
    )
    verdict: str | None
    reason: str | None
    model: str | None
    basis: str | None
    probabilities: dict[str, float] | None
    evidence: list[dict[str, Any]]


class Scores(BaseModel):
    verdicts: list[Score]
    rejected: dict[str, int] = Field(description="How many rows were left out, by reason.")
    cautions: list[str]


class Event(BaseModel):
    created_at: datetime
    kind: str
    member: str
    text: str | None
    note: str | None


class Case(BaseModel):
    version: int
    decision: str | None
    text_changed: bool
    assignee: str | None
    history: list[Event]


class Run(BaseModel):
    id: int
    kind: str
    state: str = Field(description="waiting, running, done, failed or interrupted.")
    dataset: str | None
    progress: dict[str, Any] | None
    result: dict[str, Any] | None = Field(description="For a load, its report.")
    error: str | None
    created_at: datetime


class Answer(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool

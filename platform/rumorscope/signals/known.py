"""A post's match to a claim that has been checked already."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class KnownClaim:
    """The claim is a fact-check's, unless it names a decided `post`, by data set and id, or a `story`."""

    news_id: str
    stance: Literal["asserts", "denies", "mentions"]
    finding: str | None  # false, true or mixed
    similarity: float
    claim: str
    rating: str | None  # the publisher's words, or the desk's decision
    publisher: str | None = None
    url: str | None = None
    post: tuple[str, str] | None = None
    story: int | None = None

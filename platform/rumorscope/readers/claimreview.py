"""Fact-checks as schema.org ClaimReview: alone, in a list or a feed, or from Google's Fact Check API."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from rumorscope.errors import InputError
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import reading
from rumorscope.readers.limits import LONGEST_JSON

LONGEST_FIELD = 5000
# Each field's place in ClaimReview, then in Google's answer.
PLACES = {
    "claim": ("claimReviewed",),
    "rating": ("reviewRating.alternateName", "reviewRating.name", "textualRating"),
    "publisher": ("author.name", "author", "publisher.name", "publisher.site"),
    "url": ("url",),
    "published": ("datePublished", "reviewDate"),
    "headline": ("headline", "name", "title"),
}


def read_fact_checks(path: Path) -> list[dict[str, Any]]:
    """One row for each review. A review that states no claim has None for it."""
    with reading(path, "ClaimReview JSON"):
        if path.stat().st_size > LONGEST_JSON:
            raise InputError(f"{path} is over the limit of {LONGEST_JSON:,} bytes")
        rows = [_row(review) for review in _reviews(read_json(path))]
    if not any(row["claim"] for row in rows):
        raise InputError(f"{path}: no ClaimReview in it has a `claimReviewed`")
    return rows


def _reviews(document: Any) -> Iterator[dict[str, Any]]:
    waiting = [document]
    while waiting:
        match waiting.pop():
            case {"claimReviewed": _} | {"@type": "ClaimReview"} as review:
                yield review
            case {"text": claim, "claimReview": list(reviews)}:
                yield from (review | {"claimReviewed": claim} for review in reviews)
            case dict() as container:
                waiting += reversed(container.values())
            case list() as items:
                waiting += reversed(items)


def _row(review: dict[str, Any]) -> dict[str, Any]:
    row = {
        name: next(filter(None, (_text(review, place) for place in places)), None)
        for name, places in PLACES.items()
    }
    return row | {"id": xxh3_64_hexdigest(f"{row['url'] or row['publisher']} {row['claim']}".encode())}


def _text(value: Any, place: str) -> str | None:
    """JSON-LD may give a list in the place of any value, and text with its language."""
    for name in (*place.split("."), "@value"):
        value = value[0] if isinstance(value, list) and value else value
        if name != "@value" or isinstance(value, dict):
            value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, bool):  # a rating of true or false
        return str(value)
    return value.replace("\0", "").strip()[:LONGEST_FIELD] if isinstance(value, str) else None

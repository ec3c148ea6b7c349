"""Fact-checks: schema.org ClaimReview in any wrapping, answers of Google's Fact Check API, or a table."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from rumorscope.errors import InputError
from rumorscope.readers import delimited, documents, grids
from rumorscope.readers.columns import key
from rumorscope.readers.files import reading
from rumorscope.readers.formats import HEAD_CHARACTERS
from rumorscope.readers.streams import container, open_text

Review = dict[str, Any]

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
SCALE = ("ratingValue", "worstRating", "bestRating")
# ClaimReview's names, and what a table may have in their place.
COLUMNS = {
    "claimReviewed": "claimreviewed claim claimtext statement text",
    "textualRating": "textualrating alternatename alternativename reviewratingalternatename rating verdict",
    "author": "publisher publishername author authorname factchecker checker organisation organization",
    "url": "url reviewurl factcheckurl link",
    "datePublished": "datepublished reviewdate published date",
    "headline": "headline title",
    **{name: f"{key(name)} reviewrating{key(name)}" for name in SCALE},
}
EMPTY_ANSWER = {"claims", "nextPageToken", "dataFeedElement", "@context", "@type"}  # and nothing in these


def read_fact_checks(path: Path) -> list[dict[str, Any]]:
    """One row for each review. A review that states no claim has None for it."""
    with reading(path, "ClaimReview JSON or a table of fact-checks"):
        items = list(_items(path))
        rows = [row for item in items for row in fact_checks_in(item)]
    is_empty_answer = (
        items and not rows and all(isinstance(one, dict) and one.keys() <= EMPTY_ANSWER for one in items)
    )
    if not is_empty_answer and not any(row["claim"] for row in rows):
        raise InputError(
            f"{path}: no ClaimReview in it has a `claimReviewed`, and no column is named `claim`"
        )
    return rows


def fact_checks_in(document: Any) -> Iterator[dict[str, Any]]:
    return map(_row, _reviews(document))


def _items(path: Path) -> Iterator[Any]:
    """Each page, line or row."""
    if (kind := container(path)) != "text":
        for grid in (
            grids.from_parquet(path) if kind == "parquet" else grids.from_workbook(path, _familiarity)
        ):
            yield from _table_reviews(path, grid)
        return
    with open_text(path, None) as text:
        head = text.read(HEAD_CHARACTERS)
        if documents.START.match(head):
            for line, item in (item for batch in documents.batches(path, text, head) for item in batch):
                if isinstance(item, documents.Broken):
                    raise InputError(f"{path}, line {line}: {item.problem}")
                is_row = (
                    isinstance(item, dict)
                    and "claimReviewed" not in item
                    and isinstance(item.get("claim"), str)
                )
                yield _as_review(item) if is_row else item
        elif head.strip():
            documents.check_not_wrapped(path, head)
            for grid in delimited.from_text(path, text, head, _familiarity):
                yield from _table_reviews(path, grid)


def _familiarity(names: Sequence[str]) -> int:
    return len(set(map(key, names[:200])) & set(" ".join(COLUMNS.values()).split()))


def _table_reviews(path: Path, grid: grids.Grid) -> Iterator[Review]:
    if "problem" in grid.origin and (faulty := grid.origin.drop_nulls("problem")).height:
        if _familiarity(grid.names):
            raise InputError(f"{path}, line {faulty['line'][0]}: {faulty['problem'][0]}")
        return
    for cells in zip(*(column.to_list() for column in grid.columns), strict=True):
        review = _as_review(dict(zip(grid.names, cells, strict=True)))
        # A sheet of posts has a text too.
        if "claimReviewed" in review and review.keys() & {"textualRating", "ratingValue", "url"}:
            yield review


def _as_review(row: dict[str, Any]) -> Review:
    cells = {key(name): cell for name, cell in row.items()}
    named = {field: [name for name in names.split() if name in cells] for field, names in COLUMNS.items()}
    review = {field: cells[names[0]] for field, names in named.items() if names}
    return review | {"reviewRating": {name: review.get(name) for name in SCALE}}


def _objects(document: Any) -> Iterator[dict[str, Any]]:
    waiting = [document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
        if isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def _reviews(document: Any) -> Iterator[Review]:
    """In JSON-LD, an author or a rating may be only the `@id` of an object elsewhere in the document."""
    objects = list(_objects(document))
    named = {
        one["@id"]: one
        for one in objects
        if isinstance(one.get("@id"), str) and one.keys() - {"@id", "@type"}
    }

    def resolved(value: Any) -> Any:
        value = _first(value)
        name = value.get("@id") if isinstance(value, dict) else value
        whole = named.get(name) if isinstance(name, str) else None
        return whole | (value if isinstance(value, dict) else {}) if whole else value

    for one in objects:
        match one:
            case {"claimReviewed": _} | {"@type": "ClaimReview"}:
                yield one | {
                    name: resolved(one.get(name)) for name in ("author", "publisher", "reviewRating")
                }
            case {"text": claim, "claimReview": list(reviews)}:
                yield from (review | {"claimReviewed": claim} for review in reviews)


def _row(review: Review) -> dict[str, Any]:
    row = {
        name: next(filter(None, (_text(review, place) for place in places)), None)
        for name, places in PLACES.items()
    }
    # The id is made of the claim as it was written, so that a fact-check keeps it in every release.
    identity = xxh3_64_hexdigest(f"{row['url'] or row['publisher']} {row['claim']}".encode())
    row = {
        name: text and (text.replace("&amp;", "&") if name == "url" else html.unescape(text))
        for name, text in row.items()
    }
    return row | {"rating": row["rating"] or _numeric_rating(review.get("reviewRating")), "id": identity}


def _numeric_rating(rating: Any) -> str | None:
    """Such as "1 of 5". A scale is from 1 to 5 unless it says otherwise, and -1 stands for no rating."""
    value, worst, best = (_number(rating.get(name)) if isinstance(rating, dict) else None for name in SCALE)
    if value is None or value < 0:
        return _text(rating, "ratingValue") if value is None else None
    if worst in (None, 1):
        return f"{value:g} of {best or 5:g}"
    return f"{value:g} on a scale of {worst:g} to {5 if best is None else best:g}"


def _number(value: Any) -> float | None:
    try:
        return None if isinstance(value, bool) else float(_first(value))
    except TypeError, ValueError:
        return None


def _first(value: Any) -> Any:
    """JSON-LD may give a list in the place of any value."""
    return value[0] if isinstance(value, list) and value else value


def _text(value: Any, place: str) -> str | None:
    """JSON-LD may give text with its language."""
    for name in (*place.split("."), "@value"):
        value = _first(value)
        if name != "@value" or isinstance(value, dict):
            value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, bool):  # a rating of true or false
        return str(value)
    return value.replace("\0", "").strip()[:LONGEST_FIELD] if isinstance(value, str) else None

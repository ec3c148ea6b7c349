"""Reviews as schema.org ClaimReview."""

import json
from collections.abc import Iterable, Mapping
from typing import Any


def as_claim_reviews(reviews: Iterable[Mapping[str, Any]]) -> bytes:
    """Write reviews as JSON-LD. `<` is escaped, since people paste this into a page's script element."""
    items = [
        _without_nulls(
            {
                "@context": "https://schema.org",
                "@type": "ClaimReview",
                "datePublished": review["created_at"].date().isoformat(),
                "author": {"@type": "Person", "name": review["reviewer"]},
                "claimReviewed": review["claim"],
                "reviewRating": {"@type": "Rating", "alternateName": review["decision"]},
                "reviewBody": review["note"],
                "itemReviewed": _work("Claim", review),
            }
        )
        for review in reviews
    ]
    return json.dumps(items, ensure_ascii=False, indent=1).replace("<", "\\u003c").encode()


def _work(kind: str, work: Mapping[str, Any]) -> dict[str, Any]:
    appearances = [_work("CreativeWork", post) for post in work.get("appearances", ())]
    return _without_nulls(
        {
            "@type": kind,
            "identifier": work["identifier"],
            "datePublished": work["time"] and work["time"].isoformat(),
            "appearance": appearances or None,
        }
    )


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}

"""Reviews as schema.org ClaimReview."""

import json
from collections.abc import Iterable, Mapping
from typing import Any


def as_claim_reviews(reviews: Iterable[Mapping[str, Any]]) -> bytes:
    """`<` is escaped, since people paste these into a page's script element."""
    items = [
        _stated(
            {
                "@context": "https://schema.org",
                "@type": "ClaimReview",
                "datePublished": review["created_at"].date().isoformat(),
                "author": {"@type": "Person", "name": review["reviewer"]},
                "claimReviewed": review["claim"],
                "reviewRating": {"@type": "Rating", "alternateName": review["decision"]},
                "reviewBody": review["note"],
                "itemReviewed": _stated(
                    {
                        "@type": "Claim",
                        "identifier": f"{review['dataset']}:{review['news_id']}",
                        "datePublished": review["time"] and review["time"].isoformat(),
                    }
                ),
            }
        )
        for review in reviews
    ]
    return json.dumps(items, ensure_ascii=False, indent=1).replace("<", "\\u003c").encode()


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}

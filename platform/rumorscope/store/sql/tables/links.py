"""Fact-checks, posts' claims, and the links and matches between them."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Text

from rumorscope.store.sql.tables.columns import UtcTime, cascade_key, metadata, required, serial

FACT_CHECKS = ":fact-checks"  # stands for their data set in matches and the outbox; no real one has a colon
SYNTHETIC_CHECK = "synthetic:"  # begins the id of a fact-check that the demo invented
# How far a post has been compared: with the known claims in `matched`, and with the stories in `joined`.
UNMATCHED, MATCHED_BY_WORDING, MATCHED = range(3)

fact_checks = sa.Table(
    "fact_checks",
    metadata,
    required("id", primary_key=True),
    required("claim"),
    *(Column(name, Text) for name in ("rating", "publisher", "url", "published", "headline")),
)

# Each post's claim, and the keys by which it is found.
claims = sa.Table(
    "claims",
    metadata,
    serial(),
    *cascade_key(),
    Column("posted_at", UtcTime),
    Column("decision", Text, index=True),  # one that found something, which makes this a known claim
    required("linked", Boolean, index=True),
    required("matched", Integer, index=True),
    required("joined", Integer, index=True),
    required("encoded", Boolean, index=True),
    *(required(name, LargeBinary) for name in ("wording", "addresses", "meaning")),  # see `sketches.py`
    required("text"),
    sa.Index("claims_by_cascade", "dataset", "news_id", unique=True),
    sqlite_autoincrement=True,
    info={"derived": True},
)

# An inverted index of `claims`: see `claim_keys.py`.
claim_keys = sa.Table(
    "claim_keys",
    metadata,
    required("key", Integer, primary_key=True, autoincrement=False),
    required("texts", Integer),
    required("postings", LargeBinary),
    info={"derived": True},
)


def _pairs(name: str, *columns: Column[str]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        *cascade_key(primary_key=True),
        required("other_dataset", primary_key=True),
        required("other_id", primary_key=True),
        required("similarity", Double),
        required("matched_by"),
        *columns,
        sa.Index(f"{name}_by_other", "other_dataset", "other_id"),
    )


claim_links = _pairs("claim_links")  # the record of the graph's SAME_CLAIM edges
claim_matches = _pairs("claim_matches", required("stance"))  # from a post to a fact-check or a decided post

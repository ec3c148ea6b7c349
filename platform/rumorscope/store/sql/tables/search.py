"""The words by which posts are found. The full-text index over them differs by engine: see its migration."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Text

from rumorscope.store.sql.tables.columns import DERIVED, cascade_key, metadata, of_cascade, required, serial

SEARCH_INDEX = "search_index"

search_words = sa.Table(
    "search_words",
    metadata,
    serial(),
    *cascade_key(),
    required("words"),  # folded, with single spaces between
    Column("address", Text, index=True),
    of_cascade(),
    sa.Index("search_words_by_cascade", "dataset", "news_id", unique=True),
    info=DERIVED,
)


def is_declared(name: str | None, *_: Any) -> bool:
    """Tell Alembic to pass over the full-text index, which SQLAlchemy cannot declare."""
    return not (name or "").startswith(SEARCH_INDEX)

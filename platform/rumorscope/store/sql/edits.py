"""Notes in a case's history that its post was reworded after a decision."""

from collections.abc import Mapping

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.tables import NEWS
from rumorscope.store import sql
from rumorscope.store.sql import contents, tables
from rumorscope.store.sql.packing import unpack

EDIT = "edit"  # a kind of case event


def note_edits(connection: sa.Connection, dataset: str, packed_news: Mapping[str, bytes]) -> None:
    """Add an edit event to each decided case whose title or text changes.

    Call it before these roots replace the stored ones. Text that first arrives, or is erased, is no edit.
    """
    decided = {
        row["news_id"] for row in sql.select_cascades(connection, tables.reviews, dataset, packed_news)
    }
    if not decided:
        return
    new = unpack((packed_news[news_id] for news_id in decided), NEWS)
    both = new.join(contents.read(connection, "news", dataset, decided), "id", suffix="_old")
    edited = both.filter(
        pl.any_horizontal(pl.col(name) != pl.col(f"{name}_old") for name in ("title", "text"))
    )
    events = [
        {"dataset": dataset, "news_id": news_id, "kind": EDIT, "member": "a load"} for news_id in edited["id"]
    ]
    if events:
        connection.execute(tables.case_events.insert(), events)

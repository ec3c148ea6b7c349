"""Models, their verdicts and the alerts that follow."""

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import (
    UtcTime,
    cascade_key,
    created,
    metadata,
    of_dataset,
    required,
    serial,
)

models = sa.Table(
    "models",
    metadata,
    required("name", primary_key=True),
    required("job", Integer),  # the one that trained it, so that a repeated task adds no second model
    required("detector"),
    required("dataset"),
    required("platform"),
    required("synthetic", Boolean),
    Column("language", Text),  # of most of its posts, as an ISO 639 code
    required("folder"),
    required("classes", JSON),
    required("suspicious", JSON),
    required("cascades", Integer),
    Column("metrics", JSON),
    required("training", JSON),  # what it learnt from, and how it did against the model before it
    Column("promoted_at", UtcTime),  # a data set's current model is the one promoted last
    created(),
)

verdicts = sa.Table(
    "verdicts",
    metadata,
    serial(),
    *cascade_key(),
    Column("revision", Text),  # null once the model's snapshot or the author's profile has changed
    required("model"),
    required("risk", Double),
    required("verdict"),
    required("basis"),
    required("probabilities", JSON),
    Column("reason", Text),  # why the verdict is no label
    required("evidence", JSON),  # kept for the current verdict alone
    required("current", Boolean),
    created(),
    sa.Index(
        "one_current_verdict",
        "dataset",
        "news_id",
        unique=True,
        sqlite_where=sa.text('"current"'),
        postgresql_where=sa.text('"current"'),
    ),
    # It holds all that triage ranks by, so that the rows, with their bulky evidence, stay unread.
    sa.Index(
        "verdicts_by_cascade", "dataset", "news_id", "current", "risk", "verdict", "basis", "created_at"
    ),
    of_dataset(),
)

# The revivals that the scheduler has seen of each cascade, so that it alerts only on a later one.
watched = sa.Table(
    "watched",
    metadata,
    *cascade_key(primary_key=True),
    required("revivals", Integer),
    of_dataset(),
)

alerts = sa.Table(
    "alerts",
    metadata,
    serial(),
    *cascade_key(),
    required("kind"),
    Column("risk", Double),
    Column("verdict", Text),
    Column("word", Text),  # the watched one
    created(),
    sa.Index("alerts_by_cascade", "dataset", "news_id"),
    of_dataset(),
    sqlite_autoincrement=True,  # a webhook drops repeats by id, and alerts go when their posts do
)

# Each story's latest alert on each track. It outlasts the post that raised it.
alerted_stories = sa.Table(
    "alerted_stories",
    metadata,
    Column("story", Integer, sa.ForeignKey("stories.id", ondelete="CASCADE"), primary_key=True),
    required("track", primary_key=True),
    Column("through", UtcTime),  # the time of the latest post that it covered
    created(),
)

# The outbox: the alerts that each destination has yet to take.
deliveries = sa.Table(
    "deliveries",
    metadata,
    Column("alert", Integer, sa.ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True),
    required("destination", primary_key=True),
)

destinations = sa.Table(
    "destinations",
    metadata,
    required("key", primary_key=True),  # a hash of its address, without the secrets
    required("failures", Integer),  # in a row
    Column("error", Text),
    Column("retry_at", UtcTime),
    Column("digest_at", UtcTime),  # when the last digest that it took was due
)

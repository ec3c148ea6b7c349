"""The SQL tables. A test fails when they and `migrations/` differ."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

STAGE_NAMES = ("initiation", "burst", "decay", "overall")
STAGE_STATISTICS = ("mean", "std", "negative_ratio", "user_entropy")
SHAPE_COUNTS = ("size", "depth", "breadth", "peak_hour", "last_hour", "burst_voices")
SHAPE_MEASURES = ("virality", "time_to_peak", "last_age", "burst_synchrony")
FACT_CHECKS = ":fact-checks"  # stands for their data set among the claims; no real one has a colon


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no zone, so both engines hold UTC without one."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def _serial() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _created() -> Column[datetime]:
    return Column("created_at", UtcTime, nullable=False, default=now)


def _required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _cascade(**options: Any) -> list[Column[str]]:
    return [_required("dataset", **options), _required("news_id", **options)]


metadata = sa.MetaData()

# `workspace` names this workspace; `graph` names the build of the graph that matches these tables.
facts = sa.Table("facts", metadata, _required("name", primary_key=True), _required("value"))

datasets = sa.Table(
    "datasets",
    metadata,
    _required("name", primary_key=True),
    _required("platform"),
    _required("synthetic", Boolean),
)

loads = sa.Table(
    "loads",
    metadata,
    _serial(),
    _required("dataset"),
    _required("folder"),
    _required("format", Integer),
    _required("applied", Boolean),
    _created(),
)

cascades = sa.Table(
    "cascades",
    metadata,
    *_cascade(primary_key=True),
    _required("revision"),  # a digest of the content
    _required("interactions", Integer),
    Column("posted_at", UtcTime),
    Column("label", Text),
    Column("excerpt", Text),
    Column("author", Text),
)

# Each binary column of these two holds the cascade's rows of a frame: see `contents.py`.
contents = sa.Table(
    "contents",
    metadata,
    *_cascade(primary_key=True),
    *(_required(name, sa.LargeBinary) for name in ("news", "interactions")),
)
enrichments = sa.Table(
    "enrichments",
    metadata,
    *_cascade(primary_key=True),
    *(_required(name, sa.LargeBinary) for name in ("affect", "engagements")),
)

profiles = sa.Table(
    "profiles",
    metadata,
    *(_required(name, primary_key=True) for name in ("platform", "id")),
    Column("name", Text),
    *(Column(name, sa.BigInteger) for name in ("followers", "following", "posts")),
    Column("verified", Boolean),
    Column("verified_type", Text),
    Column("created", UtcTime),
)

graph_changes = sa.Table(
    "graph_changes",
    metadata,
    _serial(),
    _required("kind"),
    _required("scope"),
    _required("ids", JSON),
    sqlite_autoincrement=True,
)

stage_features = sa.Table(
    "stage_features",
    metadata,
    *_cascade(primary_key=True),
    _required("revision"),
    _required("recipe"),
    *(_required(f"{stage}_count", Integer) for stage in STAGE_NAMES),
    *(Column(f"{stage}_{name}", Double) for stage in STAGE_NAMES for name in STAGE_STATISTICS),
    Column("emotion_change", Double),
    Column("burst_start", Double),
    Column("burst_end", Double),
    _required("revivals", Integer),
    *(Column(name, Integer) for name in SHAPE_COUNTS),
    *(Column(name, Double) for name in SHAPE_MEASURES),
)

# The platforms that have CO_ENGAGED edges. They are `whole` until their ENGAGED edges change.
networks = sa.Table(
    "networks", metadata, _required("platform", primary_key=True), _required("whole", Boolean)
)

embeddings = sa.Table(
    "embeddings",
    metadata,
    _required("encoder", primary_key=True),
    _required("text_hash", primary_key=True),
    _required("vector", sa.LargeBinary),
)

models = sa.Table(
    "models",
    metadata,
    _required("name", primary_key=True),
    _required("job", Integer),  # the one that trained it, so that a repeated task adds no second model
    _required("detector"),
    _required("dataset"),
    _required("platform"),
    _required("synthetic", Boolean),
    Column("language", Text),  # of most of its posts, as an ISO 639 code
    _required("folder"),
    _required("classes", JSON),
    _required("suspicious", JSON),
    _required("cascades", Integer),
    Column("metrics", JSON),
    _required("training", JSON),  # what it learnt from, and how it did against the model before it
    Column("promoted_at", UtcTime),  # a data set's current model is the one promoted last
    _created(),
)

verdicts = sa.Table(
    "verdicts",
    metadata,
    _serial(),
    *_cascade(),
    Column("revision", Text),  # null once the model's snapshot or the author's profile has changed
    _required("model"),
    _required("risk", Double),
    _required("verdict"),
    _required("basis"),
    _required("probabilities", JSON),
    Column("reason", Text),  # why the verdict is no label
    _required("evidence", JSON),  # kept for the current verdict alone
    _required("current", Boolean),
    _created(),
    # It holds all that triage ranks by, so that the rows, with their bulky evidence, stay unread.
    sa.Index(
        "verdicts_by_cascade", "dataset", "news_id", "current", "risk", "verdict", "basis", "created_at"
    ),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _serial(),
    _required("step"),
    Column("error", Text),
    _required("bad_input", Boolean, default=False),
    _created(),
)

tasks = sa.Table(
    "tasks",
    metadata,
    _serial(),
    _required("job", Integer, index=True),
    _required("arguments", JSON),
    _required("size", Integer),
    _required("attempts", Integer, default=0),
    _required("done", Boolean, default=False),
    Column("result", JSON),
)

# Cascades on which a step keeps failing. They are tried again when they change.
set_aside = sa.Table(
    "set_aside",
    metadata,
    *_cascade(primary_key=True),
    _required("step", primary_key=True),
    Column("revision", Text),
    _required("job", Integer),
    _required("reason"),
    _created(),
)

reviews = sa.Table(
    "reviews",
    metadata,
    _serial(),
    *_cascade(),
    _required("decision"),
    _required("reviewer"),
    Column("note", Text),
    _created(),
    sa.Index("reviews_by_cascade", "dataset", "news_id"),
)

# Assignments and notes. They are kept apart from decisions, which become training labels.
case_events = sa.Table(
    "case_events",
    metadata,
    _serial(),
    *_cascade(),
    _required("kind"),
    _required("member"),
    Column("text", Text),  # the note, or the assignee
    _created(),
    sa.Index("case_events_by_cascade", "dataset", "news_id"),
)

members = sa.Table("members", metadata, _required("name", primary_key=True), _required("role"))

# Hashes of passwords, sessions and API tokens. No backup holds them.
credentials = sa.Table(
    "credentials",
    metadata,
    _serial(),
    _required("member"),
    _required("kind"),
    _required("digest", index=True),
    Column("label", Text),
    Column("expires_at", UtcTime),
    _created(),
)

visits = sa.Table(
    "visits",
    metadata,
    _required("member", primary_key=True),
    _required("seen_at", UtcTime),
    Column("since", UtcTime),  # when the visit before this one ended
)

# Long work that was asked for over HTTP. Each may start several jobs.
runs = sa.Table(
    "runs",
    metadata,
    _serial(),
    _required("kind"),
    _required("member"),
    _required("state"),
    Column("dataset", Text),
    _required("arguments", JSON),
    Column("progress", JSON),
    Column("result", JSON),
    Column("error", Text),
    _created(),
)

# What the scheduler last saw of each cascade, so that it alerts on a change and only once.
watched = sa.Table(
    "watched",
    metadata,
    *_cascade(primary_key=True),
    _required("alerted", Boolean),
    _required("revivals", Integer),
)

alerts = sa.Table(
    "alerts",
    metadata,
    _serial(),
    *_cascade(),
    _required("kind"),
    Column("risk", Double),
    Column("verdict", Text),
    _required("awaits_webhook", Boolean),
    _created(),
)

saved_queries = sa.Table("saved_queries", metadata, _required("name", primary_key=True), _required("text"))

fact_checks = sa.Table(
    "fact_checks",
    metadata,
    _required("id", primary_key=True),
    _required("claim"),
    *(Column(name, Text) for name in ("rating", "publisher", "url", "published")),
)

# The keys by which each post and fact-check is found. `linked` is false until its matches are stored.
claims = sa.Table(
    "claims",
    metadata,
    *_cascade(primary_key=True),
    Column("revision", Text),
    Column("posted_at", UtcTime),
    _required("text_hash"),
    _required("wording", sa.LargeBinary),
    Column("meaning", sa.LargeBinary),
    Column("encoder", Text),
    _required("linked", Boolean),
)

# The record of the graph's SAME_CLAIM edges, and of the links from posts to fact-checks.
claim_links = sa.Table(
    "claim_links",
    metadata,
    *_cascade(primary_key=True),
    _required("other_dataset", primary_key=True),
    _required("other_id", primary_key=True),
    _required("similarity", Double),
    _required("matched_by"),
    sa.Index("claim_links_by_other", "other_dataset", "other_id"),
)

coordination_searches = sa.Table(
    "coordination_searches",
    metadata,
    _required("dataset", primary_key=True),
    _required("window_seconds", Double),
    _required("false_discovery", Double),
    Column("revision", Text),  # a digest of the cascades' revisions; null once `forget` has erased the pairs
)

coordinated_pairs = sa.Table(
    "coordinated_pairs",
    metadata,
    *(_required(name, primary_key=True) for name in ("dataset", "account", "other", "signal")),
    _required("group", Integer),
    _required("shared", Integer),
    _required("expected", Double),
    _required("q", Double),
    _required("evidence", JSON),
)

# What is made anew from the journal and the other tables.
DERIVED = (cascades, contents, profiles, stage_features, enrichments, networks, graph_changes)


def same_cascade(left: sa.FromClause, right: sa.FromClause) -> sa.ColumnElement[bool]:
    return (left.c.dataset == right.c.dataset) & (left.c.news_id == right.c.news_id)

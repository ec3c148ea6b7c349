"""Posts and profiles as a source stated them, and how a new statement meets the earlier ones."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

import polars as pl

from rumorscope.corpus.tables import KINDS, STANCES, TIME, USERS, conform

POSTS = pl.Schema(
    {
        "id": pl.String(),
        "parent_id": pl.String(),  # null for a root, or for a direct response to `news_id`
        "news_id": pl.String(),  # the root, where the source names it
        "user_id": pl.String(),  # null is nobody
        "time": TIME,
        "yearless": pl.Boolean(),  # the source gave no year: `time` lies in the leap year 2000
        "kind": pl.String(),
        "title": pl.String(),
        "text": pl.String(),
        "url": pl.String(),
        "label": pl.String(),
        "event": pl.String(),
        "domain": pl.String(),
        "valence": pl.Float64(),
        "stance": pl.String(),
    }
)
# Where a row came from and, when it is rejected, why. Never stored with the post.
ORIGIN = pl.Schema(
    {
        "source": pl.Int32(),  # which of a load's files or research folders
        "file": pl.String(),
        "line": pl.Int64(),
        "embedded": pl.Boolean(),  # a copy inside another post, which may come many times and cut short
        "stated_time": pl.String(),
        "raw": pl.String(),  # what could not be read into fields
        "problem": pl.String(),
    }
)
ROWS = pl.Schema({**POSTS, **ORIGIN})

EARLIEST, LATEST = datetime(1990, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
LONGEST_ID = 500

NO_ID = "no id"
UNUSABLE_TIME = "unusable time"
DUPLICATE = "duplicate"
CONTRADICTS_LABEL = "contradicts an earlier label"
ID_TAKEN = "another post has this id"
NOT_A_POST = "not a post"
NO_TIMES = "a response in a file without times"

# The post that leads towards the root. A root names itself.
UPWARD = pl.coalesce("news_id", "parent_id", "id")


@dataclass(frozen=True)
class Source:
    """How a file, or a research set's folder, was understood."""

    file: str = "the input"
    format: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # our field -> the file's column
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: str | None = None  # why it was not read


@dataclass(frozen=True, eq=False)
class Records:
    """A bounded batch from a reader. Absent columns are filled in, and unusable rows get a `problem`."""

    posts: pl.DataFrame
    users: pl.DataFrame = field(default_factory=USERS.to_frame)
    dataset: str | None = None
    platform: str | None = None
    source: Source = field(default_factory=Source)

    def checked(self) -> Self:
        posts = _tidy(conform(self.posts, ROWS)).with_columns(
            pl.col("id", "parent_id", "news_id", "user_id").str.strip_chars(),
            pl.col("kind", "label", "stance").str.strip_chars().str.to_lowercase(),
        )
        usable_time = pl.col("time").is_between(EARLIEST, LATEST).fill_null(False)
        untimed_root = (pl.col("id") == UPWARD) & pl.col("time").is_null() & pl.col("stated_time").is_null()
        longest_id = pl.max_horizontal(pl.col("id", "parent_id", "news_id", "user_id").str.len_bytes())
        checks = {
            NO_ID: pl.col("id").is_null(),
            f"id longer than {LONGEST_ID} bytes": longest_id > LONGEST_ID,
            UNUSABLE_TIME: ~usable_time & ~untimed_root,
            f"kind is not one of {', '.join(KINDS)}": ~pl.col("kind").is_in(KINDS),
            f"stance is not one of {', '.join(STANCES)}": ~pl.col("stance").is_in(STANCES),
            "valence is not between -1 and 1": ~pl.col("valence").is_between(-1, 1),
        }
        problem = pl.coalesce("problem", *(pl.when(bad).then(pl.lit(why)) for why, bad in checks.items()))
        posts = posts.with_columns(problem=problem, time=pl.when(usable_time).then("time")).with_columns(
            stated_time=pl.when(pl.col("time").is_null() | pl.col("yearless")).then("stated_time"),
            yearless=pl.when(pl.col("time").is_not_null()).then(pl.col("yearless").fill_null(False)),
        )
        users = _tidy(conform(self.users, USERS)).filter(pl.col("id").str.len_bytes() <= LONGEST_ID)
        created = pl.when(pl.col("created").is_between(EARLIEST, LATEST)).then("created")
        return replace(self, posts=posts, users=users.with_columns(created=created))


def _tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Blank text is null. NUL, which Postgres cannot hold, becomes the replacement character."""
    text = pl.col(pl.String).exclude("file", "raw", "problem")
    return frame.with_columns(pl.when(text.str.contains(r"\S")).then(text.str.replace_all("\0", "\ufffd")))


def distinct_posts(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Splits usable rows into one post for each id, and the rows that are rejected.

    An embedded copy of a post that is stated elsewhere is in neither.
    """
    embedded = pl.col("embedded").fill_null(False)
    rows, unlike_stored = _same_posts(rows, stored)
    has_text = pl.col("id").is_in(stored.drop_nulls("text")["id"].implode())
    rows = rows.with_columns(text=pl.when(~(embedded & has_text)).then("text"))
    rows, contradicting = _same_labels(rows, stored)

    # Repeated rows are ranked by content, so their order in the file changes nothing.
    is_repeated = rows["id"].is_duplicated()
    own_parent = pl.col("parent_id").eq_missing(pl.col("id"))
    repeated = rows.filter(is_repeated).sort(
        embedded, own_parent, "yearless", "time", *POSTS, nulls_last=True
    )
    repeated, unlike_first = _same_posts(repeated, repeated.unique("id", keep="first"))
    posts = pl.concat([rows.filter(~is_repeated).select(*POSTS), _first_stated(repeated.select(*POSTS))])
    rejected = [
        pl.concat([unlike_stored, unlike_first]).with_columns(problem=pl.lit(ID_TAKEN)),
        contradicting.with_columns(problem=pl.lit(CONTRADICTS_LABEL)),
        repeated.filter(~pl.col("id").is_first_distinct(), ~embedded).with_columns(problem=pl.lit(DUPLICATE)),
    ]
    return posts, pl.concat(rejected).select(*ROWS)


def _same_posts(rows: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that can be the known post of their id, edited or timed anew, and those that cannot."""
    if known.is_empty():
        return rows, rows.clear()

    def differs(name: str) -> pl.Expr:
        return (pl.col(name) != pl.col(f"{name}_known")).fill_null(False)

    fields = ["id", "user_id", "time", "parent_id", "title", "text"]
    both = rows.select(fields).join(
        known.select(fields), on="id", how="left", suffix="_known", maintain_order="left"
    )
    same_time = (pl.col("time") == pl.col("time_known")).fill_null(False)
    other_content = differs("parent_id") | differs("title") | differs("text")
    is_other = both.select(differs("user_id") | (other_content & ~same_time)).to_series()
    return rows.filter(~is_other), rows.filter(is_other)


def _same_labels(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that agree with the first label of their id, and those that contradict it."""
    labels = pl.concat([stored.select("id", "label"), rows.select("id", "label")]).drop_nulls()
    first = rows.select("id").join(labels.unique("id", keep="first"), "id", "left", maintain_order="left")
    contradicts = (rows["label"] != first["label"]).fill_null(False)
    return rows.filter(~contradicts), rows.filter(contradicts)


def distinct_users(users: pl.DataFrame) -> pl.DataFrame:
    """One profile for each account. A post count only grows, so the highest marks the newest profile."""
    return _first_stated(users.sort("posts", *USERS, descending=True, nulls_last=True))


def changes(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The rows of `new` that add or change something, with the stored values that they leave unsaid."""
    both = new.join(stored, on="id", how="left", suffix="_stored", maintain_order="left")
    fields = [name for name in new.columns if name != "id"]
    both = both.with_columns(pl.coalesce(name, f"{name}_stored") for name in fields)
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_stored")) for name in fields)
    return both.filter(differs | ~pl.col("id").is_in(stored["id"].implode())).select(new.columns)


def _first_stated(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by("id", maintain_order=True).agg(pl.all().drop_nulls().first())

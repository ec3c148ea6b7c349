"""Posts and profiles as a source stated them."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

import polars as pl

from rumorscope.corpus.links import links_of
from rumorscope.corpus.tables import DETAILS, KINDS, STANCES, STATED_COUNTS, TIME, USERS, conform, empty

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
        **DETAILS,
        "deleted": pl.Boolean(),  # true or null
        "collected": pl.Boolean(),  # true if a watch or a fetch brought it, and no file has stated it
        "version_of": pl.String(),  # the first id of a post that gets a new one with each edit
        "hidden": pl.Boolean(),  # true while its account is deactivated, or null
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
LANGUAGE = r"^([a-z]{2}|[a-pr-tv-y][a-z]{2})(?:[-_]|$)"  # codes for none start with q, u or z

NO_ID = "no id"
UNUSABLE_TIME = "unusable time"
DUPLICATE = "duplicate"
CONTRADICTS_LABEL = "contradicts an earlier label"
ID_TAKEN = "another post has this id"
IN_TWO_PLACES = "the same post is under another story or parent, and can have only one"
ORIGINAL_GONE = "a repost of a post that is unavailable"
NOT_A_POST = "not a post"
NO_ORIGINAL = "a repost or a like that names no original"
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
    users: pl.DataFrame = field(default_factory=lambda: empty(USERS))
    dataset: str | None = None
    platform: str | None = None
    source: Source = field(default_factory=Source)

    def checked(self) -> Self:
        posts = _tidy(conform(_with_details(self.posts), ROWS)).with_columns(
            pl.col("id", "parent_id", "news_id", "user_id").str.strip_chars(),
            pl.col("kind", "label", "stance").str.strip_chars().str.to_lowercase(),
        )
        usable_time = pl.col("time").is_between(EARLIEST, LATEST).fill_null(False)
        needs_no_time = (pl.col("id") == UPWARD) | pl.any_horizontal(
            pl.col("deleted", "version_of").is_not_null()
        )
        untimed = needs_no_time & pl.col("time").is_null() & pl.col("stated_time").is_null()
        longest_id = pl.max_horizontal(pl.col("id", "parent_id", "news_id", "user_id").str.len_bytes())
        checks = {
            NO_ID: pl.col("id").is_null(),
            f"id longer than {LONGEST_ID} bytes": longest_id > LONGEST_ID,
            UNUSABLE_TIME: ~usable_time & ~untimed,
            f"kind is not one of {', '.join(KINDS)}": ~pl.col("kind").is_in(KINDS),
            f"stance is not one of {', '.join(STANCES)}": ~pl.col("stance").is_in(STANCES),
            "valence is not between -1 and 1": ~pl.col("valence").is_between(-1, 1),
        }
        problem = pl.coalesce("problem", *(pl.when(bad).then(pl.lit(why)) for why, bad in checks.items()))
        posts = posts.with_columns(problem=problem, time=pl.when(usable_time).then("time")).with_columns(
            stated_time=pl.when(pl.col("time").is_null() | pl.col("yearless")).then("stated_time"),
            yearless=pl.when(pl.col("time").is_not_null()).then(pl.col("yearless").fill_null(False)),
        )
        if self.users.is_empty():
            return replace(self, posts=posts, users=empty(USERS))
        users = _tidy(conform(self.users, USERS)).filter(pl.col("id").str.len_bytes() <= LONGEST_ID)
        created = pl.when(pl.col("created").is_between(EARLIEST, LATEST)).then("created")
        return replace(self, posts=posts, users=users.with_columns(created=created))


def _with_details(posts: pl.DataFrame) -> pl.DataFrame:
    """Finds the links, and tidies the other details that the source gave."""
    if posts.width and not isinstance(posts.schema.get("links"), pl.List):
        posts = posts.with_columns(links_of(posts))
    tidied = []
    if "language" in posts:
        tidied.append(
            pl.col("language").cast(pl.String).str.strip_chars().str.to_lowercase().str.extract(LANGUAGE)
        )
    if "counted_at" in posts:
        has_counts = pl.any_horizontal(
            False, *(pl.col(name).is_not_null() for name in STATED_COUNTS if name in posts)
        )
        tidied.append(pl.when(has_counts).then("counted_at").alias("counted_at"))
    times = [pl.col(name).cast(TIME) for name in ("counted_at", "edited_at") if name in posts]
    if not tidied and not times:
        return posts
    return posts.with_columns(tidied).with_columns(
        pl.when(time.is_between(EARLIEST, LATEST)).then(time) for time in times
    )


def _tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Blank text is null. NUL, which Postgres cannot hold, becomes the replacement character."""
    filled = [column.name for column in frame if column.dtype == pl.String and column.count()]
    text = pl.col([name for name in filled if name not in ("file", "raw", "problem")])
    return frame.with_columns(pl.when(text.str.contains(r"\S")).then(text.str.replace_all("\0", "\ufffd")))

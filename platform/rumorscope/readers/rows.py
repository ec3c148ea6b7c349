"""Converting text columns under our field names to `Records`: the last step of most readers."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

import polars as pl
from xxhash import xxh3_64_hexdigest

from rumorscope.corpus.records import ROWS, Records, Source
from rumorscope.corpus.tables import DETAILS, STATED_COUNTS, USERS
from rumorscope.readers.grids import as_text
from rumorscope.readers.times import Times

Row = dict[str, Any]  # a post's fields, its author's, and those of `ORIGIN`

PROFILE = [name for name in USERS if name != "id"]
TEXT = [name for name in (*ROWS, *PROFILE) if ROWS.get(name, pl.String) == pl.String and name not in DETAILS]
TEXT += ["time", "valence"]
CLOCK_SKEW = timedelta(minutes=1)  # within it, a post has one time whichever server received it
MULTIPLES = {"k": 1e3, "m": 1e6, "万": 1e4}
MISSING = ["", "-", "n/a", "#n/a", "na", "<na>", "nan", "nat", "none", "null", "\\n"]
TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
TRUTH |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)


def frame_of(rows: Sequence[Row]) -> pl.DataFrame:
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain.from_iterable(rows))}
    return pl.DataFrame(
        {
            name: pl.Series(values, dtype=ROWS[name]) if name in ("line", "embedded") else as_text(values)
            for name, values in columns.items()
        }
    )


def stated(column: str, *also_missing: str) -> pl.Expr:
    """Strip a column's spaces, and turn words for a missing value, such as `n/a`, into null."""
    value = pl.col(column).str.strip_chars()
    return pl.when(~value.str.to_lowercase().is_in([*MISSING, *also_missing])).then(value).alias(column)


def truth(column: str) -> pl.Expr:
    return stated(column).str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.Boolean)


def count(column: str) -> pl.Expr:
    """Parse a count as people and pages write it: `12,345`, `1.2K` or `3万`."""
    text = (
        pl.col(column)
        .str.normalize("NFKC")
        .str.replace_all(r"[,.\s'](\d{3})\b", "$1")
        .str.strip_chars(" +")
        .str.to_lowercase()
    )
    number = text.str.strip_chars_end("km万 ").str.replace(",", ".").cast(pl.Float64, strict=False)
    multiple = text.str.tail(1).replace_strict(MULTIPLES, default=1.0)
    return (number * multiple).round().cast(pl.Int64, strict=False).alias(column)


def as_id(value: pl.Expr) -> pl.Expr:
    """Strip what spreadsheets add to a numeric id: `'123`, `="123"`, `.0` or thousands separators."""
    bare = value.str.replace(r"""^(?:'(\d+)|="(\d+)"|(-?\d+)\.0+)$""", "$1$2$3")
    is_grouped = value.str.contains(r"^\d{1,3}(?:[,.\s]\d{3}){4,}$")
    return (
        pl.when(is_grouped).then(pl.when(is_grouped).then(value).str.replace_all(r"\D", "")).otherwise(bare)
    )


def content_ids(rows: pl.DataFrame) -> pl.Series:
    """Hash each post's title, text, author and time into an id. Its file and label play no part."""
    fields = [pl.col(name).fill_null("") for name in ("title", "text", "user_id", "time") if name in rows]
    contents = rows.select(pl.concat_str(fields, separator="\0").str.strip_chars("\0 ")).to_series()
    return as_text([xxh3_64_hexdigest(content.encode()) if content else None for content in contents])


def records_of(
    rows: pl.DataFrame,
    times: Times,
    dataset: str | None = None,
    platform: str | None = None,
    notes: tuple[str, ...] = (),
) -> Records:
    has_profiles = any(name in rows for name in PROFILE)
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in TEXT if name not in rows)
    rows = rows.with_columns(stated("time"), stated("valence"))
    valence = pl.col("valence").str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
    unreadable = pl.col("valence").is_not_null() & valence.is_null()
    posts = rows.with_columns(
        stated_time="time",
        time=times.parse(rows["time"], rows.get_column("line", default=None)),
        valence=valence,
        raw=pl.coalesce("raw", pl.when(unreadable).then("valence")),
        problem=pl.coalesce("problem", pl.when(unreadable).then(pl.lit("valence is not a number"))),
    )
    posts = _with_details(posts, times)
    users = _users(rows, times) if has_profiles else USERS.to_frame()
    return Records(posts, users, dataset, platform, Source(notes=(*notes, *times.notes)))


def _with_details(posts: pl.DataFrame, times: Times) -> pl.DataFrame:
    """Parse the optional columns: counts, further times, `deleted` and `media`.

    A `time` later than `received`, when the platform first saw the post, is replaced by `received`.
    """
    stated_times = [name for name in ("counted_at", "edited_at", "received") if name in posts]
    posts = posts.with_columns(
        *(count(name) for name in STATED_COUNTS if name in posts),
        *(times.parse(posts[name]).alias(name) for name in stated_times),
        *([truth("deleted").replace(False, None)] if "deleted" in posts else []),
        *([pl.col("media").str.json_decode(DETAILS["media"])] if "media" in posts else []),
    )
    if "received" not in posts:
        return posts
    return posts.with_columns(
        time=pl.when(pl.col("received") + CLOCK_SKEW < pl.col("time")).then("received").otherwise("time")
    )


def _users(rows: pl.DataFrame, times: Times) -> pl.DataFrame:
    users = rows.select(pl.col("user_id").str.strip_chars().alias("id"), *PROFILE).unique(maintain_order=True)
    users = users.filter(pl.any_horizontal(pl.col(PROFILE) != ""))
    return users.with_columns(
        *map(count, ("followers", "following", "posts")),
        truth("verified"),
        created=times.parse(users["created"]),
    )

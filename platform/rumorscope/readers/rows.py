"""From text under our field names to `Records`: the last step of most readers."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl
from xxhash import xxh3_64_hexdigest

from rumorscope.corpus.records import ROWS, Records, Source
from rumorscope.corpus.tables import USERS
from rumorscope.readers.grids import as_text
from rumorscope.readers.times import Times

Row = dict[str, Any]  # a post's fields, its author's, and those of `ORIGIN`

PROFILE = [name for name in USERS if name != "id"]
TEXT = [name for name in (*ROWS, *PROFILE) if name not in ("source", "line", "embedded", "yearless")]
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
    """Without the spaces around it, and null where it is a word for nothing."""
    value = pl.col(column).str.strip_chars()
    return pl.when(~value.str.to_lowercase().is_in([*MISSING, *also_missing])).then(value).alias(column)


def content_ids(rows: pl.DataFrame) -> pl.Series:
    """Ids for posts that have none: the same in every file, and silent about the file and the label."""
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
    users = _users(rows, times) if has_profiles else USERS.to_frame()
    return Records(posts, users, dataset, platform, Source(notes=(*notes, *times.notes)))


def _users(rows: pl.DataFrame, times: Times) -> pl.DataFrame:
    users = rows.select(pl.col("user_id").str.strip_chars().alias("id"), *PROFILE).unique(maintain_order=True)
    users = users.filter(pl.any_horizontal(pl.col(PROFILE) != ""))
    counts = (
        pl.col("followers", "following", "posts").str.replace_all(r"[,.\s'](\d{3})", "$1").str.strip_chars()
    )
    return users.with_columns(
        counts.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False),
        stated("verified").str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.Boolean),
        created=times.parse(users["created"]),
    )

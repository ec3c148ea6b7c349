"""The three tables of clean cascades."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import lru_cache
from typing import Self

import polars as pl

from rumorscope.corpus.trees import shape

TIME = pl.Datetime("us", "UTC")
CONSTANT_FROM = 2000  # rows, from which an absent column is a constant: slower to make, and taking no room
KINDS = ("reply", "repost", "quote", "like")
STANCES = ("support", "deny", "query", "comment")

STATED_COUNTS = ("stated_reposts", "stated_replies", "stated_likes")
# What a platform says about a post beside its words. No detector reads these.
DETAILS = pl.Schema(
    {
        "links": pl.List(pl.Struct({"url": pl.String(), "domain": pl.String()})),
        "media": pl.List(pl.Struct({"address": pl.String(), "kind": pl.String(), "alt": pl.String()})),
        "address": pl.String(),  # the post's own
        "language": pl.String(),
        **dict.fromkeys(STATED_COUNTS, pl.Int64()),
        "counted_at": TIME,  # when the counts were seen, if the source says
        "edited_at": TIME,
    }
)
NEWS = pl.Schema(
    {
        "id": pl.String(),
        "author": pl.String(),
        "time": TIME,
        "title": pl.String(),
        "text": pl.String(),
        "url": pl.String(),
        "label": pl.String(),
        "event": pl.String(),
        "domain": pl.String(),
        "placeholder": pl.Boolean(),  # the root is known only from its replies
        **DETAILS,
        "deleted": pl.Boolean(),  # true or null
    }
)
INTERACTIONS = pl.Schema(
    {
        "id": pl.String(),
        "news_id": pl.String(),
        "parent_id": pl.String(),
        "user_id": pl.String(),
        "time": TIME,
        "kind": pl.String(),
        "text": pl.String(),
        "given_valence": pl.Float64(),  # brought by the user; stands in for the affect model's
        "given_stance": pl.String(),
        "age": pl.Float64(),  # seconds since the root
        "depth": pl.Int64(),  # 1 for a response to the root
        "reach": pl.Int64(),  # interactions downstream
        "reattached": pl.Boolean(),  # its stated parent is absent, or closed a cycle
        **DETAILS,
    }
)
USERS = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "followers": pl.Int64(),
        "following": pl.Int64(),
        "posts": pl.Int64(),
        "verified": pl.Boolean(),
        "verified_type": pl.String(),
        "created": TIME,
    }
)

# Content comes before the id, so that renaming ids leaves a cascade's sequence as it was.
TIME_ORDER = ("news_id", "time", "depth", "text", "kind", "given_valence", "given_stance", "id")


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Return exactly the schema's columns and types. Absent columns are filled with nulls."""
    dtypes = {name: dtype for name, dtype in zip(frame.columns, frame.dtypes, strict=True) if name in schema}
    if not dtypes:
        return empty(schema).clear(frame.height)
    frame = frame[[name for name in schema if name in dtypes]]
    if casts := [pl.col(name).cast(schema[name]) for name, dtype in dtypes.items() if dtype != schema[name]]:
        frame = frame.with_columns(casts)
    if len(dtypes) == len(schema):
        return frame
    if frame.height < CONSTANT_FROM:
        return pl.concat([empty(schema), frame], how="diagonal")
    absent = (pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in dtypes)
    return frame.with_columns(absent)[list(schema)]


def stacked(frames: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """Concatenate frames and conform them. A column that is null in all of them takes no memory."""
    return conform(pl.concat(map(filled, frames), how="diagonal"), schema)


def empty(schema: pl.Schema) -> pl.DataFrame:
    """Return a frame with no rows.

    It is cached, since making one costs more than most work on small frames.
    """
    return _empty(tuple(schema.items())).clone()


@lru_cache
def _empty(columns: tuple[tuple[str, pl.DataType], ...]) -> pl.DataFrame:
    return pl.Schema(columns).to_frame()


def filled(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop the all-null columns, except the first. `conform` brings them back."""
    nulls = zip(frame.columns, frame.null_count().row(0), strict=True)
    return frame[[name for place, (name, count) in enumerate(nulls) if not place or count < frame.height]]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Whole cascades of one platform. Each cascade's interactions lie together, in time order.

    Features may add columns. `extractors` then records which model made them, so none is run twice.
    """

    news: pl.DataFrame
    interactions: pl.DataFrame
    users: pl.DataFrame = field(default_factory=lambda: empty(USERS))
    platform: str = "default"
    extractors: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.news.height

    def __repr__(self) -> str:
        return f"Corpus({len(self):,} news, {self.interactions.height:,} interactions, on {self.platform})"

    def select(self, news_ids: Iterable[str] | pl.Series) -> Self:
        """Keep these cascades, with `news` in this order."""
        wanted = pl.Series("id", news_ids, pl.String).to_frame()
        if wanted["id"].equals(self.news["id"]):
            return self
        news = wanted.join(self.news, on="id", maintain_order="left")
        interactions = self.interactions.filter(pl.col("news_id").is_in(news["id"].implode()))
        return replace(self, news=news, interactions=interactions)

    def within(self, age: timedelta) -> Self:
        """Cut each cascade to what was known at that age. Counts that were stated later are dropped too."""
        early = self.interactions.filter(pl.col("age") <= age.total_seconds())
        news = self.news
        if any(name in news and news[name].count() for name in STATED_COUNTS):
            was_seen = pl.col("counted_at") <= pl.col("time") + age
            news = news.with_columns(pl.when(was_seen).then(pl.col(*STATED_COUNTS, "counted_at")))
        return replace(self, news=news, interactions=shape(early).sort(TIME_ORDER))

    def at_ages(self, ages: Sequence[timedelta]) -> Self:
        """Copy each cascade once for each age, under new ids, so that all can be scored in one pass."""

        def copy(number: int, early: Self) -> Self:
            news = early.news.with_columns(pl.col("id") + f"\0{number}")
            interactions = early.interactions.with_columns(
                pl.col("id", "news_id", "parent_id") + f"\0{number}"
            )
            return replace(early, news=news, interactions=interactions)

        return self.concat([copy(number, self.within(age)) for number, age in enumerate(ages)])

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return replace(
            parts[0],
            news=pl.concat(part.news for part in parts),
            interactions=pl.concat(part.interactions for part in parts),
            users=pl.concat(part.users for part in parts).unique("id", maintain_order=True),
        )

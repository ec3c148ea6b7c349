"""From stated posts to cascades: membership, placeholders and repairs, for every format."""

import numpy as np
import polars as pl

from rumorscope.corpus.records import UPWARD
from rumorscope.corpus.tables import INTERACTIONS, NEWS, TIME_ORDER, USERS, Corpus, conform, empty
from rumorscope.corpus.threads import NAMED_THREAD, with_named_roots, with_response_labels
from rumorscope.corpus.trees import TOP, climb, cycle_starts, rows_of, shape
from rumorscope.corpus.versions import lasting_ids, with_edits_merged, without_deleted

MISSING_ROOT = "missing root"
MISSING_PARENT = "missing parent"
CYCLE = "cycle"
BEFORE_ROOT = "time before root"
MISSING_YEAR = "missing year"
REPAIRS = pl.Schema({"id": pl.String(), "repair": pl.String()})


def clean(
    posts: pl.DataFrame, users: pl.DataFrame | None = None, platform: str = "default"
) -> tuple[Corpus, pl.DataFrame]:
    """Builds cascades from posts with distinct ids. Also returns each repair, as `id` and `repair`."""
    return clean_placed(place(posts), users, platform)


def clean_placed(
    posts: pl.DataFrame, users: pl.DataFrame | None = None, platform: str = "default"
) -> tuple[Corpus, pl.DataFrame]:
    """The second half of `clean`, for posts that have been through `place`."""
    posts, renamed = with_named_roots(
        without_deleted(with_edits_merged(posts.with_columns(news_id="cascade")))
    )
    is_root = pl.col("id") == pl.col("news_id")
    responses = posts.filter(~is_root).with_columns(parent_id=pl.coalesce("parent_id", "news_id"))
    news, label_repairs = with_response_labels(_news(posts.filter(is_root), responses), responses)

    roots = news.select(news_id="id", root_time="time", no_root="placeholder")
    responses = _with_years(responses.join(roots, on="news_id", maintain_order="left"))
    responses = shape(responses.with_columns(stated_parent="parent_id", reattached=False))
    repairs = {
        **_reattachments(responses),
        MISSING_ROOT: responses["id"].filter(
            responses["no_root"] & (responses["stated_parent"] == responses["news_id"])
        ),
        BEFORE_ROOT: responses["id"].filter(responses["time"] < responses["root_time"]),
        MISSING_YEAR: responses["id"].filter(responses["yearless"]),
        NAMED_THREAD: renamed["id"],
        **{reason: rows["id"] for reason, rows in label_repairs.items()},
    }
    repairs[CYCLE] = pl.concat([repairs[CYCLE], posts["id"].filter(posts["looped"])])

    time = pl.max_horizontal("time", "root_time")
    interactions = responses.with_columns(
        time=time,
        age=(time - pl.col("root_time")).dt.total_microseconds() / 1e6,
        kind=pl.coalesce("kind", pl.when(pl.col("text").is_null()).then(pl.lit("repost")), pl.lit("reply")),
        given_valence="valence",
        given_stance="stance",
    )
    corpus = Corpus(
        news,
        conform(interactions, INTERACTIONS).sort(TIME_ORDER),
        empty(USERS) if users is None else users,
        platform,
    )
    made = [ids.to_frame().with_columns(repair=pl.lit(reason)) for reason, ids in repairs.items() if len(ids)]
    return corpus, pl.concat([empty(REPAIRS), *made])


def _reattachments(responses: pl.DataFrame) -> dict[str, pl.Series]:
    """The ids of the responses that moved under the root, by the reason."""
    moved = responses["id", "news_id", "stated_parent"].filter(responses["reattached"])
    if moved.is_empty():
        return dict.fromkeys((MISSING_PARENT, CYCLE), moved["id"])
    parents = responses.select("news_id", stated_parent="id")
    return {
        MISSING_PARENT: moved.join(parents, parents.columns, "anti", maintain_order="left")["id"],
        CYCLE: moved.join(parents, parents.columns, "semi", maintain_order="left")["id"],
    }


def place(posts: pl.DataFrame) -> pl.DataFrame:
    """Sorts by time and adds `cascade`, the end of each post's chain. A loop ends at its earliest post."""
    posts = posts.sort("time", "text", "id", nulls_last=True)
    upward = posts.select(UPWARD).to_series()
    parent = rows_of(upward, posts["id"])
    is_absent = parent == TOP
    parent[parent == np.arange(len(parent))] = TOP
    looped = np.zeros(len(parent), bool)
    looped[cycle_starts(parent)] = True
    parent[looped] = TOP
    top, _, _ = climb(parent)
    chain_end = upward.zip_with(pl.Series(is_absent), posts["id"])
    cascade = chain_end.gather(top)
    if posts["version_of"].count():
        cascade = cascade.replace(*lasting_ids(posts))
    return posts.with_columns(cascade=cascade, looped=looped)


def _news(roots: pl.DataFrame, responses: pl.DataFrame) -> pl.DataFrame:
    """The roots, and a placeholder for each that is absent. With no time, a root takes its first reply's."""
    first_response = responses.group_by(id="news_id").agg(
        first_time=pl.coalesce(pl.col("time").filter(~pl.col("yearless")).min(), pl.col("time").min())
    )
    news = roots.with_columns(placeholder=False).join(first_response, on="id", how="full", coalesce=True)
    news = news.with_columns(
        author="user_id",
        time=pl.coalesce("time", "first_time"),
        placeholder=pl.col("placeholder").fill_null(True),
    )
    if responses["stated_reposts"].count():
        # X gives a retweet its original's count, which is all that a search says of an absent original.
        reposts = (
            responses.filter(kind="repost")
            .group_by(id="news_id")
            .agg(relayed=pl.col("stated_reposts").max(), relayed_at=pl.col("counted_at").max())
        )
        is_relayed = pl.col("placeholder") & (pl.col("relayed") > 0)
        news = news.join(reposts, on="id", how="left").with_columns(
            stated_reposts=pl.when(is_relayed).then("relayed").otherwise("stated_reposts"),
            counted_at=pl.when(is_relayed).then("relayed_at").otherwise("counted_at"),
        )
    return conform(news, NEWS).sort("id")


def _with_years(responses: pl.DataFrame) -> pl.DataFrame:
    """Moves each date without a year to its first occurrence since the root, give or take a day."""

    def shifted(years: pl.Expr) -> pl.Expr:
        return pl.col("time").dt.offset_by(pl.format("{}y", years))

    if not responses["yearless"].any():
        return responses
    since = pl.col("root_time") - pl.duration(days=1)
    years = since.dt.year() - pl.col("time").dt.year()
    dated = responses.filter("yearless").with_columns(time=shifted(years + (shifted(years) < since)))
    return pl.concat([responses.filter(~pl.col("yearless")), dated]).sort("time", "text", "id")

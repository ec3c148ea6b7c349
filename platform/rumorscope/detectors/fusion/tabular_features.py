"""The tabular features that fusion's trees read, by signal. What a cascade cannot show is null."""

from math import inf

import polars as pl

from rumorscope.affect import EMOTIONS, STANCES
from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import rows_of
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.signals import Signal
from rumorscope.features.extractors import BARE_REPOST
from rumorscope.features.lifecycle import STAGES, with_stages
from rumorscope.features.profiles import author_profiles, kind_ranks
from rumorscope.features.stages import stage_features

FIRST_REPLIES = 20
MARKS = {
    "numbers": r"\d+",
    "links": "https?:",
    "hashtags": "#",
    "mentions": "@",
    "quotes": '["“”「]',
    "colons": "[:：] ?[^/]",
    "headings": "【",
    "stops": r"\. |。",
    "exclamations": "[!！]",
    "questions": "[?？]",
    "capitals": r"\b\p{Lu}{2,}\b",
    "names": r"\b\p{Lu}\p{Ll}",
    "persons": r"(?i)\b(?:i|we|my|our|you|your)\b|[我你]",
    "characters": r"\S",
}


def post_features(corpus: Corpus, usual: Arrays) -> dict[Signal, pl.DataFrame]:
    text = pl.concat_str("title", "text", separator=" ", ignore_nulls=True).replace("", None)
    marks = {name: text.str.count_matches(pattern) for name, pattern in MARKS.items()}
    authors = author_profiles(corpus)
    return {
        "style": corpus.news.select(pl.when(text.is_not_null()).then(pl.col("valence", *EMOTIONS)), **marks),
        "profile": authors.select(
            "followers",
            "following",
            "posts",
            ratio=pl.col("followers") / (1 + pl.col("following").abs()),
            kind=pl.when(pl.col("kind").is_not_null()).then(pl.Series(kind_ranks(authors, usual))),
        ),
    }


def crowd_rows(corpus: Corpus) -> pl.DataFrame:
    """Select the interactions' columns that `crowd_features` needs. None depends on a later row."""
    text, cascade = pl.col("text").fill_null(""), rows_of(corpus.interactions["news_id"], corpus.news["id"])
    return corpus.interactions.select(
        "user_id", "age", "depth", "stance", "valence", *EMOTIONS,
        news_id=pl.Series(cascade),
        parent=pl.Series(rows_of(corpus.interactions["parent_id"], corpus.interactions["id"])),
        length=text.str.len_chars(),
        has_link=text.str.contains("https?:"),
        has_question=text.str.contains("[?？]"),
        mentions=text.str.count_matches("@", literal=True),
        is_author=pl.col("user_id") == corpus.news["author"].gather(cascade),
    )  # fmt: skip


def crowd_features(
    corpus: Corpus, rows: pl.DataFrame, age: float = inf
) -> tuple[dict[Signal, pl.DataFrame], Floats]:
    """Return each signal's features from the interactions up to that age, and how many have words."""
    rows = rows.filter(pl.col("age") <= age)
    worded = rows.filter(pl.col("stance") != BARE_REPOST)
    posts = pl.DataFrame({"id": range(len(corpus))}, {"id": pl.Int64})

    def by_post(interactions: pl.DataFrame, *figures: pl.Expr, **named: pl.Expr) -> pl.DataFrame:
        found = interactions.group_by(id="news_id").agg(*figures, **named)
        return posts.join(found, on="id", how="left", maintain_order="left").drop("id")

    ages, stance, depth = pl.col("age"), pl.col("stance"), pl.col("depth")
    pace = by_post(
        rows,
        *(ages.quantile(share, "lower").alias(f"age_{share}") for share in (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)),
        *((ages <= seconds).sum().alias(f"by_{seconds}") for seconds in (60, 600, 3600)),
        size=pl.len(),
        mean_depth=depth.mean(),
        most_depth=depth.max(),
        direct=(depth == 1).mean(),
        answered=(pl.col("parent").n_unique() - 1) / pl.len(),
    ).with_columns(pl.col("size").fill_null(0))
    stances = by_post(
        worded,
        *((stance == name).mean().alias(name) for name in STANCES),
        *((stance == name).head(FIRST_REPLIES).mean().alias(f"first_{name}") for name in ("deny", "query")),
        pl.col("length", "has_link", "has_question", "mentions", "is_author").mean(),
        worded=pl.len(),
    )
    emotions = by_post(
        worded, pl.col("valence", *EMOTIONS).cast(pl.Float64).mean(), spread=pl.col("valence").std()
    )
    emotions = emotions.with_columns(gap=pl.col("valence") - corpus.news["valence"])
    stages = stage_features(posts, with_stages(rows.select("news_id", "user_id", "age", "valence")))
    stages = stages.select(
        *(f"{stage}_{name}" for name in ("mean", "std", "negative_ratio") for stage in STAGES),
        "emotion_change",
    ).select(pl.when(stances["worded"].is_not_null()).then(pl.all()))
    shares = stances.with_columns(pl.col("worded") / pace["size"])
    tables: dict[Signal, pl.DataFrame] = {
        "pace": pace,
        "stances": shares,
        "emotions": emotions,
        "stages": stages,
    }
    return tables, stances["worded"].fill_null(0).cast(pl.Float64).to_numpy()

"""Ways to spoil test cascades, to see how much of a detector's score survives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from rumorscope.affect import EMOTIONS
from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import TIME_ORDER

Random = np.random.Generator


def drop_tokens(corpus: Corpus, share: float, random: Random) -> Corpus:
    """Drop a share of the words and Chinese characters.

    Whatever was extracted from the texts is made anew.
    """

    def thinned(texts: pl.Series) -> pl.Series:
        tokens = texts.str.extract_all(r"\p{Han}|[^\s\p{Han}]+\s*|\s+")
        kept = _each_element(
            tokens, lambda flat: pl.when(_draw(len(flat), share, random)).then(None).otherwise(flat)
        )
        return kept.list.join("")

    news = corpus.news.with_columns(thinned(corpus.news[name]) for name in ("title", "text"))
    interactions = corpus.interactions.with_columns(thinned(corpus.interactions["text"]))
    return replace(corpus, news=news, interactions=interactions, extractors={})


def jitter_times(corpus: Corpus, seconds: float, random: Random) -> Corpus:
    moved = (pl.col("age") + random.uniform(-seconds, seconds, corpus.interactions.height)).clip(0)
    time = pl.col("time") + pl.duration(seconds=moved - pl.col("age"))
    return replace(corpus, interactions=corpus.interactions.with_columns(time, age=moved).sort(TIME_ORDER))


def flip_emotions(corpus: Corpus, share: float, random: Random) -> Corpus:
    """Flip a share of the texts: the valence changes sign, and each emotion becomes the next one."""
    following = dict(zip(EMOTIONS, EMOTIONS[1:] + EMOTIONS[:1], strict=True))

    def flipped(rows: pl.DataFrame) -> pl.DataFrame:
        changes = {"valence": -pl.col("valence")} | {new: pl.col(old) for old, new in following.items()}
        chosen = _draw(rows.height, share, random)
        if "emotion_sequence" in rows:
            rows = rows.with_columns(_each_element(rows["emotion_sequence"], flipped_clauses))
        return rows.with_columns(
            pl.when(chosen).then(change).otherwise(name).alias(name)
            for name, change in changes.items()
            if name in rows
        )

    def flipped_clauses(emotions: pl.Series) -> pl.Expr:
        return (
            pl.when(_draw(len(emotions), share, random)).then(emotions.replace(following)).otherwise(emotions)
        )

    return replace(corpus, news=flipped(corpus.news), interactions=flipped(corpus.interactions))


def delete_edges(corpus: Corpus, share: float, random: Random) -> Corpus:
    """Cut a share of the accounts from their cascades. Their interactions stay, with no author."""
    edge = corpus.interactions.select(pl.struct("news_id", "user_id").rank("dense")).to_series()
    is_kept = ~_draw(len(edge) + 1, share, random).gather(edge)
    return replace(
        corpus, interactions=corpus.interactions.with_columns(user_id=pl.when(is_kept).then("user_id"))
    )


NOISES: dict[str, Callable[[Corpus, float, Random], Corpus]] = {
    "tokens": drop_tokens,
    "times": jitter_times,
    "emotions": flip_emotions,
    "edges": delete_edges,
}


def _draw(size: int, share: float, random: Random) -> pl.Series:
    return pl.Series(random.random(size) < share)


def _each_element(lists: pl.Series, change: Callable[[pl.Series], pl.Expr]) -> pl.Series:
    flat = lists.to_frame("value").with_row_index().explode("value")
    changed = (
        flat.with_columns(value=change(flat["value"])).group_by("index").agg(pl.col("value").drop_nulls())
    )
    rows = pl.DataFrame({"index": range(len(lists))}, {"index": pl.get_index_type()})
    return (
        rows.join(changed, on="index", how="left", maintain_order="left")["value"]
        .fill_null([])
        .rename(lists.name)
    )

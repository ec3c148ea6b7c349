"""Makes the built-in emotion lexicon: `python -m training.lexicon`, with RUMORSCOPE_DATA set.

A word is listed under the emotion whose training texts use it far more often than the others' do.
"""

import os
from pathlib import Path

import jieba
import polars as pl

from rumorscope.affect.function_words import MODIFIERS
from rumorscope.affect.lexicon import BUILTIN
from rumorscope.affect.tokens import split_words
from training.affect.corpora import read_corpora

FEWEST_TEXTS, LEAST_SHARE, LEAST_Z = 6, 0.45, 3.5


def entries(texts: pl.DataFrame) -> pl.DataFrame:
    """From `word` lists and a `category`. The score is the word's share if all emotions were as common."""
    sizes = texts.group_by("category").agg(size=pl.len())
    counts = (
        texts.with_columns(pl.col("word").list.unique()).explode("word").group_by("word", "category").len()
    )
    found, total, prior = pl.col("len"), pl.col("len").sum().over("word"), pl.col("size") / texts.height
    rate = found / pl.col("size")
    return (
        counts.join(sizes, on="category")
        .with_columns(
            score=rate / rate.sum().over("word"),
            z=(found - total * prior) / (total * prior * (1 - prior)).sqrt(),
        )
        .filter(found >= FEWEST_TEXTS, pl.col("score") >= LEAST_SHARE, pl.col("z") >= LEAST_Z)
        .filter(pl.col("category") != "neutral", ~pl.col("word").is_in(list(MODIFIERS)))
        .select("word", "category", pl.col("score").round(2))
    )


def main() -> None:
    corpora = read_corpora(Path(os.environ["RUMORSCOPE_DATA"]))
    # Not SMP's virus part: its topic would be listed as an emotion.
    english, chinese = (
        corpora[name]
        .filter(pl.col("split") == "train", pl.col("labels").list.len() == 1)
        .select("text", category=pl.col("labels").list.first())
        for name in ("goemotions", "smp_usual")
    )
    words = pl.Series([jieba.lcut(text) for text in chinese["text"]])
    parts = [
        entries(english.with_columns(word=split_words(pl.col("text"), []))).filter(
            pl.col("word").str.contains("^[a-z]{3,}$")
        ),
        entries(chinese.with_columns(word=words)).filter(pl.col("word").str.contains(r"^\p{Han}+$")),
    ]
    pl.concat(parts).sort("word", "category").write_csv(BUILTIN, separator="\t", include_header=False)
    print([part.height for part in parts])


if __name__ == "__main__":
    main()

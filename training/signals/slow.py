"""Trains the slow pass of reply stance."""

import random
from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from rumorscope.signals.readings import READINGS
from rumorscope.signals.slow_stance import MOST_TOKENS
from training.signals.adapters import fit_adapters
from training.signals.examples import written
from training.signals.reply_corpora import crowd, foreign_sentences, moods, rumoureval

EPOCHS = 4
# How often RumourEval's annotators give each label to a reply of each reading, by a model's estimate. They
# call many insults and quarrels `deny`, and this keeps the model from learning that.
RUMOUREVAL = {
    "deny": (0.75, 0.10, 0.04, 0.02, 0.04),
    "query": (0.02, 0.70, 0.50, 0.02, 0.02),
    "support": (0.03, 0.01, 0.02, 0.60, 0.09),
    "comment": (0.20, 0.19, 0.44, 0.36, 0.85),
}
# How likely each kind of label is, given each reading.
LIKELIHOODS = {
    **{reading: tuple(1.0 if other == reading else 0.01 for other in READINGS) for reading in READINGS},
    **{f"rumoureval {label}": chances for label, chances in RUMOUREVAL.items()},
    "ordinary": (0.08, 0.15, 1.0, 0.7, 1.0),  # drawn at random, and so seldom a denial or a doubt
}
ENDINGS = ("", "", "", ".", ".", "!", "!!!", "...", " 🙄", " 😂", " 😡")
JOINED_PER_EPOCH = 700


def train_slow(data: Path, without: Collection[str] = ()) -> dict[str, np.ndarray]:
    """Train the slow pass's adapters, leaving out the sources in `without`.

    The model-written examples of a language are the source `written-CODE`.
    """
    epochs = [lessons(data, without, seed) for seed in range(EPOCHS)]
    return fit_adapters(
        [(rows["text"].to_list(), likelihoods(rows["label"])) for rows in epochs], MOST_TOKENS
    )


def likelihoods(labels: pl.Series) -> np.ndarray:
    return np.array([LIKELIHOODS[label] for label in labels], np.float32)


def lessons(data: Path, without: Collection[str], seed: int) -> pl.DataFrame:
    """Draw one epoch's examples: all those with a rare label, and a new sample of the common ones."""
    tests = rumoureval(data).filter(pl.col("split") != "train")["text"].implode()
    annotated = (
        rumoureval(data)
        .filter(split="train", is_root=False)
        .with_columns(label="rumoureval " + pl.col("label"))
    )
    is_comment = pl.col("label") == "rumoureval comment"
    unlabelled = crowd(data).filter(pl.col("label").is_null())
    ordinary = [
        unlabelled.filter(source="pheme9").sample(600, seed=seed),
        unlabelled.filter(source="ced").sample(700, seed=seed),
        moods(data).sample(900, seed=seed),
        foreign_sentences(data).sample(700, seed=seed),
    ]
    real = [
        crowd(data).drop_nulls("label"),
        annotated.filter(~is_comment),
        annotated.filter(is_comment).sample(1200, seed=seed),
        *(rows.with_columns(label=pl.lit("ordinary")) for rows in ordinary),
    ]
    rows = pl.concat(part.select("text", "label", "source") for part in real).filter(
        ~pl.col("text").is_in(tests)
    )
    rows = pl.concat([rows, varied_examples(JOINED_PER_EPOCH, seed)])
    return rows.filter(pl.col("text") != "", ~pl.col("source").is_in(list(without)))


def varied_examples(joined: int, seed: int) -> pl.DataFrame:
    """The model-written replies as people might type them, and some of them joined to a comment."""
    chance, examples = random.Random(seed), written("replies-*")
    comments = dict(examples.filter(label="comment").group_by("language").agg("text").rows())
    rows = examples.rows()
    for text, label, language in chance.choices(rows, k=joined):
        parts = chance.sample([text, chance.choice(comments[language])], 2)
        rows.append((chance.choice((". ", ", ", " ")).join(parts), label, language))

    def typed(text: str) -> str:
        text = chance.choices((text, text.lower(), text.upper()), (14, 5, 1))[0]
        return text + chance.choice(ENDINGS) if text[-1].isalpha() else text

    varied = [(typed(text), label, f"written-{language}") for text, label, language in rows]
    return pl.DataFrame(varied, schema=["text", "label", "source"], orient="row")

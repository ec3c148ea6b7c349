"""Accuracy of an affect model on the four test sets, and its speed beside a `transformers` pipeline.

RUMORSCOPE_DATA=... python -m benchmarks.affect [--model NAME]
"""

import argparse
import html
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import orjson
import polars as pl
from sklearn.metrics import f1_score, recall_score

from rumorscope.affect import EMOTIONS, STANCES, AffectModel, load_model, own_words
from training.affect.corpora import read_corpora

RIVAL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SPEED_TARGET = 300
# A valence beyond this is negative or positive. Chosen on SemEval's dev tweets.
NEUTRAL_BAND = 0.25


def strongest(scores: pl.DataFrame, classes: tuple[str, ...]) -> pl.Series:
    return pl.Series(classes)[scores.select(classes).to_numpy().argmax(axis=1)]


def polarity(scores: pl.DataFrame) -> pl.Series:
    valence = scores["valence"].to_numpy()
    return pl.Series(
        np.select([valence < -NEUTRAL_BAND, valence > NEUTRAL_BAND], ["negative", "positive"], "mixed")
    )


def report_accuracy(model: AffectModel, data: Path) -> None:
    corpora = read_corpora(data)
    # SMP has no disgust class, so our disgust counts as its anger.
    tests: list[tuple[str, Callable[[pl.DataFrame], pl.Series], Callable[..., np.ndarray], int]] = [
        ("goemotions", lambda scores: strongest(scores, EMOTIONS), f1_score, 60),
        ("smp_usual", lambda scores: strongest(scores, EMOTIONS).replace("disgust", "anger"), f1_score, 71),
        ("semeval", polarity, recall_score, 64),
        ("rumoureval", lambda scores: strongest(scores, STANCES), f1_score, 50),
    ]
    for name, decide, measure, target in tests:
        rows = corpora[name].filter(pl.col("labels").list.len() == 1, split="test")
        truth = rows["labels"].list.first()
        classes = truth.unique().sort().to_list()
        each = 100 * measure(truth, decide(model.score(rows["text"])), labels=classes, average=None)
        kind = "macro-F1" if measure is f1_score else "macro-recall"
        print(f"{name:11} {len(rows):6,} texts  {kind:12} {each.mean():.1f}  (target {target})")
        print(
            " " * 12 + ", ".join(f"{label} {value:.0f}" for label, value in zip(classes, each, strict=True))
        )


def rate(work: Callable[[], object], count: int, runs: int) -> float:
    """Texts a second, by the median run."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / statistics.median(seconds)


def report_speed(model: AffectModel, data: Path) -> None:
    """Both read distinct PHEME replies, as own words, and both are warm. The pipeline gets a sample."""
    from transformers import pipeline

    paths = sorted(data.glob("pheme5/*/*/*/*/reactions/*.json"))[::4]
    replies = pl.DataFrame(
        {"text": [html.unescape(orjson.loads(path.read_bytes())["text"]) for path in paths]}
    )
    texts = replies.select(own_words(pl.col("text"))).filter(pl.col("text") != "")["text"].unique().sort()

    rival = pipeline("text-classification", model=RIVAL, device="cpu")
    sample = sorted(texts.sample(512, seed=0), key=lambda text: len(rival.tokenizer(text)["input_ids"]))
    rival(sample[:32], batch_size=32)
    model.score(texts.head(32))

    ours = rate(lambda: model.score(texts), len(texts), runs=5)
    theirs = rate(lambda: rival(sample, batch_size=32, truncation=True), len(sample), runs=3)
    print(f"built-in model {ours:9,.0f} texts a second, over {len(texts):,} texts")
    print(f"pipeline       {theirs:9,.0f} texts a second, over {len(sample):,} of them")
    print(f"ratio          {ours / theirs:9,.0f} (target {SPEED_TARGET})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin", help="a Hugging Face classifier is not timed")
    name, data = parser.parse_args().model, Path(os.environ["RUMORSCOPE_DATA"])
    model = load_model(name)
    print(model.version)
    report_accuracy(model, data)
    if name == "builtin":
        report_speed(model, data)


if __name__ == "__main__":
    main()

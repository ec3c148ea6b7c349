"""Does a reply deny the post? Three corpora that people labelled, and model-written threads."""

import random
from collections.abc import Iterator
from math import nan
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, roc_auc_score

from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS, NEWS, conform
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.signals.dispute import crowd_disputes
from rumorscope.signals.priority import DISPUTED_FROM
from rumorscope.signals.readings import DENY, READINGS
from rumorscope.signals.stances import PLAIN_BELOW, StanceModels, reread, suspicion
from training.signals.examples import written
from training.signals.reply_corpora import covid19, rumoureval, rustance
from training.signals.slow import RUMOUREVAL
from training.signals.train import stance_without

# Macro-F1 rewards the rare labels. These log odds were chosen on RumourEval's dev set.
RUMOUREVAL_LEAN = {"deny": 1.0, "query": 0.5, "support": 0.0, "comment": 0.0}
WRITTEN_THREADS = ({"deny": 3, "doubt": 1}, {"deny": 3, "comment": 2}, {"comment": 5})
THREADS = 20  # of each kind, in each language


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    shipped = StanceModels.shipped(TEXT_ENCODER)
    yield "Stance: RumourEval test, macro-F1", rumoureval_f1(data, shipped), 57
    yield "Stance: covid19, left out, AUC of deny", deny_auc(covid19(data), shipped), 80
    yield (
        "Stance: rustance, no Russian labels, AUC of deny",
        deny_auc(rustance(data), stance_without(data)),
        72,
    )
    yield (
        "Stance: RumourEval test, replies alone, macro-F1",
        rumoureval_f1(data, shipped, with_roots=False),
        nan,
    )
    for counts in WRITTEN_THREADS:
        replies = ", ".join(f"{count} {label}" for label, count in counts.items())
        yield f"Model-written threads of {replies}: % disputed", disputed_share(shipped, **counts), nan


def chances(texts: pl.Series, models: StanceModels) -> np.ndarray:
    """As in a small contested cascade, where the slow pass reads every reply that is not plain."""
    fast = pl.DataFrame(models.fast(texts), READINGS, orient="row").with_columns(words=texts)
    is_reread = fast.select(suspicion() > PLAIN_BELOW).to_series()
    return reread(fast, is_reread, models).select(READINGS).to_numpy()


def deny_auc(replies: pl.DataFrame, models: StanceModels) -> float:
    denies = np.where(replies["text"] == "", 0, chances(replies["text"], models)[:, DENY])
    return 100 * roc_auc_score(replies["label"] == "deny", denies)


def rumoureval_f1(data: Path, models: StanceModels, with_roots: bool = True) -> float:
    """The task labels each thread's root too. A root is taken to support its own claim."""
    posts = rumoureval(data).filter(with_roots | ~pl.col("is_root"), split="test")
    annotators = chances(posts["text"], models) @ np.array(list(RUMOUREVAL.values())).T
    lean = [RUMOUREVAL_LEAN[label] for label in RUMOUREVAL]
    labels = np.array(list(RUMOUREVAL))[(np.log(annotators) + lean).argmax(axis=1)]
    labels = np.where(posts["is_root"], "support", np.where(posts["text"] == "", "comment", labels))
    return 100 * f1_score(posts["label"], labels, average="macro")


def disputed_share(models: StanceModels, **counts: int) -> float:
    """Of threads drawn from the held-out examples, with so many replies of each label."""
    chance = random.Random(0)
    threads = [
        [
            text
            for label, count in counts.items()
            for text in chance.sample(list(examples.filter(label=label)["text"]), count)
        ]
        for examples in written("held-out-replies").partition_by("language")
        for _ in range(THREADS)
    ]
    news = pl.DataFrame({"id": map(str, range(len(threads))), "text": threads})
    replies = news.explode("text").select("text", news_id="id", id=pl.int_range(pl.len()), depth=1)
    corpus = Corpus(conform(news.select("id"), NEWS), conform(replies, INTERACTIONS))
    return 100 * float((crowd_disputes(corpus, models)["dispute"] >= DISPUTED_FROM).to_numpy().mean())

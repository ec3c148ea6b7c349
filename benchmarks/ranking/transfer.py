"""All together: how well priority finds the false posts of a source whose family no model learnt from."""

import warnings
from collections.abc import Iterator
from math import nan
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import rumorscope
from rumorscope.corpus import Corpus
from rumorscope.decisions import FALSE
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.extractors import Extractors
from rumorscope.signals import fast_stance, post_model
from rumorscope.signals.dispute import crowd_disputes
from rumorscope.signals.post_model import PostHead
from rumorscope.signals.posts import post_signals
from rumorscope.signals.priority import Signals, priority_of, severity_of
from rumorscope.signals.stances import StanceModels
from training.signals.cache import cached_encode
from training.signals.posts import train_claim, train_wording
from training.signals.train import LEFT_OUT_OF_STANCE, kept, stance_without

SOURCES = (
    *("mide22-en", "mide22-tr", "infodemic-en", "infodemic-nl", "infodemic-ar"),
    *("pheme9", "twitter1516", "covid19", "constraint"),
)
# What the claim head learns from that belongs to a family. Infodemic's tweets are CheckThat's.
IN_CLAIM_TRAINING = {"infodemic": "checkthat", "pheme9": "pheme9"}
COLUMNS = ("claim", "wording", "dispute", "replies", "denials", "doubts")


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    scores = []
    for source in SOURCES:
        scores.append(priority_auc(*unseen(data, source)))
        yield f"AUC of priority, its family left out: {source}", scores[-1], nan
    yield "AUC of priority, its family left out: mean of nine", float(np.mean(scores)), 62


def priority_auc(corpus: Corpus, signals: list[Signals]) -> float:
    sizes = dict(corpus.interactions["news_id"].value_counts().rows())
    reach = [sizes.get(news_id, 0) for news_id in corpus.news["id"]]
    priorities = [priority_of(severity_of(one), size, 0) for one, size in zip(signals, reach, strict=True)]
    return 100 * roc_auc_score(corpus.news["label"] == FALSE, priorities)


def unseen(data: Path, source: str) -> tuple[Corpus, list[Signals]]:
    """A source of `false_or_not`, and each post's signals from models trained without the source's family."""
    with warnings.catch_warnings(action="ignore"):  # of rows that repeat
        corpus = rumorscope.read(data / "false_or_not" / f"{source}.jsonl")
    corpus = corpus.select(corpus.news.drop_nulls("label")["id"])
    family = source.partition("-")[0]

    def columns() -> dict[str, np.ndarray]:
        stance = stance_without(data) if family in LEFT_OUT_OF_STANCE else StanceModels.shipped(TEXT_ENCODER)
        posts = post_signals(
            corpus.news, Extractors(encode=cached_encode), TEXT_ENCODER, heads_without(data, family)
        )
        both = posts.join(crowd_disputes(corpus, stance), on="news_id", maintain_order="left")
        return {name: both[name].to_numpy(writable=True) for name in COLUMNS}

    table = pl.DataFrame(
        kept(f"signals-{source}", columns, post_model.WEIGHTS, fast_stance.WEIGHTS)
    ).fill_nan(None)
    return corpus, [Signals(**row) for row in table.iter_rows(named=True)]


def heads_without(data: Path, family: str) -> dict[str, PostHead]:
    without = [family, IN_CLAIM_TRAINING.get(family, family)]
    wording = PostHead(
        kept(f"wording-{family}", lambda: train_wording(data, without).tensors, post_model.WEIGHTS)
    )
    if family not in IN_CLAIM_TRAINING:
        return post_model.shipped_heads() | {"wording": wording}
    claim = PostHead(kept(f"claim-{family}", lambda: train_claim(data, without).tensors, post_model.WEIGHTS))
    return {"claim": claim, "wording": wording}

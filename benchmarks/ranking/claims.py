"""Is it a checkable claim? CheckThat's tests, and model-written posts."""

from collections.abc import Iterator
from math import nan
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, roc_auc_score

from rumorscope.signals.post_model import WEIGHTS, PostHead, shipped_heads
from rumorscope.signals.priority import CLAIM_FROM
from training.signals.examples import written
from training.signals.post_corpora import checkthat_claims, checkworthy
from training.signals.posts import features_of, fit_head, train_claim
from training.signals.train import kept

WORTHY_FROM, WORTHY_PENALTY, WORTHY_EPOCHS = 0.4, 0.3, 15  # chosen on the task's dev and dev_test parts


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    shipped = shipped_heads()["claim"]
    yield "Checkable claim: English, AUC", claim_auc(data, "english", shipped), 88
    for language, code, target in (("dutch", "nl", 80), ("turkish", "tr", 77)):
        auc = claim_auc(data, language, head_without(data, language, code))
        yield f"Checkable claim: {language.title()}, that language left out, AUC", auc, target
    yield "Worth checking: trained for that task, F1", checkworthy_f1(data), 70
    posts = written("held-out-posts")
    is_right = (shipped.chances(features_of(posts)) >= CLAIM_FROM) == (posts["label"] == "claim").to_numpy()
    yield "Claim or chatter: held-out model-written posts, % right", 100 * float(np.mean(is_right)), nan


def claim_auc(data: Path, language: str, head: PostHead) -> float:
    tweets = checkthat_claims(data, language, "dev_test")
    return 100 * roc_auc_score(tweets["label"], head.chances(features_of(tweets)))


def head_without(data: Path, language: str, code: str) -> PostHead:
    without = (f"checkthat-{language}", f"written-{code}")
    return PostHead(kept(f"claim-{language}", lambda: train_claim(data, without).tensors, WEIGHTS))


def checkworthy_f1(data: Path) -> float:
    """The claim head's recipe on this task's tweets, without the text in their pictures."""
    test = checkworthy(data, "test_gold")
    known = pl.concat(checkworthy(data, part) for part in ("train", "dev", "dev_test"))
    known = known.join(test, on="text", how="anti", maintain_order="left").with_columns(weight=1.0)
    head = fit_head(known, WORTHY_PENALTY, WORTHY_EPOCHS)
    return 100 * f1_score(test["label"], head.chances(features_of(test)) >= WORTHY_FROM)

"""Trains the heads for `claim` and `wording`."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.signals.post_model import PostFeatures, PostHead, post_features
from training.signals.cache import cached_encode
from training.signals.examples import written
from training.signals.post_corpora import (
    CLAIM_LANGUAGES,
    checkthat_claims,
    false_or_not,
    family,
    hoaxes_and_news,
    posts,
    weak_claims,
)
from training.signals.vocabulary import quantized, vocabulary

ENGLISH_WEIGHT, WRITTEN_WEIGHT, WEAK_WEIGHT = 3.0, 5.0, 0.15  # against 1 for CheckThat's other languages
CLAIM_LEAN = 0.3  # in log odds: missing a hoax costs a desk more than reading a joke
NEVER_LEARNT = "infodemic"  # its terms do not allow it
HIDDEN, PIECE_WIDTH, BATCH = 192, 16, 128
LINEAR_SHARE = 0.3
DENSE_SCALE, MEANING_SCALE = 0.33, 0.7  # the linear model's penalty is lighter on what is larger


def train_claim(data: Path, without: Collection[str] = ()) -> PostHead:
    """Train the `claim` head. `without` names sources, or families of them, to leave out."""
    tweets = [
        checkthat_claims(data, language, part) for language in CLAIM_LANGUAGES for part in ("train", "dev")
    ]
    examples = written("posts*")
    source = "written-" + pl.lit(examples["language"])
    examples = posts(examples["text"], examples["label"] == "claim", "").with_columns(source=source)
    by_language = pl.when(source="checkthat-english").then(ENGLISH_WEIGHT).otherwise(1.0)
    weighted = (
        (pl.concat(tweets), by_language),
        (weak_claims(data), WEAK_WEIGHT),
        (examples, WRITTEN_WEIGHT),
    )
    rows = pl.concat(part.with_columns(weight=weight) for part, weight in weighted)
    tests = pl.concat(checkthat_claims(data, language, "dev_test") for language in CLAIM_LANGUAGES)
    tensors = fit_head(_kept(rows, without).join(tests, on="text", how="anti", maintain_order="left")).tensors
    return PostHead(tensors | {"bias": tensors["bias"] + CLAIM_LEAN})


def train_wording(data: Path, without: Collection[str] = ()) -> PostHead:
    """Train the `wording` head.

    False and other posts weigh the same within each source, so that a source's style predicts nothing.
    """
    rows = _kept(pl.concat([false_or_not(data), hoaxes_and_news(data)]), [NEVER_LEARNT, *without])
    weight = (pl.len().over("source") / pl.len().over("source", "label")) / pl.len().over("source").sqrt()
    return PostHead(_stored(fit_linear(rows.with_columns(weight=weight / weight.mean()), penalty=10.0)))


def fit_head(rows: pl.DataFrame, penalty: float = 3.0, epochs: int = 14) -> PostHead:
    """Blends a linear model and a network, in log odds. The rows have `text`, `label` and `weight`."""
    linear = {name: LINEAR_SHARE * values for name, values in fit_linear(rows, penalty).items()}
    network = fit_network(rows, epochs)
    network["output"] *= 1 - LINEAR_SHARE
    network["bias"] = linear["bias"] + (1 - LINEAR_SHARE) * network["bias"]
    return PostHead(_stored(linear | network))


def features_of(rows: pl.DataFrame) -> PostFeatures:
    return post_features(rows["text"], cached_encode(TEXT_ENCODER, rows["text"].to_list()))


def fit_linear(rows: pl.DataFrame, penalty: float) -> dict[str, np.ndarray]:
    """Fit a logistic regression on dense features and word pieces.

    A piece's weight is its own plus one from its embedding, which carries over to unseen languages.
    """
    (dense, bags), meanings = features_of(rows), MEANING_SCALE * vocabulary().meanings
    centre = dense.mean(axis=0)
    inputs = sparse.hstack([DENSE_SCALE * (dense - centre), bags @ meanings, bags], format="csr")
    model = LogisticRegression(alpha=penalty, max_iter=300).fit(inputs, rows["label"], rows["weight"])
    of_dense, of_meanings, of_pieces = np.split(model.coef_[0], np.cumsum([len(centre), meanings.shape[1]]))
    return {
        "dense": DENSE_SCALE * of_dense,
        "pieces": of_pieces + meanings @ of_meanings,
        "bias": model.intercept_ - DENSE_SCALE * of_dense @ centre,
    }


def fit_network(rows: pl.DataFrame, epochs: int) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    (dense, bags), meanings = features_of(rows), 6 * vocabulary().meanings
    centre, scale = dense.mean(axis=0), 2.5
    inputs, gists = torch.tensor(scale * (dense - centre)), torch.tensor(bags @ meanings)
    labels, weights = (rows[name].cast(pl.Float32).to_torch() for name in ("label", "weight"))
    narrow = nn.Linear(meanings.shape[1], PIECE_WIDTH, bias=False)
    hidden, output = nn.Linear(len(centre) + PIECE_WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
    optimizer = torch.optim.AdamW(
        nn.ModuleList([narrow, hidden, output]).parameters(), 2e-3, weight_decay=0.1
    )
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(rows)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        both = torch.hstack(
            [functional.dropout(inputs[batch], 0.3), narrow(functional.dropout(gists[batch], 0.3))]
        )
        logits = output(functional.dropout(hidden(both).relu(), 0.3))[:, 0]
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, labels[batch], weights[batch]).backward()
        optimizer.step()
        schedule.step()

    vectors, steps = quantized(meanings @ narrow.weight.detach().numpy().T)
    of_dense, of_pieces = np.split(hidden.weight.detach().numpy().T, [len(centre)])
    return {
        "piece_vectors": vectors,
        "hidden": np.vstack([scale * of_dense, steps[:, None] * of_pieces]),
        "hidden_bias": hidden.bias.detach().numpy() - scale * centre @ of_dense,
        "output": output.weight.detach().numpy()[0],
        "bias": output.bias.detach().numpy(),
    }


def _kept(rows: pl.DataFrame, without: Collection[str]) -> pl.DataFrame:
    source = pl.col("source")
    return rows.filter(
        pl.col("text") != "", ~source.is_in(list(without)), ~family(source).is_in(list(without))
    )


def _stored(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    kinds = {"pieces": np.float16, "piece_vectors": np.int8}
    return {
        name: np.ascontiguousarray(values, kinds.get(name, np.float32)) for name, values in tensors.items()
    }

"""Trains the heads that match posts to known claims: python -m training.matching.train DATA"""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from rumorscope.corpus.trees import Rows
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.matching import heads
from rumorscope.matching.comparison import Pair, overlap_features, stance_features
from rumorscope.matching.index import Claim, ClaimIndex
from rumorscope.matching.passages import Floats
from training.matching import corpora, variations
from training.matching.corpora import Example
from training.matching.networks import Source, fit
from training.signals.cache import cached_encode

WIDTH, FRAMED_CLAIMS = 384, 700
FALSE_ALARMS = 0.007  # under the 1% that is allowed, as half of the background is too few to be exact

encode = partial(cached_encode, TEXT_ENCODER)


def pairs_of(examples: Sequence[Example], alone: bool) -> list[Pair]:
    """With `alone`, as in a workspace that knows no other claim."""
    if alone:
        groups = groupby(examples, lambda example: example.claim)
        return [pair for _, group in groups for pair in pairs_of(list(group), alone=False)]
    places = {claim: at for at, claim in enumerate(dict.fromkeys(example.claim for example in examples))}
    claims = np.array([places[example.claim] for example in examples])
    posts = [example.post for example in examples]
    return ClaimIndex(list(places), encode, TEXT_ENCODER).pairs(
        posts, encode(posts), np.arange(len(claims)), claims
    )


def candidates(index: ClaimIndex, posts: list[str]) -> tuple[Rows, Rows, Floats]:
    """The posts and claims that the product would judge, and their features."""
    embeddings = encode(posts)
    rows, claims, _ = index.candidates(posts, embeddings)
    return rows, claims, overlap_features(index.pairs(posts, embeddings, rows, claims))


def retrieved(index: ClaimIndex, ids: list[str], queries: list[tuple[str, set[str]]], share: float) -> Source:
    """Each post's candidates, labelled by whether the claim's id is among the post's right ones."""
    rows, claims, overlaps = candidates(index, [post for post, _ in queries])
    labels = [ids[claim] in queries[row][1] for row, claim in zip(rows, claims, strict=True)]
    return Source(overlaps, np.array(labels), share)


def same_claims(examples: list[Example], share: float, alone: bool = False) -> Source:
    labels = np.array([example.stance != "other" for example in examples])
    return Source(overlap_features(pairs_of(examples, alone)), labels, share)


def stances(
    examples: Iterable[Example], share: float, has_own_prior: bool = True, alone: bool = False
) -> Source:
    examples = list(examples)
    labels = [heads.STANCES.index(example.stance.replace("other", "mentions")) for example in examples]
    return Source(stance_features(pairs_of(examples, alone)), np.array(labels), share, has_own_prior)


def snopes_queries(data: Path) -> list[tuple[str, set[str]]]:
    """All but the test's tweets, and wire news that matches nothing."""
    tested = {text for text, _ in corpora.snopes_queries(data, "test")}
    queries = [query for part in ("train", "dev", "dev_test") for query in corpora.snopes_queries(data, part)]
    return [query for query in queries if query[0] not in tested] + [
        (text, set()) for text in corpora.wire_news(data)
    ]


def same_claim_sources(data: Path) -> list[Source]:
    stories, written = corpora.pheme_stories(data), corpora.written("examples")
    decided = ClaimIndex([Claim(text) for text, _ in stories[::8]], encode, TEXT_ENCODER)
    others = [(text, {story}) for text, story in stories[4::8] + stories[2::8]]
    return [
        retrieved(decided, [story for _, story in stories[::8]], others, 0.1),
        same_claims(written + corpora.pheme_pairs(data, 150, 8), 0.35, alone=True),
        same_claims(list(variations.posts_as_claims(written)), 0.15),
    ]


def stance_sources(data: Path) -> list[Source]:
    written = corpora.written("examples")
    left_out = corpora.TEST_EVENTS | corpora.TEST_EVENTS_IN_TURKISH
    tweets = [example for language in ("EN", "TR") for example in corpora.mide22(data, language)]
    claims = list(corpora.snopes_claims(data).values())
    return [
        stances([*written, *variations.headlines_as_posts(written)], 0.25, has_own_prior=False, alone=True),
        stances(variations.posts_as_claims(written), 0.15, has_own_prior=False),
        stances(variations.framed(claims, FRAMED_CLAIMS), 0.15),
        stances((example for example in tweets if example.group not in left_out), 0.45),
    ]


def fit_related(snopes: Source, index: ClaimIndex, background: list[str]) -> dict[str, Floats]:
    """A logistic regression, and the lead over rivals that only `FALSE_ALARMS` of the background reach."""
    mean, scale = snopes.inputs.mean(axis=0), snopes.inputs.std(axis=0)
    fitted = LogisticRegression(alpha=10, max_iter=500).fit((snopes.inputs - mean) / scale, snopes.labels)
    weights = fitted.coef_[0] / scale
    bias = fitted.intercept_ - mean @ weights
    rows, _, overlaps = candidates(index, background)
    best = np.full(len(background), -99.0)
    np.maximum.at(best, rows, heads.lead_over_rivals(overlaps @ weights + bias, rows))
    parts = {"weights": weights, "bias": bias, "least": np.quantile(best, [1 - FALSE_ALARMS])}
    return {name: values.astype(np.float32) for name, values in parts.items()}


def main(data: Path) -> None:
    torch.set_num_threads(1)
    claims = corpora.snopes_claims(data)
    index = ClaimIndex(list(claims.values()), encode, TEXT_ENCODER)
    snopes = retrieved(index, list(claims), snopes_queries(data), 0.5)
    fitted = {
        "related": fit_related(snopes, index, corpora.newsroom(data)[::2]),
        "same": fit([snopes, *same_claim_sources(data)], 2),
        "stance": fit(stance_sources(data), len(heads.STANCES), WIDTH),
    }
    save_file(
        {f"{head}.{name}": fitted[head][name] for head in fitted for name in fitted[head]}, heads.WEIGHTS
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

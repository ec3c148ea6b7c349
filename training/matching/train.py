"""Trains the heads that match posts to known claims: python -m training.matching.train DATA"""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.matching import heads
from rumorscope.matching.comparison import Pair, overlap_features
from rumorscope.matching.matcher import Claim, Matcher
from training.matching import corpora, variations
from training.matching.corpora import Example
from training.matching.networks import Source, fit
from training.signals.cache import cached_encode

WIDTH, FRAMED_CLAIMS = 384, 700

encode = partial(cached_encode, TEXT_ENCODER)


def pairs_of(examples: Sequence[Example]) -> list[Pair]:
    places = {claim: at for at, claim in enumerate(dict.fromkeys(example.claim for example in examples))}
    claims = np.array([places[example.claim] for example in examples])
    posts = [example.post for example in examples]
    return Matcher(list(places), encode).pairs(posts, encode(posts), np.arange(len(claims)), claims)


def retrieved(
    claims: Iterable[tuple[str, Claim]], queries: list[tuple[str, set[str]]], share: float
) -> Source:
    """The candidates that the product would judge for these posts, labelled by whether the id is right."""
    ids, known = zip(*claims, strict=True)
    matcher, posts = Matcher(known, encode), [post for post, _ in queries]
    embeddings = encode(posts)
    rows, found, _ = matcher.candidates(posts, embeddings)
    labels = [ids[claim] in queries[row][1] for row, claim in zip(rows, found, strict=True)]
    return Source(overlap_features(matcher.pairs(posts, embeddings, rows, found)), np.array(labels), share)


def same_claims(examples: list[Example], share: float, has_own_prior: bool = True) -> Source:
    labels = np.array([example.stance != "other" for example in examples])
    return Source(overlap_features(pairs_of(examples)), labels, share, has_own_prior)


def stances(examples: Iterable[Example], share: float, has_own_prior: bool = True) -> Source:
    examples = list(examples)
    labels = [heads.STANCES.index(example.stance.replace("other", "mentions")) for example in examples]
    return Source(heads.stance_inputs(pairs_of(examples)), np.array(labels), share, has_own_prior)


def match_sources(data: Path, parts: Sequence[str]) -> list[Source]:
    tested = {text for text, _ in corpora.snopes_queries(data, "test")}
    queries = [
        query for part in parts for query in corpora.snopes_queries(data, part) if query[0] not in tested
    ]
    queries += [(text, set()) for text in corpora.wire_news(data)]
    stories = corpora.pheme_stories(data)
    written = corpora.written("examples")
    return [
        retrieved(corpora.snopes_claims(data).items(), queries, 0.65),
        retrieved(
            [(story, Claim(text)) for text, story in stories[::8]],
            [(text, {story}) for text, story in stories[4::8] + stories[2::8]],
            0.1,
        ),
        same_claims(written, 0.15),
        same_claims(list(variations.posts_as_claims(written)), 0.1),
    ]


def stance_sources(data: Path) -> list[Source]:
    written = corpora.written("examples")
    left_out = corpora.TEST_EVENTS | corpora.TEST_EVENTS_IN_TURKISH
    tweets = [example for language in ("EN", "TR") for example in corpora.mide22(data, language)]
    claims = list(corpora.snopes_claims(data).values())
    return [
        stances([*written, *variations.headlines_as_posts(written)], 0.25, has_own_prior=False),
        stances(variations.posts_as_claims(written), 0.15, has_own_prior=False),
        stances(variations.framed(claims, FRAMED_CLAIMS), 0.2),
        stances((example for example in tweets if example.group not in left_out), 0.4),
    ]


def main(data: Path) -> None:
    torch.set_num_threads(1)
    match = fit(match_sources(data, ("train", "dev", "dev_test")), 2)
    match |= {name: np.diff(match[name]) for name in ("output", "output_bias")}  # one logit for two classes
    fitted = {"match": match, "stance": fit(stance_sources(data), len(heads.STANCES), WIDTH)}
    save_file(
        {f"{head}.{name}": fitted[head][name] for head in fitted for name in fitted[head]}, heads.WEIGHTS
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

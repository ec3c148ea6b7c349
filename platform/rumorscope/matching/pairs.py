"""Whether one post makes another's claim, or denies it, by the heads that match posts to known claims."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.features.text import Embeddings
from rumorscope.matching import heads
from rumorscope.matching.comparison import NEGATIVE, Pair
from rumorscope.matching.cues import KINDS, count_cues
from rumorscope.matching.index import Claim, ClaimIndex
from rumorscope.matching.passages import CLAUSE, Floats

REFUTATION, HEARSAY = KINDS.index("refutation"), KINDS.index("hearsay")
LEAST_DENIES = 0.5  # lower than a match needs, since a missed correction may be decided with the hoax
LONGEST_LABEL = 24  # bytes, as in "That is a hoax."


class Text(NamedTuple):
    text: str
    embedding: Embeddings


def are_same_claim(posts: Sequence[Text], others: Sequence[Text], encoder: str) -> list[bool]:
    if not posts:
        return []
    logits = heads.match_logits(_pairs(posts, others, encoder), np.arange(len(posts)), among_many=False)
    return list(logits > 0)


def _pairs(posts: Sequence[Text], claims: Sequence[Text], encoder: str) -> list[Pair]:
    vectors = dict(claims)
    places = {text: place for place, text in enumerate(vectors)}
    index = ClaimIndex(
        list(map(Claim, vectors)), lambda texts: np.stack([vectors[text] for text in texts]), encoder
    )
    texts, embeddings = zip(*posts, strict=True)
    rows = np.array([places[claim.text] for claim in claims])
    return index.pairs(texts, np.stack(embeddings), np.arange(len(posts)), rows)


def denials(
    stories: Sequence[Sequence[Text]], known: Sequence[Sequence[bool | None]], encoder: str | None
) -> list[list[bool]]:
    """Return whether each post denies its story's claim, where `known` has None.

    Posts are the earliest first.
    The claim is that of the first post that is no debunk. Without the `encoder`, cues alone decide.
    """
    posts = [post for story in stories for post in story]
    given = [denies for story in known for denies in story]
    texts = pl.Series([post.text for post in posts], dtype=pl.String)
    cues = count_cues(texts)
    is_debunk = _reads_as_debunk(texts, cues)
    answers = [is_debunk[at] if denies is None else denies for at, denies in enumerate(given)]
    ends = np.cumsum([0, *map(len, stories)]).tolist()
    doubtful = [
        pair
        for span in pairwise(ends)
        for pair in _doubtful(range(*span), given, answers, cues[:, NEGATIVE] > 0)
    ]
    if encoder and doubtful:
        pairs = _pairs(
            [posts[post] for post, _ in doubtful], [posts[claim] for _, claim in doubtful], encoder
        )
        chances = heads.stance_shares(pairs)[:, heads.STANCES.index("denies")]
    else:
        chances = np.array([(cues[post] > cues[claim])[NEGATIVE].any() for post, claim in doubtful])
    for (post, claim), chance in zip(doubtful, chances, strict=True):
        is_refuting = cues[post, REFUTATION] > 0 and not cues[claim, REFUTATION]
        answers[post] |= bool(is_refuting or chance >= LEAST_DENIES)
    return [answers[start:end] for start, end in pairwise(ends)]


def _doubtful(
    story: range, given: list[bool | None], answers: list[bool], is_negative: NDArray[np.bool_]
) -> Iterator[tuple[int, int]]:
    """Yield pairs of a post and the claim that it may deny, since their cues differ.

    If the story's second post drops the negation of its first, the second states the claim.
    """
    claim, *others = [post for post in story if not answers[post]] or [story[0]]
    if others and given[others[0]] is None and is_negative[claim].any() and not is_negative[others[0]].any():
        claim, others[0] = others[0], claim
        yield others.pop(0), claim
    for post in others:
        if given[post] is None and (is_negative[post] != is_negative[claim]).any():
            yield post, claim


def _reads_as_debunk(texts: pl.Series, cues: Floats) -> list[bool]:
    """Return whether each text calls something false, with a second cue or in a short clause of its own."""
    is_debunk = (cues[:, REFUTATION] > 0) & (cues[:, [*NEGATIVE, HEARSAY]].sum(axis=1) > 1)
    if len(unsure := np.flatnonzero((cues[:, REFUTATION] > 0) & ~is_debunk)):
        clauses = texts[unsure].str.replace_all(r"[\]】|]", ":").str.extract_all(CLAUSE)
        labels = [
            [clause for clause in of_text if len(clause.encode()) <= LONGEST_LABEL and len(of_text) > 1]
            for of_text in clauses
        ]
        is_debunk[unsure] = count_cues(pl.Series(list(map(" ".join, labels))))[:, REFUTATION] > 0
    return is_debunk.tolist()

"""Which posts make the same claim: candidates from the indexes, then exact cosines."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from rumorscope.analysis.sketches import FIRST_UNSPACED_KEY
from rumorscope.corpus.trees import Rows

SAME_WORDING, SAME_MEANING = 0.35, 0.85
SAME_MEANING_IN_ANOTHER_SCRIPT = 0.75  # a translation lies farther off, and so does everything else
MOST_LINKS = 5
PAIRS_AT_ONCE = 10_000


class Link(NamedTuple):
    """To the post at place `other` in the order of time."""

    other: int
    similarity: float
    matched_by: str


def rarity(texts_with: ArrayLike, texts: int) -> NDArray[np.float32]:
    """The inverse document frequency of keys that so many of the texts have."""
    # As if among at least a thousand texts, or a small workspace would take every shared word for common.
    return np.log((texts + 1000) / np.asarray(texts_with)).astype(np.float32)


def tfidf(keys: csr_array, texts_with: Rows, texts: int) -> csr_array:
    """Weight each stored key by its rarity, and scale the rows to unit length, in place."""
    keys.data = rarity(texts_with, texts)
    keys.data /= np.repeat(np.sqrt(keys.power(2).sum(axis=1)), np.diff(keys.indptr))
    return keys


def sharing_most(shared: csr_array, ids: Rows, below: Rows, count: int) -> list[Rows]:
    """For each row of `[texts, ids]`, the ids under its `below` that have the highest values."""
    found = []
    for start, end, limit in zip(shared.indptr, shared.indptr[1:], below, strict=False):
        others, values = ids[shared.indices[start:end]], shared.data[start:end]
        others, values = others[others < limit], values[others < limit]
        if len(others) > count:
            is_high = values >= np.partition(values, -count)[-count]
            others = others[is_high][np.lexsort((others[is_high], -values[is_high]))[:count]]
        found.append(others)
    return found


def wording_cosines(wordings: csr_array, rows: Rows, others: Rows) -> NDArray[np.float32]:
    """For each of these pairs of rows of a TF-IDF matrix."""
    batches = (slice(start, start + PAIRS_AT_ONCE) for start in range(0, len(rows), PAIRS_AT_ONCE))
    cosines = (wordings[rows[batch]].multiply(wordings[others[batch]]).sum(axis=1) for batch in batches)
    return np.concatenate([np.empty(0, np.float32), *cosines])


def is_unspaced(wordings: csr_array) -> NDArray[np.bool_]:
    """Whether each row of a TF-IDF matrix is mostly in a script without spaces."""
    rows = np.repeat(np.arange(wordings.shape[0]), np.diff(wordings.indptr))
    weights = wordings.data**2 * (wordings.indices >= FIRST_UNSPACED_KEY)
    return np.bincount(rows, weights, wordings.shape[0]) > 0.5


def strongest(links: Iterable[Link]) -> list[Link]:
    """At most five of one post's links: that to the earliest post, and the closest.

    Choosing among earlier links and new ones gives the same as choosing among all at once.
    """
    distinct = {link.other: link for link in sorted(links)}.values()
    earliest = min(distinct, default=None)
    return sorted(distinct, key=lambda link: (link != earliest, -link.similarity, link.other))[:MOST_LINKS]

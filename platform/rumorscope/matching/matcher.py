"""Which known claims each post is about, and whether it asserts them, denies them or only mentions them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

import numpy as np
from scipy.special import expit

from rumorscope.analysis.claims import MOST_LINKS, SAME_WORDING
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.text import UNSPACED, Embeddings
from rumorscope.matching import heads
from rumorscope.matching.cues import count_cues
from rumorscope.matching.index import Claim, ClaimIndex, Encode
from rumorscope.matching.passages import spelt_out

__all__ = ["LIKELY", "MANY_CLAIMS", "Claim", "Match", "Matcher", "match_claims"]

POSTS_AT_ONCE = 500
LIKELY = 0.5
MANY_CLAIMS = 1000
COPY = 0.9  # the share of words that a copy and its original have in common, in order


@dataclass(frozen=True)
class Match:
    """A post that matches a claim. `post` and `claim` are indexes into the lists that were given."""

    post: int
    claim: int
    similarity: float
    matched_by: Literal["wording", "meaning"]
    stance: heads.Stance


def match_claims(
    posts: Sequence[str], claims: Sequence[Claim], encode: Encode | None, encoder: str = TEXT_ENCODER
) -> list[Match]:
    """Return at most five matches for each post, the closest first. See `Matcher` for the arguments."""
    if not (posts and claims):
        return []
    return Matcher(claims, encode, encoder).match(posts, encode(list(posts)) if encode else None)


class Matcher:
    """Known claims, ready to be matched many times.

    `encode` gives unit vectors from `encoder`: the default encoder's name, or the folder of a copy.
    Without it, posts match by wording alone, and only a copy has a stance.
    """

    def __init__(self, claims: Sequence[Claim], encode: Encode | None, encoder: str = TEXT_ENCODER) -> None:
        self.index = ClaimIndex(claims, encode, encoder)

    def match(
        self, posts: Sequence[str], embeddings: Embeddings | None, least: float = LIKELY
    ) -> list[Match]:
        """Return at most five matches for each post, the closest first.

        Give embeddings if the claims have them.
        With `least`, pairs that are less similar than a match are given too.
        """
        matches: list[Match] = []
        for start in range(0, len(posts), POSTS_AT_ONCE):
            batch = slice(start, start + POSTS_AT_ONCE)
            matches += self._match_batch(
                posts[batch], None if embeddings is None else embeddings[batch], start, least
            )
        return matches

    def _match_batch(
        self, posts: Sequence[str], embeddings: Embeddings | None, start: int, least: float
    ) -> Iterator[Match]:
        rows, claims, cosines = self.index.candidates(posts, embeddings)
        if not len(rows):
            return
        if embeddings is None:
            pairs, similarity, least = [], cosines.astype(np.float64), SAME_WORDING
        else:
            pairs = self.index.pairs(posts, embeddings, rows, claims)
            logits = heads.match_logits(pairs, rows, self.index.size >= MANY_CLAIMS)
            similarity = expit(logits.astype(np.float64))
        is_copy = (is_worded_alike := cosines >= SAME_WORDING).copy()
        is_copy[is_worded_alike] = _are_copies(
            [posts[row] for row in rows[is_worded_alike]],
            [self.index.texts[row] for row in claims[is_worded_alike]],
        )
        similarity[is_copy] = 1

        order = np.lexsort((-similarity, rows))
        rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
        kept = order[(rank < MOST_LINKS) & (similarity[order] >= least)]
        stances = (
            heads.sure_stances([pairs[at] for at in kept], similarity[kept]) if pairs and len(kept) else []
        )
        for place, at in enumerate(kept):
            yield Match(
                start + int(rows[at]),
                int(claims[at]),
                round(float(similarity[at]), 4),
                "wording" if is_worded_alike[at] else "meaning",
                "asserts" if is_copy[at] else stances[place] if stances else "mentions",
            )


def _are_copies(posts: list[str], claims: list[str]) -> list[bool]:
    """Return whether each post has nearly its claim's words, with no cue added or dropped but insistence."""
    texts = spelt_out(posts + claims)
    words = (
        texts.str.to_lowercase()
        .str.replace_all("['’]", "")
        .str.extract_all(rf"{UNSPACED}|[\w&&[^{UNSPACED}]]+")
        .to_list()
    )
    cues = count_cues(texts)[:, 1:]
    return [
        (cues[post] == cues[claim]).all() and _only_adds_or_drops(words[post], words[claim])
        for post, claim in enumerate(range(len(posts), len(texts)))
    ]


def _only_adds_or_drops(words: list[str], original: list[str]) -> bool:
    """Return whether the words are nearly the original's, with none replaced: that could be its opposite."""
    compared = SequenceMatcher(None, words, original, autojunk=False)
    return compared.ratio() >= COPY and all(edit != "replace" for edit, *_ in compared.get_opcodes())

"""A simulated reviewer decides the top 20 undecided posts, the ranking learns, and so on to 300 decisions.

Nothing in it is random, so one run stands for any number.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import nan
from pathlib import Path

import numpy as np

from benchmarks.ranking.transfer import unseen
from rumorscope.analysis.sketches import claim_text
from rumorscope.corpus import Corpus
from rumorscope.decisions import FALSE
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.matching.matcher import Claim, match_claims
from rumorscope.signals.known import KnownClaim
from rumorscope.signals.learning import BACKGROUND_POSTS, Background, DeskModel, Posts
from rumorscope.signals.priority import Signals, priority_of, severity_of
from training.signals.cache import cached_encode

SOURCES = ("mide22-en", "mide22-tr", "infodemic-en", "infodemic-ar", "pheme9", "twitter1516")
AT_ONCE, DECISIONS, TARGET = 20, 300, 1100


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    total = 0
    for source in SOURCES:
        total += (found := false_posts_found(*unseen(data, source)))
        yield f"False posts found in {DECISIONS} decisions: {source}", found, nan
    yield f"False posts found in {DECISIONS} decisions: all six", total, TARGET


def false_posts_found(corpus: Corpus, signals: list[Signals]) -> int:
    encode, is_false = partial(cached_encode, TEXT_ENCODER), (corpus.news["label"] == FALSE).to_numpy()
    texts = corpus.news.select(claim_text()).to_series()
    posts = Posts.of(texts, encode(texts.to_list()))
    sizes = dict(corpus.interactions["news_id"].value_counts().rows())
    reach = [sizes.get(news_id, 0) for news_id in corpus.news["id"]]

    def among(places: list[int]) -> Posts:
        return Posts(posts.words[places], posts.embeddings[places])

    newest = corpus.news["time"].arg_sort(descending=True, nulls_last=True)[:BACKGROUND_POSTS]
    background = Background.of(among(newest.to_list()))
    decided: list[int] = []
    desk, matches = [0.5] * len(corpus), defaultdict[int, list[KnownClaim]](list)
    while len(decided) < DECISIONS:
        priorities = np.array(
            [
                priority_of(severity_of(replace(one, desk=desk[row], matches=matches[row])), reach[row], 0)
                for row, one in enumerate(signals)
            ]
        )
        priorities[decided] = -1
        decided += (newly := np.argsort(-priorities, kind="stable")[:AT_ONCE].tolist())
        desk = (
            DeskModel.fit(among(decided), is_false[decided].astype(float).tolist(), background)
            .resemblance(posts)
            .tolist()
        )
        # The other posts are not known to be true, so only the false ones become known claims.
        claims = [Claim(texts[row]) for row in newly if is_false[row]]
        for match in match_claims(texts.to_list(), claims, encode) if claims else ():
            matches[match.post].append(KnownClaim("", match.stance, FALSE, match.similarity, "", FALSE))
            matches[match.post].sort(key=lambda one: -one.similarity)
    return int(is_false[decided].sum())

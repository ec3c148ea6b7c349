"""Was it checked before? CheckThat! 2022's test tweets, and ordinary news, against all the Snopes claims."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.matching.matcher import LIKELY, Match, Matcher
from training.matching import corpora
from training.signals.cache import cached_encode

encode = partial(cached_encode, TEXT_ENCODER)


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    claims = corpora.snopes_claims(data)
    ids, matcher = list(claims), Matcher(list(claims.values()), encode)

    def matches_of(posts: list[str], least: float = LIKELY) -> list[list[Match]]:
        found: list[list[Match]] = [[] for _ in posts]
        for match in matcher.match(posts, encode(posts), least):
            found[match.post].append(match)
        return found

    queries = corpora.snopes_queries(data, "test")
    reciprocal_ranks, matched = 0.0, 0
    for (_, right), matches in zip(queries, matches_of([post for post, _ in queries], least=0), strict=True):
        ranks = [rank for rank, match in enumerate(matches, 1) if ids[match.claim] in right]
        reciprocal_ranks += 1 / ranks[0] if ranks else 0
        matched += ranks[:1] == [1] and matches[0].similarity >= LIKELY
    yield "Checked before: reciprocal rank in five candidates", reciprocal_ranks / len(queries), 0.91
    yield "Checked before: % matched rightly", 100 * matched / len(queries), 70

    news = matches_of(corpora.newsroom(data))
    for name, posts in (("", news), (", the half that set no threshold", news[1::2])):
        yield f"Newsroom{name}: % with any match (at most)", 100 * sum(map(bool, posts)) / len(posts), 1
    repeats = sum(any(match.stance == "asserts" for match in matches) for matches in news)
    yield "Newsroom: % that assert a Snopes claim (at most)", 100 * repeats / len(news), 0.3

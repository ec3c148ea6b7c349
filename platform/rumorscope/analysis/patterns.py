"""How the emotions in posts' clauses, and their order, differ between labels."""

from collections.abc import Iterable
from math import ceil
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import chi2_contingency, false_discovery_control, fisher_exact, hypergeom, kruskal

from rumorscope.affect import EMOTIONS
from rumorscope.analysis.mining import Pattern, apriori, prefix_span
from rumorscope.corpus.trees import Rows, rows_of

FEWEST_DISTINCT = 3
NO_LABEL = "unlabelled"

Finding = dict[str, Any]


def find_patterns(
    news: pl.DataFrame, support: float = 0.02, confidence: float = 0.6, longest: int = 4
) -> list[dict[str, Any]]:
    """Find emotion patterns in posts with an `emotion_sequence`: overall, then for each domain.

    Posts that share a `claim` and a label are not independent, so the tests count only the first.
    """
    news = news.filter(pl.col("emotion_sequence").list.len() > 0)
    scopes = {None: news} | {
        domain: posts
        for (domain,), posts in news.drop_nulls("domain")
        .sort("domain")
        .partition_by("domain", as_dict=True)
        .items()
    }
    return [
        {"domain": domain} | _findings(posts, support, confidence, longest)
        for domain, posts in scopes.items()
        if posts.height
    ]


class _Posts:
    """Posts' emotion sequences and labels as arrays."""

    def __init__(self, news: pl.DataFrame, labels: list[str]) -> None:
        self.labels, self.label = (
            labels,
            rows_of(news["label"].fill_null(NO_LABEL), pl.Series(labels, dtype=pl.String)),
        )
        self.lengths = news["emotion_sequence"].list.len().to_numpy().astype(np.int64)
        self.items = rows_of(news["emotion_sequence"].explode().drop_nulls(), pl.Series(EMOTIONS))
        self.post = np.repeat(np.arange(news.height), self.lengths)
        self.sizes = self.by_label(np.arange(news.height))
        copied = ["claim", "label"] if "claim" in news.columns else None
        self.is_first = (
            news.select(pl.struct(copied).is_first_distinct()).to_series().to_numpy()
            if copied
            else np.ones(news.height, bool)
        )
        self.tested_sizes = self.tested(np.arange(news.height))
        self.compared = (np.array(labels) != NO_LABEL) & (self.sizes > 0)

    def by_label(self, rows: Rows) -> Rows:
        return np.bincount(self.label[rows], minlength=len(self.labels))

    def tested(self, rows: Rows) -> Rows:
        """Count rows by label, taking only the first post of each claim and label."""
        return self.by_label(rows[self.is_first[rows]])

    def counts(self, post: Rows, kind: Rows, kinds: int) -> Rows:
        """Count the (post, kind) pairs into a `[posts, kinds]` matrix."""
        return np.bincount(post * kinds + kind, minlength=len(self.label) * kinds).reshape(-1, kinds)

    def named(self, values: NDArray[Any]) -> dict[str, Any]:
        return dict(zip(self.labels, values.tolist(), strict=True))


def _findings(news: pl.DataFrame, support: float, confidence: float, longest: int) -> dict[str, Any]:
    labels = news["label"].fill_null(NO_LABEL).unique().sort().to_list()
    posts = _Posts(news, labels)
    varied = _Posts(news.filter(pl.col("emotion_sequence").list.n_unique() >= FEWEST_DISTINCT), labels)
    emotions = len(EMOTIONS)
    clauses = posts.counts(posts.post, posts.items, emotions)
    follows = np.flatnonzero(posts.post[1:] == posts.post[:-1])
    steps = posts.counts(
        posts.post[follows], posts.items[follows] * emotions + posts.items[follows + 1], emotions**2
    )
    return {
        "posts": posts.named(posts.sizes),
        "varied_posts": varied.named(varied.sizes),
        "frequencies": _ranked(_shares(posts, clauses, [(emotion,) for emotion in range(emotions)])),
        "transitions": _ranked(_shares(posts, steps, list(np.ndindex(emotions, emotions)))),
        "patterns": _ranked(_sequential(varied, support, longest)),
        "rules": [
            rule
            for rule in _ranked(_rules(posts, clauses > 0, support))
            if rule["confidence"] >= confidence and rule["lift"] > 1
        ],
    }


def _shares(posts: _Posts, counts: Rows, patterns: list[Pattern]) -> Iterable[Finding]:
    """Compare each pattern's share between labels, with a Kruskal-Wallis test.

    The samples are each post's own share, since the clauses of one post are not independent.
    """
    totals = np.array([counts[posts.label == label].sum(axis=0) for label in range(len(posts.labels))])
    counted = counts.any(axis=1) & posts.is_first
    own, label = counts[counted] / counts[counted].sum(axis=1, keepdims=True), posts.label[counted]
    groups = [own[label == number] for number in np.unique(label) if posts.compared[number]]
    for column in np.flatnonzero(totals.any(axis=0)):
        samples = [group[:, column] for group in groups]
        differ = len(samples) > 1 and np.ptp(np.concatenate(samples)) > 0
        yield _finding(patterns[column], kruskal(*samples).pvalue if differ else 1) | {
            "count": posts.named(totals[:, column]),
            "share": posts.named(totals[:, column] / np.maximum(totals.sum(axis=1), 1)),
        }


def _sequential(posts: _Posts, support: float, longest: int) -> Iterable[Finding]:
    """Find frequent emotion subsequences, and test each for independence from the label.

    Support is counted over all the posts together: choosing by one label's would bias the test.
    """
    for pattern, rows in prefix_span(posts.items, posts.lengths, _fewest(posts, support), longest):
        if len(pattern) > 1:
            count, tested = posts.by_label(rows), posts.tested(rows)
            yield _finding(
                pattern, _independence(np.array([tested, posts.tested_sizes - tested])[:, posts.compared])
            ) | {
                "count": posts.named(count),
                "share": posts.named(count / np.maximum(posts.sizes, 1)),
            }


def _rules(posts: _Posts, has_emotion: NDArray[np.bool_], support: float) -> Iterable[Finding]:
    """Find association rules from a set of emotions to a label, among the labelled posts."""
    sizes = posts.sizes * posts.compared
    tested_sizes = posts.tested_sizes * posts.compared
    if not (total := sizes.sum()):
        return
    for emotions, rows in apriori(
        has_emotion & posts.compared[posts.label, None], fewest := max(1, ceil(support * total))
    ):
        tested = posts.tested(rows)
        for label, count in enumerate(posts.by_label(rows).tolist()):
            if count >= fewest:
                p = hypergeom.sf(tested[label] - 1, tested_sizes.sum(), tested_sizes[label], tested.sum())
                yield _finding(emotions, p) | {
                    "label": posts.labels[label],
                    "support": float(count / total),
                    "confidence": count / len(rows),
                    "lift": float(count / len(rows) * total / sizes[label]),
                }


def _fewest(posts: _Posts, support: float) -> int:
    return max(1, ceil(support * len(posts.label)))


def _independence(table: Rows) -> float:
    if table.shape[1] < 2 or not table.any(axis=1).all():
        return 1
    return (fisher_exact if table.shape[1] == 2 else chi2_contingency)(table).pvalue


def _finding(pattern: Pattern, p: float) -> Finding:
    return {"emotions": [EMOTIONS[emotion] for emotion in pattern], "p": min(float(p), 1.0)}


def _ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Add the Benjamini-Hochberg `q`, and sort the findings by p-value, then by count."""
    found = list(findings)
    corrected = np.atleast_1d(false_discovery_control([finding["p"] for finding in found])).tolist()
    ranked = [finding | {"q": q} for finding, q in zip(found, corrected, strict=True)]
    return sorted(ranked, key=lambda finding: (finding["p"], -sum(finding.get("count", {}).values())))

"""What a model learns from: the labels that were loaded, and reviewers' decisions."""

from dataclasses import dataclass, replace

import polars as pl
import sqlalchemy as sa
from xxhash import xxh3_64_hexdigest

from rumorscope.corpus import Corpus
from rumorscope.decisions import NOT_CHECKABLE, UNCLEAR, meaning_of
from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql import tables


@dataclass(frozen=True)
class Labels:
    by_id: dict[str, str]
    reviewed: int  # of them, from a decision
    unused: list[str]  # standing decisions that are no label
    digest: str  # changes with any labelled cascade or label


def labels_of(workspace: Workspace, dataset: str) -> Labels:
    """Return the data set's training labels.

    A standing decision replaces a loaded label. Where labels were loaded, it must mean one of them.
    """
    workspace.datasets(dataset)
    stored, reviews = tables.cascades.c, tables.reviews.c
    decisions = sa.select(reviews.news_id, reviews.decision).filter_by(dataset=dataset).order_by(reviews.id)
    standing = {row["news_id"]: row["decision"] for row in workspace.sql.rows(decisions)}
    is_reviewed = stored.news_id.in_(decisions.with_only_columns(reviews.news_id).order_by(None))
    query = cascades.stored(dataset).add_columns(stored.label, stored.revision)
    rows = {
        row["news_id"]: row
        for row in workspace.sql.rows(query.where(stored.label.is_not(None) | is_reviewed))
    }

    loaded = {news_id: row["label"] for news_id, row in rows.items() if row["label"] is not None}
    classes = _classes(set(loaded.values()), [word for news_id, word in standing.items() if news_id in rows])
    decided = {
        news_id: classes[word] for news_id, word in standing.items() if word in classes and news_id in rows
    }
    by_id = dict(sorted((loaded | decided).items()))
    content = repr([(news_id, label, rows[news_id]["revision"]) for news_id, label in by_id.items()])
    return Labels(
        by_id,
        len(decided),
        sorted(set(standing.values()) - classes.keys()),
        xxh3_64_hexdigest(content.encode()),
    )


def _classes(labels: set[str], decisions: list[str]) -> dict[str, str]:
    """Map each usable decision to its class. Synonyms share one, under the word that came first."""
    # Twitter15 has both `true` and `non-rumor`: a synonym goes to the plainer word.
    words = {
        meaning_of(label): label
        for label in sorted(labels, key=lambda label: (meaning_of(label) == label, label))
    }
    if len(labels) < 2:
        for word in decisions:
            if meaning_of(word) not in (UNCLEAR, NOT_CHECKABLE):
                words.setdefault(meaning_of(word), word)
    classes = {word: words[meaning_of(word)] for word in decisions if meaning_of(word) in words}
    return classes | {label: label for label in labels}


def read_with_labels(workspace: Workspace, dataset: str, labels: Labels) -> Corpus:
    if not labels.by_id:
        raise InputError(
            f"The data set {dataset} has no labelled cascades. Load posts with a `label` column, or record "
            "decisions with `rumorscope review`."
        )
    corpus = cascades.read_all(workspace, dataset, labels.by_id)
    return replace(corpus, news=corpus.news.with_columns(label=pl.col("id").replace_strict(labels.by_id)))

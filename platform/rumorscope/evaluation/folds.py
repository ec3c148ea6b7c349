"""Which labelled cascades each fold trains on, and which it is tested on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import classes_of, labelled_ids
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.errors import InputError
from rumorscope.features.duplicates import near_duplicates
from rumorscope.features.splits import assign_folds, default_split
from rumorscope.features.text import post_text


class Unsplittable(InputError):
    """The labelled cascades are too few, or too alike, for this split."""


@dataclass(frozen=True, eq=False)
class Folds:
    split: str
    source: Corpus
    target: Corpus  # the source itself, except in a transfer
    parts: dict[str, tuple[Rows, Rows]]  # a fold's training rows of the source, and test rows of the target
    classes: list[str]
    suspicious: list[str]
    similar: csr_matrix | None = None  # the near-duplicates, where the split had to find them

    def notes(self) -> list[str]:
        return [
            f"Fold {fold} has no {label} in its {part} part"
            for fold, rows in self.parts.items()
            for part, corpus, part_rows in zip(
                ("training", "test"), (self.source, self.target), rows, strict=True
            )
            for label in self.classes
            if label not in corpus.news["label"].gather(part_rows)
        ]

    def with_duplicates(self) -> Folds:
        """Return the folds with their near-duplicates, found once for both the audit and the bootstrap."""
        is_needless = self.similar is not None or self.target is not self.source
        return self if is_needless else replace(self, similar=near_duplicates(self.source.news))

    def only(self, fold: str | None) -> Folds:
        if fold is not None and fold not in self.parts:
            raise InputError(f"--fold {fold}: the {self.split} split has the folds {', '.join(self.parts)}")
        return self if fold is None else replace(self, parts={fold: self.parts[fold]})


def split_folds(
    corpus: Corpus, split: str | None, given: pl.DataFrame | None, suspicious: Sequence[str], seed: int = 0
) -> Folds:
    """Split the labelled cascades into folds.

    `given` has `news_id` and `fold`, and takes the place of a split. What it omits is left out.
    """
    corpus, similar = _labelled(corpus), None
    if given is None:
        split = split or default_split(corpus.news)
        similar = near_duplicates(corpus.news) if split == "claim" else None
        fold_of = assign_folds(corpus.news, split, seed, similar)
    else:
        listed = corpus.news.select(news_id="id").join(given, on="news_id", maintain_order="left")
        if listed.is_empty():
            raise InputError("None of the folds' news ids is a labelled cascade of this data set")
        corpus, split, fold_of = (
            corpus.select(listed["news_id"]),
            split or "given",
            listed["fold"].cast(pl.String),
        )

    classes = classes_of(corpus)
    suspicious = suspicious_among(classes, suspicious)
    held_out = {fold: fold_of.eq_missing(fold) for fold in fold_of.drop_nulls().unique().sort()}
    if not held_out or any(corpus.news["label"].filter(~held).n_unique() < 2 for held in held_out.values()):
        raise Unsplittable(
            f"The {split} split of these {len(corpus)} labelled cascades leaves a fold fewer than two labels "
            "to learn from. Label more cascades, or try another --split."
        )
    parts = {fold: (np.flatnonzero(~held), np.flatnonzero(held)) for fold, held in held_out.items()}
    return Folds(split, corpus, corpus, parts, classes, suspicious, similar)


def transfer_folds(source: Corpus, target: Corpus, suspicious: Sequence[str]) -> Folds:
    """Make one fold that tests on the target, and trains on the source less the ids and texts they share."""
    source, target = _labelled(source), _labelled(target)
    if (classes := classes_of(source)) != classes_of(target):
        raise InputError(
            f"The labels differ: {', '.join(classes)} against {', '.join(classes_of(target))}. "
            "Say which mean the same with --label RAW=LABEL."
        )
    texts = target.news.select(post_text().replace("", None)).to_series()
    same_id = pl.col("id").is_in(target.news["id"].implode()) & (source.platform == target.platform)
    kept = np.flatnonzero(source.news.select(~same_id & ~post_text().is_in(texts.implode())).to_series())
    if source.news["label"].gather(kept).n_unique() < 2:
        raise Unsplittable("Without the cascades that both data sets have, too few are left to learn from")
    parts = {"target": (kept, np.arange(len(target)))}
    return Folds("transfer", source, target, parts, classes, suspicious_among(classes, suspicious))


def relabelled(corpus: Corpus, labels: Mapping[str, str]) -> Corpus:
    renames = {raw.strip().lower(): label.strip().lower() or None for raw, label in labels.items()}
    return replace(corpus, news=corpus.news.with_columns(pl.col("label").replace(renames)))


def _labelled(corpus: Corpus) -> Corpus:
    if not len(corpus := corpus.select(labelled_ids(corpus))):
        raise InputError("There are no labelled cascades to evaluate on")
    return corpus

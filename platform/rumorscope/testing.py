"""The contract of a detector, as checks on simulated cascades. Ours are held to the same ones."""

from collections.abc import Callable
from dataclasses import fields, replace
from datetime import timedelta
from functools import cached_property
from inspect import get_annotations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.testing import assert_allclose, assert_array_equal

from rumorscope.corpus import Corpus, Records, clean
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.simulation import START, simulate
from rumorscope.detectors import Detector, Named, create_detector, load_detector
from rumorscope.detectors.verdicts import Probabilities
from rumorscope.errors import InputError

__all__ = ["CHECKS", "Subject", "check_detector"]


def check_detector(detector: Named, **settings: Any) -> None:
    """Raise an AssertionError that names each check that the detector fails. It is fitted four times."""
    subject, failures = Subject(create_detector(detector, **settings)), {}
    subject.fitted  # noqa: B018 - a fault in training is shown once, with its own traceback
    for check in CHECKS:
        try:
            check(subject)
        except Exception as error:
            failures[check.__name__.replace("_", " ")] = error
    if failures:
        lines = (
            f"- {name}: {type(error).__name__}: {str(error).strip()}" for name, error in failures.items()
        )
        message = "\n".join(
            [f"{subject.unfitted.name} fails {len(failures)} of {len(CHECKS)} checks:", *lines]
        )
        raise AssertionError(message) from next(iter(failures.values()))


class Subject:
    """A detector under test, with the cascades and the fitted copy that the checks share."""

    def __init__(self, unfitted: Detector) -> None:
        self.unfitted = unfitted
        self.training = _clear_cut(100, seed=0)
        self.new = _clear_cut(16, seed=9).with_columns(pl.col("id", "parent_id") + "new", label=None)

    def fit(self, rows: pl.DataFrame) -> Detector:
        return replace(self.unfitted).fit(_corpus(rows))

    @cached_property
    def fitted(self) -> Detector:
        return self.fit(self.training)

    @cached_property
    def scores(self) -> Probabilities:
        return _scores(self.fitted, self.new)


def its_settings_are_fields(subject: Subject) -> None:
    kind = type(subject.unfitted)
    annotated = [name for name, hint in get_annotations(kind).items() if "ClassVar" not in str(hint)]
    lost = {name for name in annotated if name in vars(kind)} - {field.name for field in fields(kind)}
    _require(not lost, f"{sorted(lost)} cannot be set. Put @dataclass(eq=False, kw_only=True) on the class")


def it_gives_probabilities_for_any_cascade(subject: Subject) -> None:
    """Without replies, root, text, author or time."""
    odd = [
        {"id": "lone", "time": START, "user_id": "a", "text": "Nobody replied"},
        {"id": "orphan", "parent_id": "absent", "time": START, "user_id": "b"},
        {"id": "mute", "time": START},
        *({"id": f"same{number}", "parent_id": "mute", "time": START} for number in range(5)),
        {"id": "timeless", "title": "只有标题"},
    ]
    corpus = _corpus(pl.DataFrame(odd))
    for part in (corpus, *(corpus.select([news_id]) for news_id in corpus.news["id"]), corpus.select([])):
        _require_probabilities(subject.fitted.predict_proba(part), len(part), 2)
        _require_probabilities(subject.fitted.classify(part)[0], len(part), 2)


def its_columns_follow_its_classes(subject: Subject) -> None:
    predicted = np.take(subject.fitted.classes, _scores(subject.fitted, subject.training).argmax(axis=1))
    right = np.mean(predicted == subject.training["label"].drop_nulls().to_numpy())
    _require(right > 0.2, f"it is right on {right:.0%} of its own training cascades")


def a_score_is_the_same_alone_or_in_a_batch(subject: Subject) -> None:
    corpus = _corpus(subject.new)
    alone = [subject.fitted.predict_proba(corpus.select([news_id])) for news_id in corpus.news["id"]]
    assert_allclose(np.vstack(alone), subject.fitted.predict_proba(corpus), atol=1e-5, verbose=False)


def it_is_the_same_after_save_and_load(subject: Subject) -> None:
    """So all that it learnt is in what `_fit` returns. The files hold no pickle and no post's text."""
    with TemporaryDirectory() as folder:
        subject.fitted.save(folder)
        loaded = load_detector(folder, subject.unfitted)
        assert_allclose(_scores(loaded, subject.new), subject.scores, atol=1e-9, verbose=False)
        for file in Path(folder).iterdir():
            _require(file.suffix in (".json", ".safetensors"), f"{file.name} is neither JSON nor safetensors")
            _require(b"secretly evacuated" not in file.read_bytes(), f"{file.name} holds a post's text")


def the_same_seed_gives_the_same_scores(subject: Subject) -> None:
    assert_allclose(
        _scores(subject.fit(subject.training), subject.new), subject.scores, 0, 1e-5, verbose=False
    )


def dates_ids_and_row_order_change_nothing(subject: Subject) -> None:
    def disguised(rows: pl.DataFrame) -> pl.DataFrame:
        ids = pl.col("id", "parent_id", "user_id")
        later = pl.col("time") + timedelta(days=2000, hours=7)
        return rows.with_columns(pl.when(ids.is_not_null()).then(ids.hash().cast(pl.String)), later)

    other = subject.fit(disguised(subject.training).reverse())
    assert_allclose(_scores(other, disguised(subject.new)), subject.scores, atol=1e-3, verbose=False)


def labels_are_not_read_when_scoring(subject: Subject) -> None:
    for label in subject.fitted.classes:
        scores = _scores(subject.fitted, subject.new.with_columns(label=pl.lit(label)))
        assert_allclose(scores, subject.scores, atol=1e-9, verbose=False)


def it_knows_what_it_trained_on(subject: Subject) -> None:
    corpus = _corpus(pl.concat([subject.training, subject.new], how="vertical_relaxed"))
    assert_array_equal(subject.fitted.trained_on(corpus), corpus.news["label"].is_not_null(), verbose=False)
    _require(not subject.fitted.trained_on(replace(corpus, platform="another")).any(), "platforms are mixed")


def it_takes_any_number_of_classes(subject: Subject) -> None:
    detector = subject.fit(_clear_cut(40, seed=0).with_columns(label="event"))
    _require_probabilities(_scores(detector, subject.new), len(subject.scores), 5)


def it_refuses_to_score_before_it_is_fitted(subject: Subject) -> None:
    try:
        _scores(replace(subject.unfitted), subject.new)
    except InputError:
        return
    raise AssertionError("it gave scores")


CHECKS: tuple[Callable[[Subject], None], ...] = (
    its_settings_are_fields,
    it_gives_probabilities_for_any_cascade,
    its_columns_follow_its_classes,
    a_score_is_the_same_alone_or_in_a_batch,
    it_is_the_same_after_save_and_load,
    the_same_seed_gives_the_same_scores,
    dates_ids_and_row_order_change_nothing,
    labels_are_not_read_when_scoring,
    it_knows_what_it_trained_on,
    it_takes_any_number_of_classes,
    it_refuses_to_score_before_it_is_fitted,
)


def _clear_cut(cascades: int, seed: int) -> pl.DataFrame:
    """Only the simulated cascades whose wording fits their label."""
    rows = pl.concat(simulate(cascades, seed, median_size=12)).drop("planted_stage")
    fits = pl.col("text").str.ends_with("!") == (pl.col("label") == "rumour")
    return rows.filter(fits.first().over(pl.col("id").str.split("-").list.first()))


def _corpus(rows: pl.DataFrame) -> Corpus:
    return clean(Records(rows).checked().posts.select(*POSTS))[0]


def _scores(detector: Detector, rows: pl.DataFrame) -> Probabilities:
    """In the order of the rows' roots, whatever their ids."""
    return detector.predict_proba(_corpus(rows).select(rows.filter(pl.col("parent_id").is_null())["id"]))


def _require_probabilities(probabilities: Probabilities, cascades: int, classes: int) -> None:
    _require(isinstance(probabilities, np.ndarray), "expected a NumPy array")
    _require(probabilities.shape == (cascades, classes), f"expected the shape {cascades, classes}")
    is_valid = (probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1)
    _require(is_valid, "each row must add up to one, with nothing negative or NaN")


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)

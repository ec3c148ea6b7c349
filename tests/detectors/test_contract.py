"""Each of our detectors gets the published checks, and a few more, by being listed."""

import json

import numpy as np
import polars as pl
import pytest
import torch

from rumorscope.detectors import DETECTORS, load_detector
from rumorscope.errors import InputError
from rumorscope.testing import CHECKS, Subject, the_same_seed_gives_the_same_scores
from support import clear_cut, corpus_of, post
from tests.detectors.quick import quick_detector

# The test of threads, below, asks for more.
PUBLISHED = [check for check in CHECKS if check is not the_same_seed_gives_the_same_scores]


@pytest.fixture(scope="module", params=DETECTORS)
def create(request, encoder):
    return lambda **more: quick_detector(request.param, encoder, **more)


@pytest.fixture(scope="module")
def subject(create):
    return Subject(create())


@pytest.mark.parametrize("check", PUBLISHED, ids=lambda check: check.__name__)
def test_a_published_check(check, subject):
    check(subject)


def test_it_learns(subject):
    corpus = corpus_of(clear_cut(150, seed=5).with_columns(pl.col("id", "parent_id") + "x"))
    predicted = np.array(subject.fitted.classes)[subject.fitted.predict_proba(corpus).argmax(axis=1)]
    assert (predicted == corpus.news["label"].to_numpy()).mean() > 0.75


def test_it_loads_unnamed_holds_no_word_and_is_refused_in_a_newer_format(subject, tmp_path):
    subject.fitted.save(tmp_path)
    assert type(load_detector(tmp_path)) is type(subject.fitted)
    assert not any(b"secretly" in file.read_bytes() for file in tmp_path.iterdir())
    file = tmp_path / "detector.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade Rumorscope"):
        load_detector(tmp_path)


def test_the_number_of_threads_changes_nothing_that_is_learnt(subject):
    learnt, threads = subject.fitted.arrays, torch.get_num_threads()
    torch.set_num_threads(1 if threads > 1 else 2)
    try:
        other = subject.fit(subject.training)
    finally:
        torch.set_num_threads(threads)
    assert [name for name, array in learnt.items() if not np.array_equal(array, other.arrays[name])] == []


def test_it_trains_on_two_posts_alone(create):
    corpus = corpus_of(
        [post("a", text="So scared!", label="fake"), post("b", text="Great news", label="real")]
    )
    assert create().fit(corpus).predict_proba(corpus).argmax(axis=1).tolist() == [0, 1]


def test_mistakes_get_clear_errors(create):
    with pytest.raises(InputError, match="not fitted"):
        create().predict_proba(corpus_of([post("a")]))
    with pytest.raises(InputError, match="two different labels, and found only 'fake'"):
        create().fit(corpus_of([post("a", label="fake")]))
    with pytest.raises(InputError, match="no setting 'depth'"):
        create(depth=3)
    with pytest.raises(InputError, match="setting 'seed'"):
        create(seed="many")

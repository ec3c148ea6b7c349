"""Every detector gets these checks by being registered."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import torch

from rumorscope.detectors import DETECTORS, load_detector
from rumorscope.errors import InputError
from support import clear_cut, corpus_of, post, simulated, unlabelled
from tests.detectors.quick import quick_detector

TRAINING, NEW = clear_cut(100), unlabelled(12)


@pytest.fixture(scope="module", params=DETECTORS)
def create(request, encoder):
    return lambda **more: quick_detector(request.param, encoder, **more)


@pytest.fixture(scope="module")
def fitted(create):
    return create().fit(corpus_of(TRAINING))


def scores(detector, rows):
    corpus = corpus_of(rows)
    return detector.predict_proba(corpus.select(rows.filter(pl.col("parent_id").is_null())["id"]))


def test_it_learns(fitted):
    rows = clear_cut(150, seed=5).with_columns(pl.col("id", "parent_id") + "x")
    predicted = np.array(fitted.classes)[scores(fitted, rows).argmax(axis=1)]
    assert (predicted == rows["label"].drop_nulls().to_numpy()).mean() > 0.75


def test_it_gives_probabilities_for_any_cascade(fitted):
    odd = [
        post("lone", text="Nobody replied"),
        post("orphan", "absent"),
        post("mute", user_id=None),
        *(post(f"same{n}", "mute", user_id=None) for n in range(5)),
        {"id": "timeless", "title": "只有标题"},
    ]
    corpus = corpus_of(odd)
    for some in (corpus, *(corpus.select([id]) for id in corpus.news["id"]), corpus.select([])):
        probabilities = fitted.predict_proba(some)
        assert probabilities.shape == (len(some), 2)
        assert probabilities.sum(axis=1) == pytest.approx(np.ones(len(some)))


def test_a_score_is_the_same_alone_or_in_a_batch(fitted):
    corpus = corpus_of(NEW)
    alone = np.vstack([fitted.predict_proba(corpus.select([id])) for id in corpus.news["id"]])
    assert alone == pytest.approx(fitted.predict_proba(corpus), abs=1e-5)


def test_it_is_the_same_after_save_and_load_and_holds_no_pickle_text_or_id(fitted, tmp_path):
    fitted.save(tmp_path)
    assert np.array_equal(scores(load_detector(tmp_path), NEW), scores(fitted, NEW))
    assert np.array_equal(scores(type(fitted).load(tmp_path), NEW), scores(fitted, NEW))
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert not any(b"secretly" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_newer_format_is_refused(fitted, tmp_path):
    fitted.save(tmp_path)
    file = tmp_path / "detector.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade Rumorscope"):
        load_detector(tmp_path)


def test_dates_ids_and_row_order_change_nothing(create, fitted):
    def disguised(rows):
        renamed = pl.col("id", "parent_id", "user_id").hash().cast(pl.String)
        return rows.with_columns(
            pl.when(pl.col("id", "parent_id", "user_id").is_not_null()).then(renamed),
            pl.col("time") + timedelta(weeks=300),
        )

    other = create().fit(corpus_of(disguised(TRAINING).reverse()))
    assert scores(other, disguised(NEW)) == pytest.approx(scores(fitted, NEW), abs=1e-3)


def test_the_number_of_threads_changes_nothing_that_is_learnt(create, fitted):
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if threads > 1 else 2)
    try:
        other = create().fit(corpus_of(TRAINING))
    finally:
        torch.set_num_threads(threads)
    assert [
        name for name, array in fitted.arrays.items() if not np.array_equal(array, other.arrays[name])
    ] == []


def test_labels_are_not_read_when_scoring(fitted):
    assert np.array_equal(scores(fitted, NEW.with_columns(label=pl.lit("rumour"))), scores(fitted, NEW))


def test_it_knows_what_it_trained_on(fitted):
    corpus = corpus_of(pl.concat([TRAINING, NEW], how="vertical_relaxed"))
    assert fitted.trained_on(corpus).tolist() == corpus.news["label"].is_not_null().to_list()
    assert not fitted.trained_on(replace(corpus, platform="another")).any()


def test_it_takes_any_number_of_classes(create):
    rows = simulated(24).with_columns(label="event")
    detector = create().fit(corpus_of(rows))
    assert detector.classes == rows["event"].drop_nulls().unique().sort().to_list()
    assert scores(detector, NEW).shape == (12, 5)


def test_it_trains_on_two_posts_alone(create):
    corpus = corpus_of(
        [post("a", text="So scared!", label="fake"), post("b", text="Great news", label="real")]
    )
    assert create().fit(corpus).predict_proba(corpus).argmax(axis=1).tolist() == [0, 1]


def test_mistakes_get_clear_errors(create):
    with pytest.raises(InputError, match="not fitted"):
        create().predict_proba(corpus_of(NEW))
    with pytest.raises(InputError, match="two different labels, and found only 'fake'"):
        create().fit(corpus_of([post("a", label="fake")]))
    with pytest.raises(InputError, match="no setting 'depth'"):
        create(depth=3)
    with pytest.raises(InputError, match="setting 'seed'"):
        create(seed="many")

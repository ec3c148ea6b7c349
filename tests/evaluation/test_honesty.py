"""What no detector may get out of an evaluation."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rumorscope
from rumorscope.detectors import DETECTORS
from rumorscope.features.splits import assign_folds
from support import corpus_of, simulated
from tests.detectors.quick import quick_detector

ROWS = simulated(50)
NEWS = corpus_of(ROWS).news
FOLDS = NEWS.select(news_id="id", fold=assign_folds(NEWS, "random"))
HOUR = timedelta(hours=1)


@pytest.fixture(scope="module", params=DETECTORS)
def detector(request, encoder):
    return quick_detector(request.param, encoder, epochs=2)


def risks(detector, rows):
    evaluation = rumorscope.evaluate(corpus_of(rows), detector, folds=FOLDS, fold="0", within=HOUR)
    return evaluation.predictions.select("news_id", "risk")


@pytest.fixture(scope="module")
def before(detector):
    return risks(detector, ROWS)


def test_the_same_seed_gives_the_same_predictions(detector, before):
    assert_frame_equal(risks(detector, ROWS), before, check_exact=True)


def test_a_test_folds_labels_change_none_of_its_predictions(detector, before):
    tested = pl.col("id").is_in(before["news_id"].implode())
    other = pl.col("label").replace({"rumour": "non-rumour", "non-rumour": "rumour"})
    flipped = ROWS.with_columns(label=pl.when(tested).then(other).otherwise("label"))
    assert_frame_equal(risks(detector, flipped), before, check_exact=True)


def test_interactions_after_the_cut_change_no_early_score(detector, before):
    grown = before["news_id"] if detector.cuts_by_age else NEWS["id"]
    late = ROWS.filter(pl.col("id").is_in(grown.implode())).select(
        "user_id",
        id=pl.col("id") + "late",
        parent_id="id",
        time=pl.col("time") + 2 * HOUR,
        text=pl.lit("Fake!"),
    )
    assert_frame_equal(risks(detector, pl.concat([ROWS, late], how="diagonal")), before)


def test_shuffled_labels_score_at_chance(detector):
    corpus = corpus_of(simulated(240, median_size=5))
    halves = corpus.news.select(news_id="id", fold=pl.int_range(pl.len()) % 2)
    (split,) = rumorscope.experiment(corpus, [detector], ["shuffled"], folds=halves, fold="0")["splits"]
    assert 0.35 < split["results"][1]["roc_auc"] < 0.65
    assert split["results"][1]["macro_f1"] < 0.62

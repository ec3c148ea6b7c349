import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rumorscope
from benchmarks.plain_segmentation import plain_stages
from benchmarks.segmentation import share_kept_after_a_straggler, share_planted, share_with_burst_and_decay
from rumorscope.errors import InputError
from rumorscope.features.lifecycle import STAGES, revivals, with_stages
from support import corpus_of, simulated


def frame(*cascades):
    rows = [(f"n{number:03}", float(age)) for number, ages in enumerate(cascades) for age in sorted(ages)]
    return pl.DataFrame(rows, {"news_id": pl.String, "age": pl.Float64}, orient="row")


def by_cascade(interactions, column):
    return interactions.group_by("news_id", maintain_order=True).agg(column)[column].to_list()


wave = st.tuples(st.integers(0, 100_000), st.lists(st.integers(0, 8000), min_size=1, max_size=40))
cascades = st.lists(wave, min_size=1, max_size=3).map(
    lambda waves: [at + age for at, ages in waves for age in ages]
)


@settings(max_examples=150)
@given(st.lists(cascades, min_size=1, max_size=3))
def test_paper_segmentation_equals_plain_scipy(ages):
    found = by_cascade(with_stages(frame(*ages), "paper"), "stage")
    assert found == [plain_stages(sorted(map(float, one))) for one in ages]


def test_paper_segmentation_equals_plain_scipy_on_simulated_cascades():
    staged = with_stages(corpus_of(simulated(100, median_size=60)).interactions, "paper")
    assert set(staged["stage"].drop_nulls()) == set(STAGES)
    assert by_cascade(staged, "stage") == [plain_stages(ages) for ages in by_cascade(staged, "age")]


@given(st.lists(cascades, min_size=1, max_size=3))
def test_stages_come_in_order_with_a_burst_and_do_not_depend_on_the_batch(ages):
    for one, stages in zip(ages, by_cascade(with_stages(frame(*ages)), "stage"), strict=True):
        assert stages == with_stages(frame(one))["stage"].to_list()
        if len(one) >= 3:
            assert "burst" in stages
            assert stages == sorted(stages, key=STAGES.index)


def test_a_peak_at_the_very_start_counts():
    stages = with_stages(frame([*range(50), *range(100, 50_000, 1000)]))["stage"]
    assert (stages[0], stages[-1]) == ("burst", "decay")


def test_interactions_at_one_moment_are_one_burst():
    assert with_stages(frame([7] * 30))["stage"].unique().to_list() == ["burst"]


def test_a_second_wave_is_a_revival():
    first = [*range(0, 500, 5), *range(1000, 60_000, 1000)]
    staged = with_stages(frame(first, [*first, *range(70_000, 70_500, 5)]))
    assert staged.group_by("news_id", maintain_order=True).agg(count=revivals())["count"].to_list() == [0, 1]


def test_an_unknown_segmentation_is_refused():
    with pytest.raises(InputError, match="'pace' or 'paper'"):
        with_stages(frame([1, 2, 3]), "thirds")


def test_most_simulated_interactions_get_their_planted_stage():
    assert share_planted(cascades=200) >= 0.85


def test_real_cascades_have_a_decay_that_a_straggler_does_not_move(real_data):
    interactions = rumorscope.read(real_data / "twitter15_16/rumor_detection_acl2017/twitter16").interactions
    assert share_with_burst_and_decay(interactions) >= 0.9
    assert share_kept_after_a_straggler(interactions) >= 0.97

from math import exp, log, sqrt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.features.coengagement import co_engagement
from rumorscope.features.edges import engagements
from rumorscope.features.extractors import Extractors
from rumorscope.features.lifecycle import with_stages
from rumorscope.features.sequences import interaction_sequences
from rumorscope.features.stages import STAGE_FEATURES, stage_features
from support import corpus_of, post


def features_of(*rows):
    interactions = pl.DataFrame(rows, ["stage", "age", "user_id", "valence"], orient="row")
    interactions = interactions.cast({"stage": pl.String, "user_id": pl.String})
    interactions = interactions.with_columns(news_id=pl.lit("n"), speed=1.0)
    return stage_features(pl.DataFrame({"id": ["n"]}), interactions).row(0, named=True)


def scored(*rows):
    return Extractors().with_affect(corpus_of(list(rows)), "builtin")


def test_the_13_features_match_an_example_worked_from_the_equations():
    found = features_of(
        ("initiation", 0.0, "ann", -1.0),  # eq. 8: weights 0.5 and 1
        ("initiation", 10.0, "bo", 0.5),
        ("burst", 20.0, "ann", -0.8),  # weights 0.5, 0.75 and 1
        ("burst", 30.0, "cy", -0.5),
        ("burst", 40.0, "ann", 0.1),
        ("decay", 90.0, "di", 0.6),  # all at one time: weights 1 and 1
        ("decay", 90.0, "ed", 0.2),
    )
    expected = {
        "initiation_mean": (0.5 * -1 + 0.5) / 1.5,
        "initiation_std": sqrt((0.5 * 1**2 + 0.5**2) / 1.5),
        "initiation_negative_ratio": 1 / 3,
        "initiation_user_entropy": -(log(1 / 3) / 3 + 2 * log(2 / 3) / 3),
        "burst_mean": -0.3,  # (-0.4 - 0.375 + 0.1) / 2.25
        "burst_std": sqrt((0.5 * 0.5**2 + 0.75 * 0.2**2 + 0.4**2) / 2.25),
        "burst_negative_ratio": 0.5 / 2.25,  # -0.5 itself is not below -0.5
        "burst_user_entropy": -(2 * log(2 / 3) / 3 + log(1 / 3) / 3),
        "decay_mean": 0.4,
        "decay_std": 0.2,
        "decay_negative_ratio": 0,
        "decay_user_entropy": log(2),
        "emotion_change": 0.4,
    }
    assert {name: found[name] for name in STAGE_FEATURES} == pytest.approx(expected)


def test_an_empty_stage_is_null_and_the_change_spans_the_stages_that_are_there():
    found = features_of(("burst", 0.0, "a", -0.6), ("decay", 9.0, "b", 0.1))
    assert (found["initiation_count"], found["initiation_mean"]) == (0, None)
    assert found["emotion_change"] == pytest.approx(0.7)
    assert features_of(("burst", 0.0, "a", -0.6))["emotion_change"] is None


def test_missing_authors_are_not_one_account():
    found = features_of(("burst", 0.0, None, 0.0), ("burst", 0.0, None, 0.0))
    assert found["burst_user_entropy"] == pytest.approx(log(2))


def test_under_three_interactions_only_the_global_statistics_are_there():
    corpus = scored(post("a"), post("b", "a", 5, valence=0.5), post("c", "a", 5, valence=-0.5), post("lone"))
    pair, lone = stage_features(corpus.news, with_stages(corpus.interactions)).to_dicts()
    assert [pair[name] for name in STAGE_FEATURES] == [None] * 13
    assert (pair["overall_count"], pair["overall_std"], lone["overall_count"]) == (2, 0.5, 0)


def test_only_the_authors_own_words_are_scored_and_given_values_stand_in():
    corpus = scored(
        post("a"),
        post("own", "a", 1, text="太好了，真开心"),
        post("quoting", "a", 2, text="太好了，真开心//@某人:气死我了，太可恶了"),
        post("bare", "a", 3, text="转发微博"),
        post("given", "a", 4, text="太好了，真开心", valence=-0.9, stance="deny"),
    )
    own, quoting, bare, brought = corpus.interactions.select("valence", "stance").rows()
    assert own == quoting
    assert own[0] > 0.3
    assert (bare, brought) == ((0, "repost"), (-0.9, "deny"))


def test_each_distinct_text_is_scored_once():
    asked = []

    class Counting:
        def score(self, texts):
            asked.extend(texts)
            return Extractors().affect_model("builtin").score(texts)

    corpus = corpus_of([post("a"), *(post(f"r{n}", "a", n, text=f"@user{n} Source?") for n in range(5))])
    extractors = Extractors(affect_model=lambda name: Counting())
    extractors.with_affect(extractors.with_affect(corpus, "builtin"), "builtin")
    assert asked == ["Source?"]


def test_sequences_span_the_cascade_or_keep_its_end():
    corpus = scored(
        post("a"), *(post(f"r{n}", "a", 10 + n) for n in range(9)), post("b"), post("x", "b"), post("c")
    )
    steps, lengths = interaction_sequences(corpus, 3)
    assert lengths.tolist() == [3, 1, 0]
    assert steps[0, :, 0].tolist() == [0, 0.5, 1]
    assert steps[1].tolist() == [[0, 0, 0, 0, 0, 0, 1], [0] * 7, [0] * 7]
    assert interaction_sequences(corpus, 3, "latest")[0][0, :, 0].tolist() == [0.75, 0.875, 1]


def test_edge_weights_follow_synchrony_intensity_and_recency():
    interactions = pl.DataFrame(
        {"user_id": ["a", None, "b"], "age": [0.0, 60.0, 86_400.0], "valence": [1.0, 0.0, -1.0]}
    ).with_columns(news_id=pl.lit("n"), intensity=0.5, stance=pl.lit("deny"))
    edges = engagements(interactions)
    assert edges.select("user_id", "synchrony", "deny").rows() == [("a", 1, 1), ("b", 0.5, 1)]
    assert edges["weight"].to_list() == pytest.approx([0.4 + 0.2 + 0.2, 0.2 + 0.2 + 0.2 * exp(-1)])
    assert engagements(interactions, (0, 1, 0))["weight"].to_list() == [0.5, 0.5]


@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abcdef"), st.sampled_from("1234")), st.sampled_from([-1, 0, 0.5])
    )
)
def test_co_engagement_keeps_each_accounts_best_of_all_pairs(valences):
    rows = [(user, news, float(valence), 0.0) for (user, news), valence in valences.items()]
    schema = {"user_id": pl.String, "news_id": pl.String, "valence": pl.Float64, "first_age": pl.Float64}
    found = co_engagement(pl.DataFrame(rows, schema, orient="row"), most=2)

    def alike(one, other):
        shared = [news for news in "1234" if (one, news) in valences and (other, news) in valences]
        return [1 - abs(valences[one, news] - valences[other, news]) / 2 for news in shared]

    for user in "abcdef":
        totals = [
            sum(alike(user, other)) for other in "abcdef" if other != user and len(alike(user, other)) > 1
        ]
        mine = found.filter(user_id=user)
        assert (mine["shared"] * mine["synchrony"]).to_list() == pytest.approx(sorted(totals)[::-1][:2])
        assert mine["shared"].to_list() == [len(alike(user, other)) for other in mine["other_id"]]
    assert np.all((found["weight"].to_numpy() >= 0) & (found["weight"].to_numpy() <= 1))

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.detectors import create_detector
from rumorscope.detectors.csteer import WeightedMean
from rumorscope.detectors.layers import AdditiveAttention, BiRecurrent
from rumorscope.detectors.neighbours import PAST, PEER, Neighbourhoods, news_features, sample
from rumorscope.detectors.snapshot import Snapshot
from rumorscope.features.edges import engagements
from rumorscope.features.extractors import Extractors
from support import corpus_of, post, simulated, unlabelled


def test_the_mean_is_weighted_and_edge_order_changes_nothing():
    sources, weights = torch.tensor([[1.0], [4.0], [9.0]]), torch.tensor([2.0, 1.0, 0.5])
    edges = torch.tensor([[0, 1, 2], [0, 0, 2]])
    assert WeightedMean()(sources, 3, edges, weights).flatten().tolist() == pytest.approx([2, 0, 9])
    assert WeightedMean()(sources, 3, edges.flip(1), weights.flip(0)).flatten().tolist() == pytest.approx(
        [2, 0, 9]
    )


def test_padding_changes_neither_the_bilstm_nor_the_attention():
    recurrent, attention, steps = BiRecurrent(3, 4), AdditiveAttention(8), torch.randn(2, 6, 3)
    lengths = torch.tensor([4, 0])
    pooled = attention(recurrent(steps, lengths), lengths)
    assert torch.allclose(
        pooled[0], attention(recurrent(steps[:1, :4], lengths[:1]), lengths[:1])[0], atol=1e-6
    )
    assert not pooled[1].any()


@given(st.lists(st.integers(0, 12), min_size=1, max_size=5), st.integers(1, 4))
def test_sampling_takes_the_heaviest_to_score_and_distinct_ones_to_train(degrees, most):
    owners, nodes = np.repeat(np.arange(len(degrees)), degrees), np.arange(len(degrees))
    first = np.cumsum([0, *degrees])
    _, heaviest = sample(owners, nodes, most, None)
    assert heaviest.tolist() == [first[n] + k for n in nodes for k in range(min(most, degrees[n]))]
    position, drawn = sample(owners, nodes, most, np.random.default_rng(0))
    assert len(set(drawn)) == len(heaviest)
    assert (owners[drawn] == position).all()


def test_a_training_cascade_sees_the_graph_as_if_it_were_new():
    casts = {"a": "uvw", "b": "uv", "c": "uvw"}
    rows = [post(news) for news in casts] + [
        post(news + user, news, 60 * at, user_id=user, text=text)
        for (news, users), text in zip(casts.items(), ["Source?", "This is fake", "Great news"], strict=True)
        for at, user in enumerate(users)
    ]
    corpus = Extractors().with_affect(corpus_of(rows), "builtin")

    def graph_of_a(known):
        training, scored = corpus.select(known), corpus.select(["a"])
        snapshot = Snapshot.take(
            "default", training.news["id"], news_features(training), engagements(training.interactions)
        )
        return Neighbourhoods(scored, engagements(scored.interactions), snapshot, (8, 8)).graph(
            np.array([0]), None
        )

    seen, new = graph_of_a(["a", "b", "c"]), graph_of_a(["b", "c"])
    assert (len(new["past_news"].x), len(new["peer"].x)) == (5, 2)
    for kind in ("user", "past_news", "peer"):
        assert torch.allclose(seen[kind].x, new[kind].x)
    for edge in (PAST, PEER):
        assert torch.equal(seen[edge].edge_index, new[edge].edge_index)


@pytest.fixture
def fitted(encoder):
    return create_detector("csteer", text_encoder=encoder, epochs=2).fit(corpus_of(simulated()))


def test_known_accounts_matter_until_they_are_forgotten(fitted):
    corpus = corpus_of(unlabelled())
    known, strangers = (fitted.predict_proba(one) for one in (corpus, replace(corpus, platform="other")))
    assert not np.allclose(known, strangers, atol=1e-6)
    assert fitted.forget("default", corpus.interactions["user_id"].to_list(), [])
    assert fitted.predict_proba(corpus) == pytest.approx(strangers, abs=1e-6)
    assert not fitted.forget("default", ["nobody"], [])


def test_forgetting_every_cascade_empties_the_snapshot(fitted):
    assert fitted.forget("default", [], simulated().filter(pl.col("parent_id").is_null())["id"].to_list())
    assert not any(len(array) for array in Snapshot.from_arrays(fitted.arrays).to_arrays().values())
    assert np.isfinite(fitted.predict_proba(corpus_of(unlabelled()))).all()


def test_the_published_settings_train(encoder):
    published = {"segmentation": "paper", "sequence_sampling": "latest", "text_hidden": 0, "text_dropout": 0}
    detector = create_detector(
        "csteer", text_encoder=encoder, learning_rate=1e-4, epochs=3, patience=1, **published
    )
    assert detector.fit(corpus_of(simulated())).predict_proba(corpus_of(unlabelled())).shape == (5, 2)

"""Every architecture and ablation that an experiment uses, and BCCU's own layers."""

import numpy as np
import pytest
import torch

from rumorscope.detectors import create_detector, load_detector
from rumorscope.detectors.capsules import Capsules, leaky_softmax, squash
from rumorscope.detectors.neural import _best_threshold
from rumorscope.evaluation.conditions import BY_DETECTOR
from support import corpus_of, post, simulated
from tests.detectors.quick import quick_detector

CORPUS = corpus_of(simulated(12))
VARIANTS = {
    f"{detector} {name}": (detector, condition.settings)
    for detectors in BY_DETECTOR.values()
    for detector, conditions in detectors.items()
    for name, condition in conditions.items()
} | {"bccu frozen": ("bccu", {"fine_tune": False}), "fusion phrasing": ("fusion", {"phrasing_layer": 1})}


@pytest.fixture(scope="module")
def default_arrays(encoder):
    names = {detector for detector, _ in VARIANTS.values()}
    return {name: quick_detector(name, encoder, epochs=1).fit(CORPUS).arrays for name in names}


@pytest.mark.parametrize(("name", "settings"), VARIANTS.values(), ids=VARIANTS)
def test_a_variant_is_another_model_that_scores_alike_alone_and_after_loading(
    name, settings, encoder, default_arrays, tmp_path
):
    detector = quick_detector(name, encoder, epochs=1, **settings).fit(CORPUS)
    scores = detector.predict_proba(CORPUS)
    detector.save(tmp_path)
    shortest = CORPUS.news["text"].str.len_chars().arg_min()
    alone = load_detector(tmp_path).predict_proba(CORPUS.select([CORPUS.news["id"][shortest]]))
    assert alone[0] == pytest.approx(scores[shortest], abs=1e-4)
    assert np.isfinite(detector.predict_proba(corpus_of([post("mute")]))).all()
    learnt = [
        {part: one.tobytes() for part, one in some.items()}
        for some in (detector.arrays, default_arrays[name])
    ]
    assert learnt[0] != learnt[1]


def test_a_domain_can_be_learnt_and_a_new_one_counts_as_none(encoder):
    def posts(*domains):
        return corpus_of(
            [post(f"{n:02}", text="same", domain=one, label=one) for n, one in enumerate(domains)]
        )

    detector = create_detector("dual-emotion", text_encoder=encoder, learning_rate=0.01).fit(
        posts(*"ab" * 20)
    )
    scores = detector.predict_proba(posts("a", "b", "new", None))
    assert scores[0, 0] > 0.6 > 0.4 > scores[1, 0]
    assert scores[2] == pytest.approx(scores[3])


def test_a_models_files_are_named_by_their_whole_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    detector = create_detector("dual-emotion", lexicon="nrc.txt", word_vectors="glove.txt")
    assert (detector.lexicon, detector.word_vectors) == (f"{tmp_path}/nrc.txt", f"{tmp_path}/glove.txt")
    assert create_detector("dual-emotion", lexicon="builtin").lexicon == "builtin"


def test_squash_and_leaky_softmax():
    assert squash(torch.tensor([3.0, 4.0])).tolist() == pytest.approx([0.6 * 25 / 26, 0.8 * 25 / 26])
    assert leaky_softmax(torch.zeros(3), dim=0).tolist() == [0.25] * 3


def test_routing_adds_to_the_logits_as_a_plain_loop_does():
    torch.manual_seed(0)
    layer, tokens = Capsules(width=5, capsules=2, size=3, rounds=3), 4 * torch.randn(1, 4, 5)
    votes, logits = layer.predict(tokens[0]).view(4, 2, 3), torch.zeros(4, 2)
    for _ in range(3):
        shares = logits.exp() / (1 + logits.exp().sum(dim=1, keepdim=True))
        capsules = squash((shares[..., None] * votes).sum(dim=0) / 4**0.5)
        logits = logits + (votes * capsules).sum(dim=2)
    padded = torch.cat([tokens, torch.ones(1, 2, 5)], dim=1)
    assert torch.allclose(layer(padded, torch.tensor([4]))[0], capsules, atol=1e-6)


def test_the_tuned_threshold_parts_the_classes():
    assert 2 <= _best_threshold(np.array([1.0, 2.0, 3.0, 4.0]), np.array([0, 0, 1, 1])) < 3
    assert _best_threshold(np.array([-1.0, 1.0]), np.array([0, 1])) == 0

import importlib

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

from rumorscope.affect import ngrams
from rumorscope.affect.builtin import WEIGHTS


@pytest.fixture
def recipe(monkeypatch, pytestconfig):
    """Imports a module of the recipe, which is not part of the wheel."""
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    return lambda name: importlib.import_module(f"training.affect.{name}")


@pytest.fixture(scope="module")
def shipped():
    return safetensors.numpy.load_file(WEIGHTS)


def test_the_shipped_cues_are_those_in_the_recipe(recipe, shipped):
    for name, tensor in recipe("cues").cue_table(shipped["fold"]).items():
        np.testing.assert_array_equal(tensor, shipped[name])


def test_training_and_scoring_read_a_text_alike(recipe, shipped):
    texts = pl.Series(["not so so good, is it?", "太可怕了太可怕了[泪]", "qzxv"])
    keys, rarity, weights = shipped["keys"], shipped["rarity"], shipped["weights"]
    space = recipe("space").Space(shipped["fold"], keys, rarity, meanings=None)
    bags = ngrams.ngrams(ngrams.tokenize(texts, shipped["fold"]))
    scored = ngrams.weigh(bags, ngrams.Index.of(keys), weights, rarity, shipped["damping"].item())
    np.testing.assert_allclose(space.rows(texts) @ (weights / rarity[:, None]), scored, atol=1e-4)


def test_no_test_text_is_learnt_from(recipe, real_data):
    corpora = recipe("corpora").read_corpora(real_data)
    tests = {name: frame.filter(split="test")["text"] for name, frame in corpora.items()}
    assert [len(tests[name]) for name in ("goemotions", "smp_usual", "semeval", "rumoureval")] == [
        5427,
        5000,
        12284,
        1827,
    ]
    learnt = pl.concat(frame.filter(pl.col("split") != "test")["text"] for frame in corpora.values())
    assert not set(learnt) & set(pl.concat(tests.values()))
    for task in recipe("tasks").tasks(corpora).values():
        assert set(task.examples["split"]) == {"train", "dev"}

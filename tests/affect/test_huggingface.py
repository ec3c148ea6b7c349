import json
import re

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from polars.testing import assert_frame_equal

from rumorscope.affect import EMOTIONS, STANCES, load_model
from rumorscope.errors import InputError, Unavailable

TEXTS = pl.Series(["good", "", "bad bad good " * 200, "good", "bad news"])
SPOKEN = TEXTS != ""


@pytest.fixture
def classifier(tmp_path):
    """Saves a tiny RoBERTa. Given `odds`, it answers every text with them."""

    def save(labels, odds=None, name="model", head=True, **settings):
        torch.manual_seed(0)
        words = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "good", "bad"]
        config = transformers.RobertaConfig(
            vocab_size=len(words),
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
            max_position_embeddings=34,
            initializer_range=0.5,
            id2label=dict(enumerate(labels)),
            **settings,
        )
        network = transformers.RobertaForSequenceClassification(config)
        if odds:
            network.classifier.out_proj.weight.data.zero_()
            network.classifier.out_proj.bias.data = torch.tensor(odds).float().log()
        (network if head else network.roberta).save_pretrained(tmp_path / name)
        transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(
            tmp_path / name
        )
        return tmp_path / name

    return save


def score(folder):
    return load_model(str(folder)).score(TEXTS)


@pytest.mark.parametrize(
    ("labels", "odds", "expected"),
    [
        (["negative", "neutral", "positive"], [7, 2, 1], {"valence": -0.6}),
        (["1 star", "2 stars", "3 stars", "4 stars", "5 stars"], [1, 1, 1, 3, 4], {"valence": 0.4}),
        (EMOTIONS[::-1], [1, 1, 1, 1, 1, 1, 4], dict.fromkeys(EMOTIONS, 0.1) | {"anger": 0.4}),
        (
            ["Agree", "Disagree", "Question", "Discuss", "Unrelated"],
            [1, 2, 3, 2, 2],
            dict(zip(STANCES, [0.1, 0.2, 0.3, 0.4], strict=True)),
        ),
    ],
)
def test_labels_fill_their_columns_and_the_builtin_model_the_rest(classifier, labels, odds, expected):
    scores, builtin = score(classifier(labels, odds)), load_model().score(TEXTS)
    for column, value in expected.items():
        np.testing.assert_allclose(scores[column].filter(SPOKEN), value, atol=1e-6)
    assert_frame_equal(scores.drop(*expected), builtin.drop(*expected))
    assert_frame_equal(scores.filter(~SPOKEN), builtin.filter(~SPOKEN))


def test_a_missing_emotion_keeps_its_builtin_share(classifier):
    scores = score(classifier(["joy", "love", "anger"], [1, 2, 1])).filter(SPOKEN)
    np.testing.assert_allclose(scores["joy"] / scores["anger"], 3, rtol=1e-5)
    np.testing.assert_allclose(scores.select(EMOTIONS).sum_horizontal(), 1, atol=1e-5)
    assert scores["fear"].equals(load_model().score(TEXTS).filter(SPOKEN)["fear"])


def test_multi_label_probabilities_are_scaled_to_one(classifier):
    scores = score(classifier(["joy", "anger"], [3, 1], problem_type="multi_label_classification"))
    assert scores["joy"][0] / scores["anger"][0] == pytest.approx(0.75 / 0.5)


def test_a_text_scores_the_same_alone(classifier):
    model = load_model(str(classifier(EMOTIONS)))
    together = model.score(TEXTS)
    assert together["joy"].n_unique() == 4
    assert_frame_equal(together, pl.concat(model.score(pl.Series([text])) for text in TEXTS), abs_tol=1e-5)


def test_version_follows_the_weights(classifier):
    folders = [classifier(["neg", "pos"], [1, odds], name=f"{odds}/My Model") for odds in (1, 2)]
    first, second = (load_model(str(folder)).version for folder in folders)
    assert first != second
    assert re.fullmatch(r"hf-my-model-[0-9a-f]{12}", first)


@pytest.mark.parametrize("labels", [["LABEL_0", "LABEL_1"], ["joy", "sports"], ["joy", "love"], ["positive"]])
def test_labels_that_mean_nothing_to_us_are_named(classifier, labels):
    with pytest.raises(InputError, match=f"{labels[0]}.*id2label"):
        score(classifier(labels))


def test_an_encoder_without_a_head_is_refused(classifier):
    with pytest.raises(InputError, match="trained text classifier"):
        score(classifier(EMOTIONS, head=False))


def test_a_folder_without_a_tokenizer_is_refused(classifier):
    folder = classifier(EMOTIONS)
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="tokenizer"):
        score(folder)


def test_pickled_weights_are_refused(classifier):
    folder = classifier(EMOTIONS)
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        score(folder)


def test_a_models_own_code_never_runs(tmp_path):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "code.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="no code of its own"):
        score(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["", "./no/such/folder"])
def test_a_name_that_is_nothing_is_bad_input(name):
    with pytest.raises(InputError, match="a folder"):
        load_model(name)


def test_a_model_that_cannot_be_fetched_is_unavailable(monkeypatch):
    def offline(*args, **options):
        raise OSError("no connection")

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", offline)
    with pytest.raises(Unavailable, match=r"someone/model.*no connection"):
        load_model("someone/model")


def test_a_published_classifier_by_name():
    model = load_model("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    valence = model.score(pl.Series(["What a wonderful day", "This is a dreadful mess"]))["valence"]
    assert valence.to_list() == pytest.approx([1, -1], abs=0.05)

import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rumorscope.affect import EMOTIONS, STANCES, load_model
from rumorscope.affect.builtin import WEIGHTS, BuiltinModel
from rumorscope.affect.contract import COLUMNS, MAX_CHARACTERS, score_distinct

posts = st.lists(
    st.text(max_size=40) | st.text("真的假吗不好怒[] 😭?notgd", max_size=40), min_size=1, max_size=8
)


def score(*texts):
    return load_model().score(pl.Series(texts, dtype=pl.String))


def misread(classes, label, texts):
    chosen = score(*texts).select(classes).to_numpy().argmax(axis=1)
    return {
        text: classes[index] for text, index in zip(texts, chosen, strict=True) if classes[index] != label
    }


@given(posts)
def test_scores_are_bounded_and_sum_to_one(texts):
    scores = score(*texts)
    assert scores.schema == dict.fromkeys(("valence", *EMOTIONS, *STANCES), pl.Float32)
    assert len(scores) == len(texts)
    assert scores["valence"].is_between(-1, 1).all()
    for group in (EMOTIONS, STANCES):
        assert scores.select(group).to_numpy().min() >= 0
        np.testing.assert_allclose(scores.select(group).sum_horizontal(), 1, atol=1e-5)


@given(posts)
def test_a_text_scores_the_same_alone(texts):
    assert_frame_equal(score(*texts), pl.concat(score(text) for text in texts), check_exact=True)


def test_order_holds_across_batches_chunks_and_slices():
    moods = ["so happy", "太可怕了", "is it true?"]
    texts = [f"{moods[number % 3]} {'x' * (number % 50)} {'y' * (number // 50)}" for number in range(5000)]
    chunked = pl.concat([pl.Series(texts[:100]), pl.Series(texts[100:])], rechunk=False)
    assert_frame_equal(load_model().score(chunked[7:]), score(*texts[::-1]).reverse()[7:], check_exact=True)


@pytest.mark.parametrize("text", ["", None, " \n"])
def test_silence_is_a_neutral_comment(text):
    assert score(text).row(0, named=True) == dict.fromkeys(COLUMNS, 0) | {"neutral": 1, "comment": 1}


def test_no_texts_give_no_rows():
    assert load_model().score(pl.Series([])).shape == (0, 12)


def test_each_distinct_text_is_scored_once():
    asked = []

    def by_length(texts):
        asked.extend(texts)
        return np.tile(texts.str.len_chars().to_numpy()[:, None], len(COLUMNS))

    scores = score_distinct(pl.Series(["bb", "a", "", "bb", "c" * 10**6, "a"]), by_length)
    assert asked == ["bb", "a", "c" * MAX_CHARACTERS]
    assert scores["valence"].to_list() == [2, 1, 0, 2, MAX_CHARACTERS, 1]


@pytest.mark.parametrize(
    ("stance", "texts"),
    [
        (
            "deny",
            ["假", "假的", "谣言", "已经辟谣了", "消息不实", "這是謠言", "This is fake", "that's not true"],
        ),
        ("query", ["真的吗", "是真的吗", "求证", "求辟谣", "真的假的？", "Is this true?", "source?"]),
        ("support", ["是真的", "不是谣言", "同意", "I agree", "Confirmed by police"]),
        ("comment", ["放假的时候去", "假如有一天", "希望是假的", "[哈哈]", "lol", "I love this"]),
    ],
)
def test_stances(stance, texts):
    assert misread(STANCES, stance, texts) == {}


@pytest.mark.parametrize(
    ("emotion", "texts"),
    [
        ("anger", ["[怒]", "气死我了", "😡", "I hate these idiots"]),
        ("disgust", ["[吐]", "太恶心了", "🤮", "this is disgusting"]),
        ("fear", ["[惊恐]", "太可怕了", "😱", "I'm scared"]),
        ("joy", ["[哈哈]", "[good]", "今天好开心", "😂", "❤️", "👍🏽", "I love this"]),
        ("neutral", ["[围观]", "会议在北京举行", "Police closed the road"]),
        ("sadness", ["[泪]", "[蠟燭]", "好难过", "😭", "so sad"]),
        ("surprise", ["[吃惊]", "居然还有这种事", "😮", "wow"]),
    ],
)
def test_emotions(emotion, texts):
    assert misread(EMOTIONS, emotion, texts) == {}


def test_valence_is_spread():
    assert score("[怒]", "太可怕了", "不开心", "😭", "this is awful")["valence"].max() < -0.5
    assert score("[哈哈]", "好开心", "❤️", "great news")["valence"].min() > 0.5
    assert score("学习", "the", "The meeting is at noon")["valence"].abs().max() < 0.35


@pytest.mark.parametrize(
    ("plain", "negated"), [("I am happy", "I am not happy"), ("good", "not good"), ("喜欢", "不喜欢")]
)
def test_negation_turns_valence(plain, negated):
    before, after = score(plain, negated)["valence"]
    assert before > 0.5
    assert after < 0


@pytest.mark.parametrize(
    "spellings",
    [
        ("don't go", "DON’T GO", "ｄｏｎｔ  ｇｏ"),
        ("这是谣言!", "這是謠言！"),
        ("sooo bad", "soooooo bad"),
        ("at 12", "at 97"),
    ],
)
def test_spellings_score_alike(spellings):
    assert score(*spellings).n_unique() == 1


def test_version_follows_the_weights(tmp_path):
    tensors = safetensors.numpy.load_file(WEIGHTS)
    safetensors.numpy.save_file(tensors | {"bias": tensors["bias"] * 2}, tmp_path / "other.safetensors")
    assert re.fullmatch(r"[a-z0-9-]+", load_model().version)
    assert BuiltinModel.load(tmp_path / "other.safetensors").version != load_model().version


def test_is_small_and_loads_once():
    assert WEIGHTS.stat().st_size < 15e6
    assert load_model() is load_model("builtin")


def test_scoring_imports_no_torch():
    program = (
        "import sys, polars; from rumorscope.affect import load_model;"
        "load_model().score(polars.Series(['hi']));"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_chinese_denial_counts_however_long_the_post():
    assert misread(STANCES, "deny", ["今天早上在地铁里看到很多人都在看这条消息" * 5 + "，其实是谣言"]) == {}

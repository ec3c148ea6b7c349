from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from safetensors.numpy import load_file

from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS, NEWS, conform
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features import text as encoders
from rumorscope.signals import encoder as signal_encoders
from rumorscope.signals.dispute import crowd_disputes
from rumorscope.signals.slow_stance import WEIGHTS, SlowStance
from rumorscope.signals.stances import StanceModels, reply_stances

MODELS = StanceModels.shipped(TEXT_ENCODER)
DISPUTED = {
    "en": [
        "I was there and none of this happened",
        "The picture is years old",
        "Totally invented",
        "Oh dear",
    ],
    "es": ["Esto es mentira", "La policía ya lo desmintió", "Ese vídeo es de 2012", "¿De dónde sale esto?"],
    "de": ["Das ist doch gelogen", "Die Behörde hat das dementiert", "Alles Quatsch", "Wo ist der Beleg?"],
    "pt": ["Isso é mentira", "Já desmentiram faz tempo", "Essa imagem é montagem", "Qual é a fonte?"],
    "fr": ["Totalement faux", "Le ministre a démenti hier", "Cette image est un montage", "Ta source ?"],
    "tr": ["Bu haber yalan", "Bakanlık bunu yalanladı", "Fotoğraf montaj", "Kaynağın ne?"],
    "ru": ["Это фейк", "Министерство уже опровергло", "Такого никогда не было", "Где источник?"],
    "ar": ["هذا خبر كاذب", "الوزارة نفت الخبر", "الصورة مفبركة", "ما هو مصدرك؟"],
    "zh": ["这是假消息", "官方已经辟谣了", "根本没有发生过", "有来源吗？"],
}
UNDISPUTED = {
    "sympathy": [
        "What dreadful news",
        "Qué horror, pobres",
        "Wie furchtbar",
        "太可怜了",
        "I can't believe she's gone",
    ],
    "insults": [
        "You stupid idiot",
        "Eres un idiota",
        "Halt den Mund, Idiot",
        "What a moron",
        "Shut your face",
    ],
    "outrage": ["This is not acceptable", "They must all resign", "Shame on the council", "C'est une honte"],
    "questions": ["When does it reopen?", "Is anybody hurt?", "How can we help?", "Which road is open?"] * 2,
    "agreement": [
        "It's true, I saw it",
        "Confirmed by the police",
        "Es verdad",
        "Not fake at all, it's real",
    ],
}


def threads(**replies):
    """Each reply is its text, or a dict of columns. Each has an account of its own unless it names one."""
    rows = [
        {"id": f"{name}-{at}", "news_id": name, "user_id": f"user-{at}", "kind": "reply", "depth": 1}
        | (reply if isinstance(reply, dict) else {"text": reply})
        for name, thread in replies.items()
        for at, reply in enumerate(thread)
    ]
    interactions = conform(pl.DataFrame(rows, infer_schema_length=None), INTERACTIONS)
    return Corpus(conform(pl.DataFrame({"id": list(replies)}), NEWS), interactions)


def dispute_of(replies):
    return crowd_disputes(threads(post=replies), MODELS).row(0, named=True)


def given_as(stance, count=1, **columns):
    return [{"given_stance": stance, **columns}] * count


@pytest.mark.parametrize("language", DISPUTED)
def test_three_denials_among_four_replies_are_a_dispute(language):
    found = dispute_of(DISPUTED[language])
    assert (found["replies"], found["denials"]) == (4, 3)
    assert found["dispute"] >= 0.5
    assert found["quote_id"] in {"post-0", "post-1", "post-2"}


@pytest.mark.parametrize("kind", UNDISPUTED)
def test_other_replies_deny_nothing(kind):
    found = dispute_of(UNDISPUTED[kind])
    assert (found["denials"], found["doubts"], found["dispute"], found["quote_id"]) == (0, 0, 0, None)


@pytest.mark.parametrize(
    ("denials", "comments", "is_disputed"),
    [(3, 2, True), (1, 0, False), (2, 0, False), (3, 30, False), (30, 200, True), (30, 2000, False)],
)
def test_the_line_allows_for_how_few_replies_there_are(denials, comments, is_disputed):
    assert (
        dispute_of(given_as("deny", denials) + given_as("comment", comments))["dispute"] >= 0.5
    ) == is_disputed


def test_bare_reposts_do_not_drown_the_denials():
    reposts = [
        {"kind": "repost", "text": text} for text in (None, "", "转发微博", "RT @ann: Fake news")
    ] * 500
    found = dispute_of(reposts + ["This is a hoax"] * 50)
    assert (found["replies"], found["denials"]) == (50, 50)
    assert found["dispute"] > 0.8


def test_an_account_has_one_voice():
    found = dispute_of([{"text": text, "user_id": "ann"} for text in ["Fake news", "Source?"] * 10])
    assert (found["replies"], found["denials"], found["doubts"]) == (20, 1, 0)
    assert (found["denial_ids"], found["doubt_ids"]) == (["post-0"], [])
    assert found["dispute"] < 0.5


def test_replies_of_unknown_accounts_each_have_a_voice():
    assert dispute_of(given_as("deny", 3, user_id=None))["denials"] == 3


def test_a_quarrel_among_the_replies_counts_for_less_and_is_quoted_last():
    aside = {"text": "That is completely false and you know it", "depth": 2}
    assert dispute_of([aside] * 3)["dispute"] < 0.5
    assert dispute_of([aside, "Fake news"])["quote_id"] == "post-1"


def test_a_given_stance_wins():
    corpus = threads(
        post=[{"text": "Fake news", "given_stance": "support"}, *given_as("deny", text="Lovely")]
    )
    assert reply_stances(corpus, MODELS)["stance"].to_list() == ["support", "deny"]


def test_a_doubt_is_quoted_where_nobody_denies():
    found = dispute_of(["Thank you", "Do you have any source for this?"])
    assert (found["doubts"], found["quote_id"]) == (1, "post-1")


def test_cascades_without_replies_keep_their_rows():
    found = crowd_disputes(threads(second=[], first=[]), MODELS)
    assert found.rows() == [(news_id, 0, 0, 0, 0.0, None, [], []) for news_id in ("second", "first")]


def test_a_cascade_gets_the_same_alone_as_in_a_batch():
    corpus = threads(**DISPUTED, **UNDISPUTED)
    fresh = replace(MODELS, slow=SlowStance(load_file(WEIGHTS), TEXT_ENCODER).chances)
    alone = pl.concat(crowd_disputes(corpus.select([news_id]), MODELS) for news_id in corpus.news["id"])
    assert_frame_equal(alone, crowd_disputes(corpus, fresh), check_exact=True)


def test_the_slow_pass_reads_no_reply_of_a_large_cascade():
    read = []
    models = replace(MODELS, slow=lambda texts: read.extend(texts) or MODELS.slow(texts))
    crowd_disputes(threads(post=[f"I doubt that {number} is right" for number in range(1000)]), models)
    assert read == []


def test_the_slow_pass_remembers_what_it_read(monkeypatch):
    slow, read = SlowStance(load_file(WEIGHTS), TEXT_ENCODER), []
    first, encode = slow.chances(["Fake", "Lovely"]), slow.encoder.encode
    monkeypatch.setattr(slow.encoder, "encode", lambda texts: read.extend(texts) or encode(texts))
    assert np.array_equal(slow.chances(["Lovely", "Source?", "Fake"])[[2, 0]], first)
    assert read == ["Source?"]


def test_the_slow_pass_works_where_embeddings_are_made_on_a_gpu(monkeypatch):
    monkeypatch.setattr(
        signal_encoders, "load_encoder", lambda name: encoders.load_encoder(name) and object()
    )
    texts = ["Nothing of the kind took place"]
    on_cpu = signal_encoders.cpu_encoder.__wrapped__(TEXT_ENCODER).encode(texts)
    assert on_cpu == pytest.approx(encoders.encode(TEXT_ENCODER, texts), abs=0.02)


def test_the_adapters_leave_the_encoder_as_it_was():
    before = encoders.encode(TEXT_ENCODER, ["Fake news"])
    signal_encoders.cpu_encoder(TEXT_ENCODER).adapted(
        {"encoder.layer.11.output.dense.weight": torch.tensor(1.0)}, 3
    )
    assert np.array_equal(encoders.encode(TEXT_ENCODER, ["Fake news"]), before)


@given(st.lists(st.text() | st.text("a 假\0’😂", min_size=500, max_size=900), max_size=6))
def test_the_fast_pass_reads_any_text_the_same_alone_as_in_a_batch(texts):
    series = pl.Series(texts, dtype=pl.String)
    chances = MODELS.fast(series)
    assert chances.sum(axis=1) == pytest.approx(np.ones(len(texts)))
    for row in range(len(texts)):
        assert np.array_equal(MODELS.fast(series[row : row + 1])[0], chances[row])

import polars as pl
import pytest

from rumorscope.corpus.tables import NEWS, conform
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import downloaded, encode
from rumorscope.signals.encoder import signal_encoder
from rumorscope.signals.posts import post_signals

CLAIMS = [
    "The regional airport will stop all passenger flights in October",
    "Raw potato juice cures stomach ulcers, and doctors keep it quiet",
    "El Gobierno cobrará un impuesto por tener mascotas",
    "Die Stadtwerke stellen ab Montag nachts das Wasser ab",
    "O prefeito foi preso por desviar verba da saúde",
    "Un incendie a détruit la gare cette nuit",
    "Köprü geçiş ücretine yüzde 50 zam geldi",
    "В городе закрыли все школы из-за утечки газа",
    "ارتفاع عدد ضحايا الزلزال إلى أربعين",
    "下个月起地铁票价上涨一倍",
]
CHATTER = [
    "BREAKING: my puppy has eaten another sock, sources in the hallway say",
    "Can somebody lend me a bike pump?",
    "Two coffees for the price of one, today only. Come on in!",
    "I think this government is hopeless",
    "Feliz cumpleaños a mi mejor amiga",
    "Endlich Urlaub, ich freue mich so",
    "Qui vient au cinéma ce soir ?",
    "今天心情真好",
]


def signals(texts, extractors=None, encoder=TEXT_ENCODER, **columns):
    news = pl.DataFrame(
        {"id": map(str, range(len(texts))), "text": pl.Series(texts, dtype=pl.String), **columns}
    )
    return post_signals(conform(news, NEWS), extractors or Extractors(), encoder)


def test_news_and_hoaxes_are_claims_and_the_rest_is_chatter():
    found = signals(CLAIMS + CHATTER).with_columns(text=pl.Series(CLAIMS + CHATTER))
    assert found.filter(pl.col("claim") >= 0.5)["text"].to_list() == CLAIMS


def test_a_hoax_reads_more_like_a_false_post_than_a_report_does():
    hoax, report = signals(
        [
            "SHARE before they delete it!!! Bill Gates admits the vaccine contains a microchip",
            "The health department reported 312 new cases on Tuesday, down from 340 a week earlier.",
        ]
    )["wording"]
    assert hoax > 0.5 > report


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        " \n",
        "https://example.org/a",
        "@ann @bob.example.social",
        "😂 123",
        "[deleted]",
        "t.co/abc URL",
    ],
)
def test_a_post_without_words_cannot_be_read(text):
    assert signals([text]).rows() == [("0", None, None)]
    assert signals([text, CLAIMS[0]])["claim"].is_null().to_list() == [True, False]


def test_a_placeholder_cannot_be_read():
    assert signals(CLAIMS[:2], placeholder=[True, False])["claim"].is_null().to_list() == [True, False]


def test_no_posts_give_no_rows():
    assert signals([]).shape == (0, 3)


def test_each_distinct_title_or_body_is_encoded_once_by_the_default_encoder(encoder):
    calls = []
    extractors = Extractors(encode=lambda name, texts: calls.append((name, texts)) or encode(name, texts))
    signals(["A body", "A body", "Under a title"], extractors, str(encoder), title=[None, None, "The title"])
    assert calls == [(TEXT_ENCODER, ["A body", "The title"])]


def test_only_a_copy_of_the_default_encoder_stands_in_for_it(encoder, tmp_path):
    encode(TEXT_ENCODER, ["Download it"])
    copy = str(downloaded(TEXT_ENCODER))
    assert signal_encoder(copy) == copy
    (tmp_path / "model.safetensors").write_text("broken")
    for other in (encoder, tmp_path, "Qwen/Qwen3-Embedding-0.6B", TEXT_ENCODER):
        assert signal_encoder(str(other)) == TEXT_ENCODER

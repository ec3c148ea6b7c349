import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features import packed_bert
from rumorscope.features.packed_bert import PackedBert
from rumorscope.features.text import _AnyEncoder, downloaded, load_encoder, lower_layers

TEXTS = [
    "The dam has burst",
    "",
    "大坝决堤了，快转发！",
    "Is it true? 😱",
    "Is it safe? 😱",
    "far too long " * 300,
]


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 5e-3)])
def test_the_packed_encoder_gives_what_sentence_transformers_does(monkeypatch, bfloat16, tolerance):
    monkeypatch.setattr(packed_bert, "has_bfloat16", lambda: bfloat16)
    monkeypatch.setattr(packed_bert, "TOKENS_AT_ONCE", 20)
    theirs = SentenceTransformer(TEXT_ENCODER, device="cpu")
    if not (ours := PackedBert.open(downloaded(TEXT_ENCODER))):
        pytest.skip("A GPU runs the encoder through sentence-transformers")
    together = ours.encode(TEXTS)
    assert together == pytest.approx(theirs.encode(TEXTS, normalize_embeddings=True), abs=tolerance)
    assert together == pytest.approx(np.vstack([ours.encode([text]) for text in TEXTS]), abs=tolerance)
    assert ours.tokenize(TEXTS) == theirs.tokenizer(TEXTS, add_special_tokens=False)["input_ids"]


def test_both_kinds_of_encoder_stop_at_a_lower_layer():
    cut = load_encoder(lower_layers(TEXT_ENCODER, 3)).encode(TEXTS[:3])
    assert cut == pytest.approx(_AnyEncoder(TEXT_ENCODER).cut(3).encode(TEXTS[:3]), abs=5e-3)
    assert cut != pytest.approx(load_encoder(TEXT_ENCODER).encode(TEXTS[:3]), abs=0.05)


def test_a_model_of_another_kind_is_left_to_sentence_transformers(encoder, tmp_path):
    pooling = Path(shutil.copytree(encoder, tmp_path / "model"), "1_Pooling/config.json")
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | {"pooling_mode": "cls"}))
    folder = str(tmp_path / "model")
    assert PackedBert.open(Path(folder)) is None
    expected = SentenceTransformer(folder).encode(TEXTS, normalize_embeddings=True)
    assert load_encoder(folder).encode(TEXTS) == pytest.approx(expected, abs=1e-5)

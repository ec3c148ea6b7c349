"""A frozen BERT's state at every token of a post (BCCU eq. 1-4)."""

from functools import cache
from typing import Any

import numpy as np

from rumorscope.features.text import OWN_KERNELS, pretrained
from rumorscope.hub import is_out_of_reach

TEXTS_AT_ONCE = 8
STATE = np.dtype("<f2")


def token_states(name: str, positions: int, texts: list[str]) -> list[bytes]:
    """Return each text's `[tokens, width]` half-precision states. The first token is [CLS]."""
    import torch

    model = _frozen_bert(name)
    states = [b""] * len(texts)
    by_length = np.argsort([len(text) for text in texts])
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        rows = by_length[start : start + TEXTS_AT_ONCE]
        tokens = tokenize(name, positions, [texts[row] for row in rows])
        with torch.inference_mode():
            hidden = model(**tokens.to(model.device)).last_hidden_state.cpu().numpy().astype(STATE)
        for row, values, length in zip(rows, hidden, tokens["attention_mask"].sum(dim=1), strict=True):
            states[row] = values[:length].tobytes()
    return states


def tokenize(name: str, positions: int, texts: list[str]) -> Any:
    return _tokenizer(name)(texts, truncation=True, max_length=positions, padding=True, return_tensors="pt")


def new_bert(name: str) -> Any:
    from transformers import AutoModel

    return _load(AutoModel, name, use_safetensors=True, **OWN_KERNELS)


@cache
def state_width(name: str) -> int:
    from transformers import AutoConfig

    return _load(AutoConfig, name).hidden_size


@cache
def _frozen_bert(name: str) -> Any:
    import torch

    return new_bert(name).to("cuda" if torch.cuda.is_available() else "cpu").eval()


@cache
def _tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return _load(AutoTokenizer, name)


def _load(kind: Any, name: str, **options: Any) -> Any:
    with pretrained(f"The language model {name}", "--set bert=FOLDER"):
        return kind.from_pretrained(name, local_files_only=is_out_of_reach(name), **options)

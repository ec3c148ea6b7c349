"""Title and body embeddings (C-STEER eq. 21), from any sentence-transformers model."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.errors import Unavailable
from rumorscope.hub import is_out_of_reach

Embeddings = NDArray[np.float32]
LONGEST_BODY = 8192
LOWER_LAYERS = ", up to layer "
OWN_KERNELS = {"use_kernels": False}  # or on a GPU `transformers` may fetch code from the hub, and run it
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"  # a character of a script without spaces


class Encoder(Protocol):
    @property
    def table(self) -> Embeddings:
        """A row for each token."""

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        """Whole, and without special tokens."""

    def encode(self, texts: list[str]) -> Embeddings: ...

    def cut(self, layers: int) -> Encoder:
        """An encoder that stops after this many layers, or after all if it has fewer."""


def title_text() -> pl.Expr:
    return _single_spaced(pl.col("title").str.replace_all("[#@]", " "))


def body_text() -> pl.Expr:
    without_markup = pl.col("text").str.replace_all(r"</?[a-zA-Z][^<>]*>|https?://[!-~]+", " ")
    return _single_spaced(without_markup).str.slice(0, LONGEST_BODY)


def post_text() -> pl.Expr:
    return pl.concat_str(title_text(), body_text(), separator=" ").str.strip_chars()


def _single_spaced(text: pl.Expr) -> pl.Expr:
    return text.fill_null("").str.replace_all(r"[\s\u200b]+", " ").str.strip_chars()


def encode(name: str, texts: list[str]) -> Embeddings:
    """One unit vector for each text, on a GPU when there is one."""
    return load_encoder(name).encode(texts)


def unit_vectors(vectors: Embeddings) -> Embeddings:
    return np.divide(vectors, np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def downloaded(name: str) -> Path | None:
    """The model's folder, if it is on this machine."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name)
    config = name.count("/") <= 1 and try_to_load_from_cache(name, "config.json")
    return Path(config).parent if isinstance(config, str) else None


def lower_layers(name: str, layers: int) -> str:
    """The name of the encoder that is this one's first layers alone."""
    return f"{name}{LOWER_LAYERS}{layers}"


@cache
def load_encoder(name: str) -> Encoder:
    whole, is_cut, layers = name.partition(LOWER_LAYERS)
    if is_cut:
        return load_encoder(whole).cut(int(layers))
    if packed := _packed(name):
        return packed
    general = _AnyEncoder(name)  # this downloads it
    return _packed(name) or general


def _packed(name: str) -> Encoder | None:
    import torch  # slow to import

    from rumorscope.features.packed_bert import PackedBert

    folder = downloaded(name)
    return PackedBert.open(folder) if folder and not torch.cuda.is_available() else None


class _AnyEncoder:
    def __init__(self, name: str, **config: int) -> None:
        from sentence_transformers import SentenceTransformer

        self.name = name
        with pretrained(f"The text encoder {name}", "RUMORSCOPE_TEXT_ENCODER"):
            self.model = SentenceTransformer(
                name,
                local_files_only=is_out_of_reach(name),
                model_kwargs=dict(OWN_KERNELS),
                config_kwargs=config,
            )

    @property
    def table(self) -> Embeddings:
        return self.model.transformers_model.get_input_embeddings().weight.detach().cpu().float().numpy()

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return self.model.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]

    def encode(self, texts: list[str]) -> Embeddings:
        vectors = self.model.encode(texts, batch_size=16, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    def cut(self, layers: int) -> Encoder:
        most = self.model.transformers_model.config.num_hidden_layers
        return _AnyEncoder(self.name, num_hidden_layers=min(layers, most))


@contextmanager
def pretrained(what: str, setting: str) -> Iterator[None]:
    """Loads a model quietly, or says how to do without the download."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"{what} could not be loaded ({str(error).splitlines()[0]}). "
            "It is downloaded once, into HF_HOME. Connect and try again, copy that folder from another "
            f"machine, or name a folder that holds the model with {setting}."
        ) from None

"""A Hugging Face text classifier as the affect model. The built-in one fills in what it leaves out."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from rumorscope.affect.contract import COLUMNS, AffectModel, score_distinct
from rumorscope.affect.labels import read_labels
from rumorscope.errors import InputError, Unavailable
from rumorscope.hub import is_out_of_reach

_MAX_TOKENS = 256
_BATCH = 32


class HuggingFaceModel:
    def __init__(self, name: str, fallback: AffectModel) -> None:
        config = _read(AutoConfig, name)
        self._columns, self._mapping = read_labels(
            [label for _, label in sorted(config.id2label.items())], name
        )
        self._multi_label = config.problem_type == "multi_label_classification"
        self._tokenizer = _read(AutoTokenizer, name)
        if len(self._tokenizer) <= len(self._tokenizer.all_special_tokens):
            raise InputError(f"The affect model {name!r} has no tokenizer files.")
        network, loading = _read(
            AutoModelForSequenceClassification,
            name,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if loading["missing_keys"]:
            raise InputError(f"The affect model {name!r} lacks the weights of a trained text classifier.")
        slug = re.sub(r"[^a-z0-9]+", "-", Path(name).name.lower())[:40].strip("-")
        self.version = f"hf-{slug}-{self._digest(network, fallback.version)}"
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network = network.eval().to(device)
        # RoBERTa keeps two of its positions for itself.
        positions = getattr(config, "max_position_embeddings", _MAX_TOKENS + 2) - 2
        self._max_tokens = min(_MAX_TOKENS, self._tokenizer.model_max_length, positions)
        self._fallback = fallback

    def score(self, texts: pl.Series) -> pl.DataFrame:
        return score_distinct(texts, self._score)

    def _score(self, texts: pl.Series) -> np.ndarray:
        scores = self._fallback.score(texts).to_numpy(writable=True)
        predicted = self._classify(texts) @ self._mapping
        columns = [COLUMNS.index(column) for column in self._columns]
        if self._columns == ("valence",):
            scores[:, columns] = predicted.clip(-1, 1)
        else:
            # A class that the classifier lacks keeps its built-in share, and the others divide the rest.
            scores[:, columns] = predicted * scores[:, columns].sum(axis=1, keepdims=True)
        return scores

    def _classify(self, texts: pl.Series) -> np.ndarray:
        probabilities = np.empty((len(texts), len(self._mapping)), np.float32)
        order = texts.str.len_bytes().arg_sort(descending=True).to_numpy()
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            batch = self._tokenizer(
                texts[rows].to_list(),
                padding=True,
                truncation=True,
                max_length=self._max_tokens,
                return_tensors="pt",
            )
            with torch.inference_mode():
                logits = self._network(**batch.to(self._network.device)).logits
            if self._multi_label:
                logits = torch.nn.functional.logsigmoid(logits)
            probabilities[rows] = logits.softmax(dim=1).cpu().numpy()
        return probabilities

    def _digest(self, network: Any, fallback_version: str) -> str:
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        settings = (fallback_version, self._columns, self._mapping.tolist(), self._multi_label, vocabulary)
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in network.state_dict().values():
            digest.update(tensor.contiguous().numpy())
        return digest.hexdigest()[:12]


def _read(loader: Any, name: str, **options: Any) -> Any:
    """Load a config, tokenizer or model with `from_pretrained`, turning failures into clear errors.

    It loads by name, not from a snapshot of the main branch: many older models have only a pickle there, and
    by name `transformers` finds the Hub's own conversion to safetensors.
    """
    folder = Path(name).expanduser()
    is_folder = bool(name) and folder.is_dir()
    if not is_folder and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII):
        raise InputError(
            f"The affect model {name!r} is not 'builtin', a folder or a Hugging Face model name."
        )
    options["local_files_only"] = is_out_of_reach(name)
    try:
        return loader.from_pretrained(folder if is_folder else name, trust_remote_code=False, **options)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        if is_folder or isinstance(error, ValueError):
            raise InputError(
                f"Cannot read the affect model {name!r}. It must be a text classifier with safetensors "
                f"weights and no code of its own. ({cause})"
            ) from error
        raise Unavailable(
            f"Cannot fetch the affect model {name!r}. Check the name and the connection, or give a folder "
            f"that holds the model. ({cause})"
        ) from error

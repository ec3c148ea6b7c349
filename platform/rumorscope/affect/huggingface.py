"""A Hugging Face text classifier as the affect model. The built-in one fills in what it leaves out."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rumorscope.affect.contract import COLUMNS, AffectModel, score_distinct
from rumorscope.affect.labels import read_labels
from rumorscope.errors import InputError, Unavailable

_MAX_TOKENS = 256
_BATCH = 32
_MODEL_FILES = ("*.safetensors", "*.json", "*.txt", "*.model")


class HuggingFaceModel:
    def __init__(self, name: str, fallback: AffectModel) -> None:
        folder = _find(name)
        import torch
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

        config = _read(AutoConfig, folder, name)
        self._columns, self._mapping = read_labels(
            [label for _, label in sorted(config.id2label.items())], name
        )
        self._multi_label = config.problem_type == "multi_label_classification"
        self._tokenizer = _read(AutoTokenizer, folder, name)
        if len(self._tokenizer) <= len(self._tokenizer.all_special_tokens):
            raise InputError(f"The affect model {name!r} has no tokenizer files.")
        network, loading = _read(
            AutoModelForSequenceClassification,
            folder,
            name,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if loading["missing_keys"]:
            raise InputError(f"The affect model {name!r} lacks the weights of a trained text classifier.")
        self._network = network.eval().to(
            torch.accelerator.current_accelerator(check_available=True) or "cpu"
        )
        # RoBERTa keeps two of its positions for itself.
        positions = getattr(config, "max_position_embeddings", _MAX_TOKENS + 2) - 2
        self._max_tokens = min(_MAX_TOKENS, self._tokenizer.model_max_length, positions)
        self._fallback = fallback
        slug = re.sub(r"[^a-z0-9]+", "-", Path(name).name.lower())[:40].strip("-")
        self.version = f"hf-{slug}-{_digest(folder, fallback.version)}"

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
        import torch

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


def _find(name: str) -> Path:
    """The folder that holds the model, fetched if `name` is on the Hub. Pickles and code stay there."""
    path = Path(name).expanduser()
    if name and path.is_dir():
        return path
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        return Path(snapshot_download(name, allow_patterns=list(_MODEL_FILES)))
    except HFValidationError as error:
        raise InputError(
            f"The affect model {name!r} is not 'builtin', a folder or a Hugging Face model name."
        ) from error
    except Exception as error:
        raise Unavailable(
            f"Cannot fetch the affect model {name!r}. Check the name and the connection, or give a folder "
            f"that holds the model. ({_first_line(error)})"
        ) from error


def _read(loader: Any, folder: Path, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(folder, trust_remote_code=False, **options)
    except Exception as error:
        raise InputError(
            f"Cannot read the affect model {name!r}. It must be a text classifier with safetensors weights "
            f"and no code of its own. ({_first_line(error)})"
        ) from error


def _digest(folder: Path, fallback_version: str) -> str:
    digest = hashlib.sha256(fallback_version.encode())
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]

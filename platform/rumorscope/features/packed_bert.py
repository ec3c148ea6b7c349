"""A sentence-transformers model of the commonest kind, a BERT with mean pooling, run on the CPU.

The texts of a batch lie end to end with no padding, and products are in bfloat16 where the processor has it.
It also spares the seconds that `transformers` takes to import.
"""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from rumorscope.features.torch_threads import one_thread_each

TOKENS_AT_ONCE = 512  # so that a batch stays in the processor's cache
SETTINGS = ("modules", "config", "sentence_bert_config", "1_Pooling/config", "tokenizer_config")
FILES = (*(f"{name}.json" for name in SETTINGS), "tokenizer.json", "model.safetensors")


def has_bfloat16(device: str = "cpu") -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class PackedBert:
    def __init__(self, folder: Path, config: dict[str, Any], longest: int) -> None:
        self.config, self.longest = config, longest
        self.dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.weights = load_file(folder / "model.safetensors")  # mapped, so unused words take no memory
        for name, values in self.weights.items():
            if name.startswith("encoder.") and "LayerNorm" not in name:
                self.weights[name] = values.to(self.dtype)

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """None for a model of another kind."""
        if not all((folder / name).exists() for name in FILES):
            return None
        modules, config, text, pooling, tokens = (
            json.loads((folder / f"{name}.json").read_bytes()) for name in SETTINGS
        )
        modes = {
            value if name == "pooling_mode" else name
            for name, value in pooling.items()
            if "mode" in name and value
        }
        general = folder / "config_sentence_transformers.json"
        is_known = (
            {module["type"].rpartition(".")[2] for module in modules}
            <= {"Transformer", "Pooling", "Normalize"}
            and modes in ({"mean"}, {"pooling_mode_mean_tokens"})
            and (config.get("architectures"), config.get("hidden_act")) == (["BertModel"], "gelu")
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not text.get("do_lower_case")
            and not (general.exists() and json.loads(general.read_bytes()).get("default_prompt_name"))
        )
        longest = text.get("max_seq_length") or tokens.get("model_max_length", 512)
        return cls(folder, config, min(longest, config["max_position_embeddings"])) if is_known else None

    @property
    def table(self) -> NDArray[np.float32]:
        return self.weights["embeddings.word_embeddings.weight"].float().numpy()

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return [one.ids for one in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def adapted(self, updates: dict[str, Tensor], longest: int) -> Self:
        """A copy that has these updates added to its weights, and reads at most `longest` tokens."""
        other = copy(self)
        other.longest = longest
        other.weights = self.weights | {
            name: (self.weights[name] + update).to(self.dtype) for name, update in updates.items()
        }
        return other

    def cut(self, layers: int) -> Self:
        other = copy(self)
        other.config = self.config | {"num_hidden_layers": min(layers, self.config["num_hidden_layers"])}
        return other

    @torch.inference_mode()
    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Embed the texts, with a batch on each core."""
        with one_thread_each() as threads, ThreadPoolExecutor(threads) as pool:
            return self.embed(self.inputs(texts), pool.map).numpy()

    def inputs(self, texts: list[str]) -> list[list[int]]:
        """Each text's tokens, cut to length, with the special ones."""
        tokens = []
        for one in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False):
            one.truncate(self.longest - self.tokenizer.num_special_tokens_to_add(False))
            tokens.append(self.tokenizer.post_process(one).ids)
        return tokens

    def embed(self, tokens: list[list[int]], mapper: Callable[..., Iterator[Tensor]] = map) -> Tensor:
        """Return a unit vector for each list of `inputs`."""
        vectors = torch.empty(len(tokens), self.config["hidden_size"])
        batches = _batches(list(map(len, tokens)))
        means = mapper(self._means, ([tokens[row] for row in rows] for rows in batches))
        for rows, batch_means in zip(batches, means, strict=True):
            vectors[rows] = batch_means
        return functional.normalize(vectors)

    def _means(self, texts: list[list[int]]) -> Tensor:
        """The texts come by length, so that those of one length attend in one call."""
        shapes = [(len(list(same)), length) for length, same in groupby(map(len, texts))]
        ids = torch.tensor([token for text in texts for token in text])
        positions = torch.cat([torch.arange(length).repeat(count) for count, length in shapes])
        words, places, kinds = (
            self.weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        states = self._norm("embeddings", (words[ids] + kinds[0] + places[positions]).float())
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states.to(self.dtype), shapes)
            states = self._add(f"{layer}.attention.output", states, attended)
            widened = functional.gelu(self._linear(f"{layer}.intermediate.dense", states.to(self.dtype)))
            states = self._add(f"{layer}.output", states, widened)
        return torch.cat([same.mean(dim=1) for same in _by_shape(states, shapes)])

    def _attend(self, name: str, states: Tensor, shapes: list[tuple[int, int]]) -> Tensor:
        heads = (self.config["num_attention_heads"], -1)
        parts = (
            self._linear(f"{name}.{part}", states).unflatten(1, heads) for part in ("query", "key", "value")
        )
        attended = (
            functional.scaled_dot_product_attention(*(part.transpose(1, 2) for part in same))
            for same in zip(*(_by_shape(part, shapes) for part in parts), strict=True)
        )
        return torch.cat([same.transpose(1, 2).flatten(0, 1).flatten(1) for same in attended])

    def _add(self, name: str, states: Tensor, update: Tensor) -> Tensor:
        """The running sum stays in single precision, so that rounding does not pile up."""
        return self._norm(name, states.add_(self._linear(f"{name}.dense", update)))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, states: Tensor) -> Tensor:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"].float() for part in ("weight", "bias"))
        return functional.layer_norm(states, scale.shape, scale, shift, self.config["layer_norm_eps"])


def _by_shape(rows: Tensor, shapes: list[tuple[int, int]]) -> list[Tensor]:
    """From `[tokens, ...]` to a `[texts, length, ...]` for each length."""
    parts = rows.split([count * length for count, length in shapes])
    return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


def _batches(lengths: list[int]) -> list[list[int]]:
    order = np.argsort(lengths, kind="stable")
    batch = np.cumsum(np.take(lengths, order)) // TOKENS_AT_ONCE
    return [order[batch == number].tolist() for number in np.unique(batch)]

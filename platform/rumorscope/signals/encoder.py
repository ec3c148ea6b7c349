"""The encoder that the shipped heads were trained on."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open
from xxhash import xxh3_64_hexdigest

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.errors import Unavailable
from rumorscope.features.text import downloaded, load_encoder

if TYPE_CHECKING:
    from rumorscope.features.packed_bert import PackedBert

# One small tensor identifies the model, since any further training would have changed it.
FINGERPRINT_TENSOR, FINGERPRINT = "encoder.layer.11.output.dense.bias", "d932f441fb5eb2ce"


def signal_encoder(name: str) -> str:
    """`name` if it is the default encoder or a folder that holds a copy, else the default's name."""
    try:
        with safe_open(Path(name) / "model.safetensors", "numpy") as weights:
            digest = xxh3_64_hexdigest(weights.get_tensor(FINGERPRINT_TENSOR).tobytes())
    except OSError, SafetensorError, TypeError:  # no such folder, no such tensor, or one in bfloat16
        return TEXT_ENCODER
    return name if digest == FINGERPRINT else TEXT_ENCODER


@cache
def cpu_encoder(name: str) -> PackedBert:
    """Load the signals' encoder as a PackedBert, which takes adapters, even if embeddings use a GPU."""
    from rumorscope.features.packed_bert import PackedBert  # torch is slow to import

    name = signal_encoder(name)
    if isinstance(loaded := load_encoder(name), PackedBert):
        return loaded
    if packed := (folder := downloaded(name)) and PackedBert.open(folder):
        return packed
    raise Unavailable(
        f"The copy of {TEXT_ENCODER} in {folder} lacks some of its files. Copy the whole folder."
    )

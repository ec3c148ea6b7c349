"""The encoder that the shipped heads were trained on."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from xxhash import xxh3_64_hexdigest

from rumorscope.defaults import TEXT_ENCODER

# One small tensor tells the model, since any further training would have changed it.
TELLING_TENSOR, ITS_DIGEST = "encoder.layer.11.output.dense.bias", "d932f441fb5eb2ce"


def signal_encoder(name: str) -> str:
    """`name` if it is the default encoder or a folder that holds a copy, else the default's name."""
    try:
        with safe_open(Path(name) / "model.safetensors", "numpy") as weights:
            digest = xxh3_64_hexdigest(weights.get_tensor(TELLING_TENSOR).tobytes())
    except (OSError, SafetensorError, TypeError):  # no such folder, no such tensor, or one in bfloat16
        return TEXT_ENCODER
    return name if digest == ITS_DIGEST else TEXT_ENCODER

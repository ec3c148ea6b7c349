"""Trains every signal's weights, in about half an hour on one core.

python -m training.signals.train DATA_FOLDER [pieces] [posts] [slow] [fast]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from xxhash import xxh3_64_hexdigest

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.signals import fast_stance, pieces, post_model, slow_stance
from rumorscope.signals.fast_stance import FastStance
from rumorscope.signals.slow_stance import SlowStance
from rumorscope.signals.stances import StanceModels
from training.signals.cache import FOLDER
from training.signals.fast import train_fast
from training.signals.posts import train_claim, train_wording
from training.signals.slow import train_slow
from training.signals.vocabulary import vocabulary

Tensors = dict[str, np.ndarray]
# The benchmarks need stance without PHEME, and without Russian. One model without both halves the cost.
LEFT_OUT_OF_STANCE = ("pheme9", "written-ru")


def piece_tensors(_: Path) -> Tensors:
    return {"fold": vocabulary().pieces.fold, "keys": vocabulary().pieces.keys}


def post_tensors(data: Path) -> Tensors:
    heads = {"claim": train_claim(data), "wording": train_wording(data)}
    return {
        f"{signal}.{name}": values for signal, head in heads.items() for name, values in head.tensors.items()
    }


def fast_tensors(data: Path) -> Tensors:
    return train_fast(data, slow_stance.shipped_slow_stance(TEXT_ENCODER))


# In this order, as each may read what the earlier ones wrote.
RECIPES: dict[str, tuple[Callable[[Path], Tensors], Path]] = {
    "pieces": (piece_tensors, pieces.WEIGHTS),
    "posts": (post_tensors, post_model.WEIGHTS),
    "slow": (train_slow, slow_stance.WEIGHTS),
    "fast": (fast_tensors, fast_stance.WEIGHTS),
}


def stance_without(data: Path) -> StanceModels:
    """Both passes, trained without the sources in LEFT_OUT_OF_STANCE."""
    tensors = kept("slow", lambda: train_slow(data, LEFT_OUT_OF_STANCE), slow_stance.WEIGHTS)
    slow = SlowStance(tensors, TEXT_ENCODER)
    fast = FastStance(kept("fast", lambda: train_fast(data, slow, LEFT_OUT_OF_STANCE), fast_stance.WEIGHTS))
    return StanceModels(fast.chances, slow.chances)


def kept(name: str, make: Callable[[], Tensors], *shipped: Path) -> Tensors:
    """Costly tensors, made once and kept on disk until one of the `shipped` weights changes."""
    version = xxh3_64_hexdigest(b"".join(path.read_bytes() for path in shipped))
    if not (path := FOLDER / f"{name}-{version}.safetensors").exists():
        FOLDER.mkdir(exist_ok=True)
        save_file(make(), path)
    return load_file(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(RECIPES), help="all of them by default")
    arguments = parser.parse_args()
    for name in sorted(arguments.parts, key=list(RECIPES).index):
        train, path = RECIPES[name]
        save_file(train(arguments.data), path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

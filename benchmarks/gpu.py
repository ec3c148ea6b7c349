"""Checks and times the GPU path against the CPU: `python -m benchmarks.gpu [CASCADES]`.

It needs no data and no download: the cascades are simulated, and the encoder is a BERT with random weights.
Each side runs the product's own code in a process of its own, the CPU's with CUDA hidden. It exits with 1 if
the two disagree, and with 2, after the CPU's side, if there is no GPU.
"""

import os
import string
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import rumorscope
from rumorscope.corpus.simulation import simulate
from rumorscope.detectors import DETECTORS, detector_class, detector_settings
from rumorscope.detectors.contract import Floats

SIZES = {"hidden_size": 384, "num_hidden_layers": 2, "num_attention_heads": 12, "intermediate_size": 1536}
EPOCHS = 2
# The largest gap allowed in any value. The CPU may encode in bfloat16, and each device has its own dropout.
TOLERANCES = {"encoding": 0.01, "aggregation": 0.001, "training": 0.15, "scoring": 0.02}


class Step(NamedTuple):
    seconds: float
    values: Floats
    used_gpu: bool


def make_encoder(folder: Path) -> None:
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "!", *letters]
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), **SIZES)).save_pretrained(folder / "bert")
    BertTokenizer(vocab={token: row for row, token in enumerate(tokens)}).save_pretrained(folder / "bert")
    SentenceTransformer(str(folder / "bert"), device="cpu").save(str(folder / "encoder"))


def side(folder: Path, cascades: int, device: str) -> dict[str, Step]:
    """Run each step. Both sides score with the models that the CPU trained."""
    if device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    import torch

    from rumorscope.detectors.csteer import GraphEncoder
    from rumorscope.detectors.neighbours import Neighbourhoods, news_features
    from rumorscope.detectors.snapshot import Snapshot
    from rumorscope.features.edges import engagements
    from rumorscope.features.extractors import Extractors
    from rumorscope.features.text import encode

    steps: dict[str, Step] = {}

    def measure(name: str, work: Callable[..., Any], *arguments: Any) -> None:
        """The work ends by reading its result, so the GPU has finished."""
        before, start = allocations(), time.perf_counter()
        values = np.asarray(work(*arguments), float)
        steps[name] = Step(time.perf_counter() - start, values, allocations() > before)

    def allocations() -> int:
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0) if device == "cuda" else 0

    encoder = str(folder / "encoder")
    corpus = Extractors().with_affect(rumorscope.read(pl.concat(simulate(cascades))), "builtin")
    encode(encoder, ["The first call loads the model"])
    measure("encoding", encode, encoder, corpus.news["text"].to_list())

    edges = engagements(corpus.interactions)
    snapshot = Snapshot.take(corpus.platform, corpus.news["id"], news_features(corpus), edges)
    neighbourhoods = Neighbourhoods(corpus, edges, snapshot, (64, 5))
    torch.manual_seed(0)
    layers = GraphEncoder().eval().to(device)

    @torch.no_grad()
    def aggregate() -> Any:
        dice, batches = np.random.default_rng(0), np.array_split(np.arange(cascades), -(-cascades // 64))
        return torch.cat([layers(neighbourhoods.graph(rows, dice).to(device)) for rows in batches]).cpu()

    aggregate()
    measure("aggregation", aggregate)

    def train(detector: rumorscope.Detector, prepared: rumorscope.Corpus) -> float:
        """Return the accuracy on its own cascades, since weights trained on two devices differ."""
        chosen = detector.fit(prepared).classify(prepared)[1]
        return float(np.mean(np.take(detector.classes, chosen) == prepared.news["label"].to_numpy()))

    given = {"text_encoder": encoder, "bert": encoder, "epochs": EPOCHS}
    for name in (name for name in DETECTORS if issubclass(detector_class(name), rumorscope.NeuralDetector)):
        settings = {setting: given[setting] for setting in detector_settings(name) if setting in given}
        detector = rumorscope.create_detector(name, **settings)
        prepared = detector.prepare(corpus, Extractors())
        measure(f"training {name}", train, detector, prepared)
        detector.save(folder / device / name)
        measure(f"scoring {name}", rumorscope.load_detector(folder / "cpu" / name).predict_proba, prepared)
    return steps


def compare(cpu: dict[str, Step], gpu: dict[str, Step]) -> bool:
    """Print the two sides, and return whether every step ran on the GPU and agrees."""
    print(f"{'':26}{'CPU, s':>9}{'GPU, s':>9}{'ratio':>7}{'gap':>9}")
    faults = []
    for name, (seconds, values, _) in cpu.items():
        gap, other = np.abs(values - gpu[name].values).max(), gpu[name]
        fault = "" if gap <= TOLERANCES[name.split()[0]] else "DIFFERS"
        faults.append(fault if other.used_gpu else "NOT ON THE GPU")
        times = f"{seconds:9.2f}{other.seconds:9.2f}{seconds / other.seconds:7.1f}"
        print(f"{name:26}{times}{gap:9.5f} {faults[-1]}")
    return not any(faults)


def main(cascades: int = 400) -> int:
    import torch

    def run(device: str) -> dict[str, Step]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(side, Path(folder), cascades, device).result()

    with TemporaryDirectory() as folder:
        make_encoder(Path(folder))
        cpu = run("cpu")
        if torch.cuda.is_available():
            print(torch.cuda.get_device_name())
            return 0 if compare(cpu, run("cuda")) else 1
    for name, step in cpu.items():
        print(f"{name:26}{step.seconds:9.2f} s")
    print("There is no CUDA device, so only the CPU's side ran, and nothing was compared.")
    return 2


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

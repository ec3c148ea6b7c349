"""An epoch of `bigcn` against a plain loop over PyG's `DataLoader`: `python -m benchmarks.bigcn [PATH]`.

PATH is a data set, such as Twitter16's folder. Without one, the cascades are simulated. The plain loop trains
the same network on sparse words, which is far quicker than the paper's dense features would be.
"""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from statistics import median

import numpy as np
import polars as pl
import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import dropout_edge

import rumorscope
from rumorscope.corpus.simulation import simulate
from rumorscope.corpus.trees import rows_of
from rumorscope.detectors.bigcn import NO_PARENT, BiGCN, Network, Trees

EPOCHS, ROUNDS = 4, 3


def plain_graphs(trees: Trees, targets: list[int]) -> list[Data]:
    graphs = []
    for first, size, target in zip(trees.first, trees.size, targets, strict=True):
        parent, tfidf = trees.parent[first : first + size], trees.tfidf[first : first + size]
        children = np.flatnonzero(parent != NO_PARENT)
        arrays = {"words": tfidf.indices, "lengths": np.diff(tfidf.indptr), "weights": tfidf.data}
        arrays["edge_index"] = np.stack([parent[children] - first, children])
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        graphs.append(Data(**tensors, y=torch.tensor([target]), num_nodes=int(size)))
    return graphs


def plain_training(detector: BiGCN, graphs: list[Data], words: int, classes: int) -> None:
    network = Network(words, detector.hidden, classes, detector.dropout)
    optimiser = torch.optim.AdamW(network.parameters(), detector.learning_rate, fused=True)
    for _ in range(detector.epochs):
        for batch in DataLoader(graphs, detector.batch_size, shuffle=True):
            edges = dropout_edge(batch.edge_index, detector.drop_edges)[0]
            starts, copies = batch.lengths.cumsum(0).int() - batch.lengths, torch.ones(batch.num_nodes)
            logits = network(batch.words, starts, batch.weights, edges, copies, batch.batch, batch.ptr[:-1])
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, batch.y).backward()
            optimiser.step()


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main(path: str | None = None) -> None:
    """Ours is a whole `fit`, with reading the words. The plain loop is given its graphs ready-made."""
    torch.set_num_threads(1)
    with warnings.catch_warnings(action="ignore"):
        corpus = rumorscope.read(path or pl.concat(simulate(600, median_size=200)))
    detector, classes = BiGCN(epochs=EPOCHS, device="cpu"), corpus.news["label"].unique().sort()
    arrays = detector._fit_inputs(corpus)
    graphs = plain_graphs(Trees(corpus, arrays), rows_of(corpus.news["label"], classes).tolist())
    sides = (
        lambda: replace(detector).fit(corpus),
        lambda: plain_training(detector, graphs, len(arrays["words"]), len(classes)),
    )
    rounds = [[cpu_seconds(side) / EPOCHS for side in sides] for _ in range(ROUNDS)]
    ours, plain = map(median, zip(*rounds, strict=True))
    print(
        f"{corpus}: an epoch takes {ours:.2f} s of CPU, and {plain:.2f} s plainly: {plain / ours:.1f} times"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

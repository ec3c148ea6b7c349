import numpy as np
import pytest
import torch
from torch_geometric.nn import GCNConv, global_mean_pool

from rumorscope.detectors.bigcn import BiGCN, Network, Trees
from support import corpus_of, simulated

CORPUS = corpus_of(simulated(6, median_size=30))
ARRAYS = BiGCN()._fit_inputs(CORPUS)
TREES, HIDDEN = Trees(CORPUS, ARRAYS), 4


def as_published(direction, features, edges, graph, roots):
    """Dense features and every node, with the root's input joined to each before the second convolution."""
    first, second = GCNConv(features.shape[1], HIDDEN), GCNConv(HIDDEN + features.shape[1], HIDDEN)
    own, as_root = direction.words.weight.T.chunk(2)
    first.load_state_dict({"lin.weight": own, "bias": direction.bias})
    joined = torch.cat([direction.second.lin.weight, as_root], dim=1)
    second.load_state_dict({"lin.weight": joined, "bias": direction.second.bias})
    states = first(features, edges)
    top = second(torch.cat([states, features[roots][graph]], dim=1).relu(), edges).relu()
    return global_mean_pool(torch.cat([top, states[roots][graph]], dim=1), graph)


@pytest.mark.parametrize("dropped", [0, 0.4])
@torch.no_grad()
def test_merged_leaves_and_sparse_words_give_what_the_plain_network_does(dropped):
    torch.manual_seed(0)
    network = Network(len(ARRAYS["words"]), HIDDEN, 2, 0.5).eval()
    for weights in network.parameters():
        weights.normal_()
    batch = TREES.batch(np.arange(6), dropped, np.random.default_rng(0))
    assert len(batch["graph"]) < batch["copies"].sum() == len(TREES.parent)

    children = np.flatnonzero(
        (TREES.parent >= 0) & (np.random.default_rng(0).random(len(TREES.parent)) >= dropped)
    )
    edges = torch.tensor(np.stack([TREES.parent[children], children]))
    nodes = torch.tensor(np.repeat(np.arange(6), TREES.size)), torch.tensor(TREES.first)
    features = torch.tensor(TREES.tfidf.toarray())
    both = [
        as_published(network.down, features, edges, *nodes),
        as_published(network.up, features, edges.flip(0), *nodes),
    ]
    found = network(**{name: torch.tensor(array) for name, array in batch.items()})
    assert torch.allclose(found, network.classifier(torch.cat(both, dim=1)), atol=1e-4)

"""Bi-GCN (Bian et al. 2020): graph convolutions down and up a cascade's tree.

It is the example of an outside detector: copied into another package, this file works as it stands.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import polars as pl
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, SimpleConv, global_add_pool
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops

from rumorscope import Corpus, NeuralDetector

Arrays = dict[str, np.ndarray]
Share = Annotated[float, Field(ge=0, lt=1)]

NO_PARENT = -1
WORDS = HashingVectorizer(
    token_pattern=r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", alternate_sign=False, norm=None
)


@dataclass(eq=False, kw_only=True)
class BiGCN(NeuralDetector):
    name = "bigcn"
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-3
    words: PositiveInt = 5000
    hidden: PositiveInt = 64
    dropout: Share = 0.5
    drop_edges: Share = 0.2

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        """Return the commonest words, as hashes, and their inverse document frequencies."""
        counts = _word_counts(_posts(corpus)["text"])
        holders = counts.getnnz(axis=0)
        words = np.argsort(-holders, kind="stable")[: np.clip(np.count_nonzero(holders), 1, self.words)]
        return {"words": words, "idf": np.log((1 + counts.shape[0]) / (1 + holders[words])) + 1}

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Any:
        trees = Trees(corpus, arrays)
        return lambda rows, random: trees.batch(rows, self.drop_edges, random)

    def _network(self, arrays: Arrays) -> nn.Module:
        return Network(len(arrays["words"]), self.hidden, len(self.classes), self.dropout)


def _posts(corpus: Corpus) -> pl.DataFrame:
    """Return each cascade's root and then its interactions, the cascades in the corpus's order."""
    text = pl.concat_str("title", "text", separator=" ", ignore_nulls=True)
    roots = corpus.news.select("id", news_id="id", parent_id=pl.lit(None, pl.String), text=text)
    posts = pl.concat([roots, corpus.interactions.select(roots.columns)])
    cascades = corpus.news.select(news_id="id").with_row_index("cascade")
    return posts.join(cascades, on="news_id", maintain_order="left").sort("cascade", maintain_order=True)


def _word_counts(texts: pl.Series) -> csr_matrix:
    """Count each text's words. Each distinct text is read once, since most reposts have none."""
    plain = texts.fill_null("").str.replace_all(r"https?://\S+|@\w+", " ")
    return WORDS.transform(plain.unique().sort())[plain.rank("dense").to_numpy() - 1]


class Trees:
    """All cascades as flat arrays, from which a batch is cut with no loop over its graphs."""

    def __init__(self, corpus: Corpus, arrays: Arrays) -> None:
        posts = _posts(corpus).with_row_index("node")
        parents = posts.join(posts, left_on="parent_id", right_on="id", how="left", maintain_order="left")
        self.parent = parents["node_right"].cast(pl.Int64).fill_null(NO_PARENT).to_numpy()
        self.size = np.bincount(posts["cascade"])
        self.first = self.size.cumsum() - self.size
        counts = _word_counts(posts["text"])[:, arrays["words"]]
        self.tfidf = normalize(counts.multiply(arrays["idf"]).tocsr()).astype(np.float32)
        self.is_blank = np.diff(self.tfidf.indptr) == 0

    def batch(self, rows: np.ndarray, drop_edges: float, random: np.random.Generator | None) -> Arrays:
        """Return the network's arguments. In training, each edge is dropped with that chance (DropEdge)."""
        graph = np.repeat(np.arange(len(rows)), self.size[rows])
        roots = self.size[rows].cumsum() - self.size[rows]
        shift = (self.first[rows] - roots)[graph]
        nodes = np.arange(len(graph)) + shift
        is_linked = self.parent[nodes] != NO_PARENT
        if random:
            is_linked &= random.random(len(nodes)) >= drop_edges
        parent = np.where(is_linked, self.parent[nodes] - shift, NO_PARENT)

        # Blank leaves of one parent have equal states, and so have a graph's blank nodes with no edge.
        # One node stands for all its `copies`, which spares most of the work.
        is_single = ~self.is_blank[nodes]
        is_single[roots] = is_single[parent[is_linked]] = True
        twins = np.where(is_linked, len(nodes) + parent, 2 * len(nodes) + graph)
        groups = np.where(is_single, np.arange(len(nodes)), twins)
        _, kept, place, copies = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
        children, tfidf = np.flatnonzero(is_linked[kept]), self.tfidf[nodes[kept]]
        return {
            "words": tfidf.indices,
            "starts": tfidf.indptr[:-1],
            "weights": tfidf.data,
            "edges": np.stack([place[parent[kept[children]]], children]),
            "copies": copies.astype(np.float32),
            "graph": graph[kept],
            "roots": place[roots],
        }


class Direction(nn.Module):
    """Eq. 4-11 for one direction: two convolutions, each joined with the root's input, and their mean."""

    def __init__(self, words: int, hidden: int, dropout: float) -> None:
        super().__init__()
        # A bag of embeddings is a linear layer on sparse rows. One half serves each convolution.
        self.words = nn.EmbeddingBag(words, 2 * hidden, mode="sum")
        nn.init.xavier_uniform_(self.words.weight)
        self.first, self.bias = SimpleConv(), nn.Parameter(torch.zeros(hidden))
        self.second, self.dropout = GCNConv(hidden, hidden, normalize=False), nn.Dropout(dropout)

    def forward(
        self, bags: list[Tensor], edges: Tensor, weight: Tensor, share: Tensor, graph: Tensor, roots: Tensor
    ) -> Tensor:
        looped = add_self_loops(edges, weight, num_nodes=len(graph))
        edges, weight = gcn_norm(*looped, len(graph), add_self_loops=False)
        own, as_root = self.words(*bags).chunk(2, dim=1)
        first = self.first(own, edges, weight) + self.bias
        # A root's input is the same at all of its nodes, so convolving it only scales it.
        scale = self.first(torch.ones_like(share), edges, weight)
        second = self.second(self.dropout(first.relu()), edges, weight) + scale * as_root[roots][graph]
        return torch.cat([global_add_pool(share * second.relu(), graph, len(roots)), first[roots]], dim=1)


class Network(nn.Module):
    def __init__(self, words: int, hidden: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.down, self.up = Direction(words, hidden, dropout), Direction(words, hidden, dropout)
        self.dropout, self.classifier = nn.Dropout(dropout), nn.Linear(4 * hidden, classes)

    def forward(
        self,
        words: Tensor,
        starts: Tensor,
        weights: Tensor,
        edges: Tensor,
        copies: Tensor,
        graph: Tensor,
        roots: Tensor,
    ) -> Tensor:
        bags = [words, starts, self.dropout(weights)]
        share = copies[:, None] / global_add_pool(copies[:, None], graph, len(roots))[graph]
        senders = copies[edges[1]]
        down = self.down(bags, edges, torch.ones_like(senders), share, graph, roots)
        up = self.up(bags, edges.flip(0), senders, share, graph, roots)
        return self.classifier(torch.cat([down, up], dim=1))

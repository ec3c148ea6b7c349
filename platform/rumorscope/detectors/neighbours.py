"""Samples each cascade's two-hop neighbourhood: its users, and their past news and co-engaging users."""

from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch_geometric.data import HeteroData

from rumorscope.affect import EMOTIONS
from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import TOP, Rows, rows_of
from rumorscope.detectors.contract import Floats
from rumorscope.detectors.snapshot import Snapshot
from rumorscope.features.coengagement import FEWEST_SHARED
from rumorscope.features.extractors import ALL_STANCES

NEWS_WIDTH, USER_WIDTH = 1 + len(EMOTIONS), 1 + len(ALL_STANCES)
ENGAGED = ("user", "engaged", "news")
PAST = ("past_news", "drew", "user")
PEER = ("peer", "co_engaged", "user")


def news_features(corpus: Corpus) -> Floats:
    """Return each cascade's mean valence and emotions.

    The paper's other feature, the publication time, is left out because it gives the label away.
    """
    means = corpus.interactions.group_by(id="news_id").agg(
        pl.col("valence", *EMOTIONS).cast(pl.Float64).mean()
    )
    news = corpus.news.select("id").join(means, on="id", how="left", maintain_order="left")
    return news.drop("id").fill_null(0).to_numpy().astype(np.float32)


def sample(
    owners: NDArray[Any], wanted: Rows, most: int, random: np.random.Generator | None
) -> tuple[Rows, Rows]:
    """Sample up to `most` edges for each wanted node, as (position in `wanted`, edge).

    `owners` is sorted, with each node's heaviest edge first. Scoring takes the heaviest. Training draws
    half of the heaviest `2 * most`, so that it sees the kind of neighbour that scoring will.
    """
    wanted = wanted.astype(owners.dtype)
    first = np.searchsorted(owners, wanted)
    degree = np.minimum(np.searchsorted(owners, wanted, "right") - first, 2 * most if random else most)
    position, slot = np.nonzero(np.arange(most) < degree[:, None])
    if random:
        pool = np.maximum(degree[position], most)
        slot = random.integers(slot * pool // most, (slot + 1) * pool // most)
    return position, first[position] + slot


class Neighbourhoods:
    """Builds the sampled graph for a batch of cascades.

    A training cascade is taken out of the snapshot that it sees, so it looks as a new one would.
    """

    def __init__(
        self, corpus: Corpus, edges: pl.DataFrame, snapshot: Snapshot, fanout: tuple[int, int]
    ) -> None:
        self.snapshot, self.fanout = snapshot, fanout
        self.news_features = news_features(corpus)
        self.own_row = snapshot.news_rows(corpus.platform, corpus.news["id"])
        self.history = _History(snapshot)

        edges = edges.with_columns(
            news=rows_of(edges["news_id"], corpus.news["id"]), weight=pl.col("weight").round(9)
        )
        # Only these can be drawn; equal weights all stay until the ties are broken.
        edges = edges.filter(pl.col("weight").rank("min", descending=True).over("news") <= 2 * fanout[0])
        account = snapshot.account_rows(corpus.platform, edges["user_id"])
        record = self.history.record(account, self.own_row[edges["news"].to_numpy()])
        edges = edges.with_columns(account=account, record=record, tie=self.history.signature[account])
        edges = edges.sort("news", -pl.col("weight"), "first_age", "valence", *ALL_STANCES, "tie")

        self.news, self.account = edges["news"].to_numpy(), edges["account"].to_numpy()
        self.weight = edges["weight"].to_numpy()
        self.user_features = _user_features(edges["record"].to_numpy() + edges.select(ALL_STANCES).to_numpy())

    def graph(self, rows: Rows, random: np.random.Generator | None) -> HeteroData:
        snapshot = self.snapshot
        news, edge = sample(self.news, rows, self.fanout[0], random)
        account, own = self.account[edge], self.own_row[rows][news]
        graph = HeteroData()
        graph["news"].x = torch.tensor(self.news_features[rows])
        _attach(graph, ENGAGED, self.user_features[edge], news, self.weight[edge])

        user, past = sample(snapshot.engaged_account, account, self.fanout[1], random)
        elsewhere = snapshot.engaged_news[past] != own[user]
        user, past = user[elsewhere], past[elsewhere]
        _attach(
            graph,
            PAST,
            snapshot.news_features[snapshot.engaged_news[past]],
            user,
            snapshot.engaged_weight[past],
        )

        user, pair = sample(snapshot.pair_account, account, self.fanout[1], random)
        peer = snapshot.pair_other[pair].astype(np.int64)
        met_here = self.history.edge(peer, own[user]) != TOP
        lasting = snapshot.pair_shared[pair] - met_here >= FEWEST_SHARED
        user, pair, peer = user[lasting], pair[lasting], peer[lasting]
        _attach(
            graph,
            PEER,
            _user_features(self.history.record(peer, own[user])),
            user,
            snapshot.pair_weight[pair],
        )
        return graph


class _History:
    """Each account's stance totals. Row `TOP`, the last, is an unknown account's: zeros."""

    def __init__(self, snapshot: Snapshot) -> None:
        account, accounts = snapshot.engaged_account, len(snapshot.accounts) + 1
        self.stances = np.vstack([snapshot.engaged_stances, np.zeros(len(ALL_STANCES), np.float16)])
        self.totals: Floats = np.column_stack(
            [np.bincount(account, shares, accounts) for shares in snapshot.engaged_stances.T]
        )
        self.signature = np.bincount(account, snapshot.engaged_weight, accounts)  # content that breaks ties
        cells = np.append(self._cell(account, snapshot.engaged_news), np.iinfo(np.int64).max)
        self.order = cells.argsort(kind="stable")
        self.cells = cells[self.order]

    @staticmethod
    def _cell(account: NDArray[Any], news: NDArray[Any]) -> Rows:
        return account.astype(np.int64) * 2**32 + news

    def edge(self, account: Rows, news: Rows) -> Rows:
        """Return the snapshot's edge between each account and news, or `TOP`."""
        cell = self._cell(account, news)
        place = np.searchsorted(self.cells, cell)
        return np.where(self.cells[place] == cell, self.order[place], TOP)

    def record(self, account: Rows, apart_from: Rows) -> Floats:
        return self.totals[account] - self.stances[self.edge(account, apart_from)]


def _user_features(totals: Floats) -> Floats:
    """Return each user's stance distribution and activeness. Stance shares add up to one a cascade."""
    cascades = np.maximum(totals.sum(axis=1, keepdims=True).round(), 1)
    return np.hstack([totals / cascades, np.log(cascades)])


def _attach(
    graph: HeteroData, edge: tuple[str, str, str], features: Floats, target: Rows, weight: Floats
) -> None:
    graph[edge[0]].x = torch.tensor(features, dtype=torch.float32)
    graph[edge].edge_index = torch.tensor(np.stack([np.arange(len(target)), target]))
    graph[edge].edge_weight = torch.tensor(weight, dtype=torch.float32)

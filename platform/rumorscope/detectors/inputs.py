"""Turns a corpus into input for researchers' own models: a table of features, or a graph."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rumorscope.affect import EMOTIONS
from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import TOP, rows_of
from rumorscope.defaults import AFFECT_MODEL
from rumorscope.detectors.fusion.embedding_views import post_embeddings
from rumorscope.detectors.fusion.tabular_features import crowd_features, crowd_rows, post_features
from rumorscope.features.edges import engagements
from rumorscope.features.extractors import ALL_STANCES, Extractors
from rumorscope.features.profiles import author_profiles, usual_profile

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


def feature_table(corpus: Corpus, affect_model: str = AFFECT_MODEL) -> pl.DataFrame:
    """Return each cascade's `news_id`, `label` and fusion's features, which are named `SIGNAL_FEATURE`.

    A row depends on its cascade alone. What a cascade cannot show is null.
    """
    corpus = _with_affect(corpus, affect_model)
    tables = post_features(corpus, usual_profile(corpus)) | crowd_features(corpus, crowd_rows(corpus))[0]
    # The kind of verification is a rank among this corpus's kinds.
    tables["profile"] = tables["profile"].drop("kind").with_columns(author_profiles(corpus)["verified"])
    return corpus.news.select(pl.col("id").alias("news_id"), "label").with_columns(
        column.cast(pl.Float64).fill_nan(None).alias(f"{signal}_{column.name}")
        for signal, table in tables.items()
        for column in table
    )


def to_pyg(corpus: Corpus, text_encoder: str | None = None, affect_model: str = AFFECT_MODEL) -> HeteroData:
    """Build a graph of `news`, `interaction` and `user` nodes, with `x`, `features` (its columns) and `id`.

    News come in the corpus's order, with `y`: a label's place in `classes`, or -1. With a `text_encoder`
    they also have an `embedding`. docs/detectors.md lists the edges.
    """
    import torch
    from torch_geometric.data import HeteroData

    corpus = _with_affect(corpus, affect_model)
    news, interactions = corpus.news, corpus.interactions
    accounts = pl.concat([news["author"], interactions["user_id"]]).drop_nulls().unique(maintain_order=True)
    users = accounts.to_frame("id").join(corpus.users, on="id", how="left", maintain_order="left")
    counts = pl.col("followers", "following", "posts").clip(0).log1p()
    stances = ((pl.col("stance") == stance).alias(stance) for stance in ALL_STANCES)
    nodes = {
        "news": news.select("id", "valence", *EMOTIONS),
        "interaction": interactions.select(
            "id", "valence", *EMOTIONS, *stances, pl.col("age", "depth").log1p()
        ),
        "user": users.select("id", counts.fill_null(counts.median()), "verified"),
    }
    graph = HeteroData()
    for kind, table in nodes.items():
        features = table.drop("id").cast(pl.Float32).fill_null(0)
        graph[kind].x = torch.tensor(features.to_numpy(order="c"))
        graph[kind].features, graph[kind].id = features.columns, table["id"].to_list()
    graph.classes = (classes := news["label"].drop_nulls().unique().sort()).to_list()
    graph["news"].y = torch.tensor(rows_of(news["label"], classes))
    if text_encoder:
        graph["news"].embedding = torch.tensor(
            post_embeddings(Extractors().with_embeddings(corpus, text_encoder))
        )

    engaged = engagements(interactions)
    edges = {
        ("user", "posted", "news"): news.select("author", "id"),
        ("user", "wrote", "interaction"): interactions.select("user_id", "id"),
        ("interaction", "responds_to", "news"): interactions.select("id", "parent_id"),
        ("interaction", "responds_to", "interaction"): interactions.select("id", "parent_id"),
        ("interaction", "part_of", "news"): interactions.select("id", "news_id"),
        ("user", "engaged", "news"): engaged.select("user_id", "news_id"),
    }
    for edge, ends in edges.items():
        rows = np.stack([rows_of(ids, nodes[kind]["id"]) for ids, kind in zip(ends, edge[::2], strict=True)])
        graph[edge].edge_index = torch.tensor(rows[:, (rows != TOP).all(axis=0)]).contiguous()
    graph["user", "engaged", "news"].edge_weight = torch.tensor(engaged["weight"].cast(pl.Float32).to_numpy())
    return graph


def _with_affect(corpus: Corpus, affect_model: str) -> Corpus:
    return Extractors().with_post_affect(Extractors().with_affect(corpus, affect_model), affect_model)

"""Learns from the desk's decisions as they come, with no `train`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from threading import Lock

import polars as pl
import sqlalchemy as sa
from cachetools import LRUCache, cached

from rumorscope.analysis.sketches import claim_text
from rumorscope.decisions import FALSE, MIXED, UNVERIFIED, meaning_of
from rumorscope.features.extractors import Extractors
from rumorscope.services.review.cases import standing_decisions
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.signals.encoder import signal_encoder
from rumorscope.signals.learning import BACKGROUND_POSTS, MOST_DECISIONS, Background, DeskModel, Posts
from rumorscope.store.sql import Row, tables
from rumorscope.store.sql.tables import reviews, same_cascade, signals

FALSITY = {FALSE: 1.0, MIXED: 1.0, UNVERIFIED: 0.5}  # any other decision is 0


def decisions_version(workspace: Workspace) -> str:
    """A text that changes whenever the decisions to learn from do. Empty while there is none."""
    totals = _learnable().with_only_columns(
        sa.func.count().label("count"), sa.func.max(reviews.c.created_at).label("last")
    )
    (row,) = workspace.sql.rows(totals)
    return "{count} {last}".format(**row) if row["count"] else ""


def desk_scores(workspace: Workspace, dataset: str, news_ids: list[str], decisions: str) -> dict[str, float]:
    """How far each of these readable posts resembles what the desk found false. Empty before any decision.

    `decisions` is their version. A decided post would resemble itself, and is left out.
    """
    model, learnt = _fitted(workspace, workspace.datasets(dataset)[0]["synthetic"], decisions)
    wanted = [(dataset, news_id) for news_id in news_ids if (dataset, news_id) not in learnt]
    if not (model and wanted):
        return {}
    keys, posts = _read(workspace, wanted)
    return {
        news_id: score for (_, news_id), score in zip(keys, model.resemblance(posts).tolist(), strict=True)
    }


def unstored_desk_scores(
    workspace: Workspace, news: pl.DataFrame, extractors: Extractors
) -> dict[str, float]:
    """As `desk_scores`, for real posts that only `extractors` sees."""
    decisions = decisions_version(workspace)
    if not (decisions and news.height and (model := _fitted(workspace, False, decisions)[0])):
        return {}
    posts = _posts(workspace, news.select(claim_text()).to_series(), extractors)
    return dict(zip(news["id"], model.resemblance(posts).tolist(), strict=True))


@cached(LRUCache(4), lambda workspace, *others: (workspace.id, *others), Lock())
def _fitted(
    workspace: Workspace, synthetic: bool, decisions: str
) -> tuple[DeskModel | None, set[tuple[str, str]]]:
    """The model of the newest decisions on real posts, or on synthetic ones, and the posts that it learnt."""
    names = [row["name"] for row in workspace.datasets() if row["synthetic"] == synthetic]
    decided = _learnable().where(reviews.c.dataset.in_(names))
    if not (rows := workspace.sql.rows(decided.order_by(reviews.c.id.desc()).limit(MOST_DECISIONS))):
        return None, set()
    suspicious = sa.select(*tables.models.c["dataset", "suspicious"]).order_by(tables.models.c.created_at)
    own_labels = {row["dataset"]: row["suspicious"] for row in workspace.sql.rows(suspicious)}
    falsity = {(row["dataset"], row["news_id"]): _falsity(row, own_labels) for row in rows}

    newest = (
        sa.select(*signals.c["dataset", "news_id"])
        .join(tables.cascades, same_cascade(signals, tables.cascades))
        .where(signals.c.dataset.in_(names), signals.c.claim.is_not(None))
        .order_by(tables.cascades.c.posted_at.desc().nulls_last(), tables.cascades.c.revision)
    )
    ordinary = [
        (row["dataset"], row["news_id"]) for row in workspace.sql.rows(newest.limit(BACKGROUND_POSTS))
    ]
    keys, posts = _read(workspace, falsity)
    background = Background.of(_read(workspace, ordinary)[1])
    return DeskModel.fit(posts, [falsity[key] for key in keys], background), set(keys)


def _learnable() -> sa.Select:
    """The standing decisions on posts that can be read."""
    decided = standing_decisions().join_from(reviews, signals, same_cascade(signals, reviews))
    return decided.where(signals.c.claim.is_not(None))


def _falsity(review: Row, suspicious: Mapping[str, list[str]]) -> float:
    """A data set's own label counts as false if its newest model was told that it is suspicious."""
    is_suspicious = review["decision"] in suspicious.get(review["dataset"], ())
    return FALSITY.get(meaning_of(review["decision"]), float(is_suspicious))


def _read(workspace: Workspace, keys: Iterable[tuple[str, str]]) -> tuple[list[tuple[str, str]], Posts]:
    """The posts, and their keys in the same order. The signals step has cached their embeddings."""
    by_dataset = defaultdict(list)
    for dataset, news_id in keys:
        by_dataset[dataset].append(news_id)
    posts = pl.concat(
        cascades.read_news(workspace, dataset, news_ids).select(
            "id", dataset=pl.lit(dataset), text=claim_text()
        )
        for dataset, news_ids in by_dataset.items()
    )
    return posts.select("dataset", "id").rows(), _posts(
        workspace, posts["text"], cascades.cached_extractors(workspace)
    )


def _posts(workspace: Workspace, texts: pl.Series, extractors: Extractors) -> Posts:
    return Posts.of(
        texts, extractors.encode(signal_encoder(workspace.settings.text_encoder), texts.to_list())
    )

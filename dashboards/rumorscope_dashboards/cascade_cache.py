"""The costly parts of the cascade page, each computed once per revision however many requests ask.

Throughout, `cascade` is a row of `ranked.summaries`.
"""

from contextlib import suppress
from threading import Condition
from typing import Any

import polars as pl
from cachetools import LRUCache, cached

from rumorscope.affect import EMOTIONS
from rumorscope.corpus import Corpus
from rumorscope.errors import RumorscopeError
from rumorscope.features.extractors import BARE_REPOST, post_clauses
from rumorscope.services.investigate.detail import as_shown, read_cascade
from rumorscope.services.models import prediction, registry
from rumorscope.services.review import verdicts
from rumorscope.services.review.ranked import Filters, ranked_cascades
from rumorscope.services.workspace import Workspace, cascades
from rumorscope_dashboards.model_thread import in_turn
from rumorscope_dashboards.parts import Row

KEPT_INTERACTIONS, KEPT_RESULTS = 1_000_000, 2000
STANCE_ORDER = ("deny", "query", "support", "comment", BARE_REPOST)


def _key(workspace: Workspace, cascade: Row, *others: str) -> tuple[object, ...]:
    return workspace.id, cascade["dataset"], cascade["id"], cascade["revision"], cascade["scored_at"], *others


def _weight(corpus: Corpus) -> int:
    return corpus.interactions.height + 1000


@cached(LRUCache(KEPT_INTERACTIONS, _weight), _key, condition=Condition())
def opened(workspace: Workspace, cascade: Row) -> Corpus:
    """Read a cascade, with its affect and stages."""
    return as_shown(workspace, cascade["dataset"], read_cascade(workspace, cascade["dataset"], cascade["id"]))


def replies(corpus: Corpus, stance: str | None = None) -> pl.DataFrame:
    """Sort the responses by stance, denials first, then by reach. `stance` keeps only that one."""
    rows = corpus.interactions.filter(stance=stance) if stance else corpus.interactions
    place = pl.col("stance").replace_strict(STANCE_ORDER, range(len(STANCE_ORDER)))
    return rows.sort(place, -pl.col("reach"), "age", maintain_order=True)


def moods(workspace: Workspace, cascade: Row) -> tuple[list[tuple[str, str]], pl.DataFrame]:
    """The post's clauses with their emotions, and each emotion's share in the post and in worded replies."""
    corpus, name = opened(workspace, cascade), workspace.settings.affect_model
    extractors = cascades.cached_extractors(workspace)
    news = extractors.with_emotion_sequences(extractors.with_post_affect(corpus, name), name).news
    clauses, emotions = news.select(post_clauses(), "emotion_sequence").row(0)
    crowd = corpus.interactions.filter(pl.col("stance") != BARE_REPOST).select(EMOTIONS).mean()
    shares = pl.DataFrame(
        {"emotion": EMOTIONS, "publisher": news.select(EMOTIONS).row(0), "crowd": crowd.row(0)}
    )
    return list(zip(filter(None, clauses or []), emotions, strict=False)), shares


def risk_history(workspace: Workspace, cascade: Row) -> list[dict[str, Any]]:
    """Return the model's risk at a series of ages, or nothing if the verdict shows no risk."""
    return (
        []
        if cascade["risk"] is None
        else _risk_history(workspace, cascade, *_version(workspace, cascade["model"]))
    )


def detector_scores(workspace: Workspace, cascade: Row) -> list[Row]:
    """The stored verdict, then that of the newest model of each other detector trained on the same data."""
    others = [
        _judged(workspace, cascade, *_version(workspace, name)) for name in other_models(workspace, cascade)
    ]
    return [verdict for verdict in (cascade, *others) if verdict["model"]]


def other_models(workspace: Workspace, cascade: Row) -> list[str]:
    current = registry.find_model(workspace, cascade["model"]) if cascade["model"] else {}
    newest = {
        model["detector"]: model["name"]
        for model in registry.list_models(workspace)
        if model["dataset"] in (cascade["dataset"], current.get("dataset"))
        and model["detector"] != current.get("detector")
        and model["training"].get("skill", {}).get("passed", True)
    }
    return list(newest.values())


def warm_up(workspace: Workspace) -> None:
    """Load each data set's model, so that the first cascade to be opened does not wait for it."""
    for dataset in workspace.datasets():
        with suppress(RumorscopeError):
            for cascade in ranked_cascades(workspace, Filters(dataset=dataset["name"], sort="risk"), limit=1):
                risk_history(workspace, cascade)


def _version(workspace: Workspace, model: str) -> tuple[str, str]:
    """Return a model's name and folder as a cache key. The folder changes when `forget` purges the model."""
    return model, str(registry.find_model(workspace, model)["folder"])


@cached(LRUCache(KEPT_RESULTS), _key, condition=Condition())
def _risk_history(workspace: Workspace, cascade: Row, model: str, folder: str) -> list[dict[str, Any]]:
    return in_turn(
        prediction.risk_over_time,
        workspace,
        model,
        read_cascade(workspace, cascade["dataset"], cascade["id"]),
    )


@cached(LRUCache(KEPT_RESULTS), _key, condition=Condition())
def _judged(workspace: Workspace, cascade: Row, model: str, folder: str) -> Row:
    return verdicts.verdict_of(
        *in_turn(
            prediction.judge, workspace, model, read_cascade(workspace, cascade["dataset"], cascade["id"])
        )
    )

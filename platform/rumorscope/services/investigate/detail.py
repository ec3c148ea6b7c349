"""One cascade in full."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, cast

from rumorscope.analysis.shape import cascade_shapes
from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import DETAILS
from rumorscope.errors import NotFound
from rumorscope.features.lifecycle import STAGES
from rumorscope.features.stages import STATISTICS, stage_features
from rumorscope.services.claims.known import known_claims
from rumorscope.services.claims.nearest import nearest_labelled
from rumorscope.services.claims.same_claim import same_claim
from rumorscope.services.models import prediction
from rumorscope.services.models.starters import cautions
from rumorscope.services.pipeline import features
from rumorscope.services.pipeline.coordination import group_members
from rumorscope.services.pipeline.unstored import rank_in_hand
from rumorscope.services.review import ranked, verdicts
from rumorscope.services.review.growth import minute_of
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.signals.ranking import Ranking
from rumorscope.store.sql.stances import read_counted, with_counted
from rumorscope.store.sql.tables import now

INTERACTION_FIELDS = (
    "id",
    "parent_id",
    "user_id",
    "time",
    "kind",
    "text",
    "reattached",
    "age",
    "depth",
    "reach",
    *DETAILS,
)


def read_cascade(workspace: Workspace, dataset: str, news_id: str) -> Corpus:
    corpus, _ = cascades.read_cascades(workspace, dataset, [news_id])
    if not len(corpus):
        raise NotFound(f"There is no longer a cascade {news_id!r} in {dataset}")
    return corpus


def as_shown(workspace: Workspace, dataset: str, cascade: Corpus) -> Corpus:
    """Add a cascade's affect and stages, with its denials and doubts as the ranking counted them."""
    cascade = features.staged(workspace, cascade, features.recipe_of(workspace))
    with workspace.sql.transaction() as connection:
        counted = read_counted(connection, dataset, cascade.news["id"])
    return replace(cascade, interactions=with_counted(cascade.interactions, counted))


def show(
    workspace: Workspace, news_id: str, dataset: str | None = None, within: timedelta | None = None
) -> dict[str, Any]:
    """Gather all that is known of one cascade.

    With `within`, the ranking, stages and verdict come from the responses up to that age alone.
    """
    listed = ranked.summary(workspace, news_id, dataset)
    dataset = listed["dataset"]
    corpus = read_cascade(workspace, dataset, news_id)
    verdict, ranking = verdicts.current_verdict(workspace, dataset, news_id), cast(Ranking, listed)
    if within is not None:
        corpus = corpus.within(within)
        if listed["model"]:
            verdict = verdicts.verdict_of(*prediction.judge(workspace, listed["model"], corpus))
        ranking = _early_ranking(workspace, listed, corpus, within, verdict and verdict["risk"])
    life = []
    if verdict and verdict["model"] and verdict["risk"] is not None:
        texts = dict(corpus.interactions.select("id", "text").iter_rows())
        cited = [
            item | {"text": texts.get(item["id"])} if item["kind"] == "reply" else item
            for item in verdict["evidence"]
        ]
        verdict["evidence"] = cited + nearest_labelled(workspace, dataset, news_id)
        life = prediction.risk_over_time(workspace, verdict["model"], corpus)

    corpus = as_shown(workspace, dataset, corpus)
    staged = stage_features(corpus.news, corpus.interactions).row(0, named=True)

    def statistics(stage: str) -> dict[str, Any]:
        return {name: staged[f"{stage}_{name}"] for name in ("count", *STATISTICS)}

    return corpus.news.row(0, named=True) | {
        "dataset": dataset,
        **{name: value for name, value in ranking.items() if name in Ranking.__annotations__},
        "story": listed["story"],
        "decision": listed["decision"],
        "inherited_decision": listed["inherited_decision"],
        "text_changed": listed["text_changed"],
        "stale": listed["stale"],
        "synthetic": listed["synthetic"],
        "interactions": corpus.interactions.select(
            *INTERACTION_FIELDS, "valence", "emotion", "stance", "stage"
        ).to_dicts(),
        "stages": {stage: statistics(stage) for stage in STAGES},
        "overall": statistics("overall"),
        "emotion_change": staged["emotion_change"],
        "revivals": staged["revivals"],
        "shape": cascade_shapes(corpus.news, corpus.interactions).drop("news_id").row(0, named=True),
        "same_claim": same_claim(workspace, news_id, dataset),
        "verdict": verdict,
        "risk_over_time": life,
        "history": verdicts.verdict_history(workspace, dataset, news_id),
        "cautions": cautions({listed["model"]}),
    }


def _early_ranking(
    workspace: Workspace, listed: ranked.Ranked, corpus: Corpus, age: timedelta, risk: float | None
) -> Ranking:
    """Rank a cascade as it was at `age`, with today's fact-checks, decisions and coordinated groups."""
    dataset, news_id = listed["dataset"], listed["id"]
    with workspace.sql.transaction() as connection:
        matches = known_claims(connection, dataset, [news_id])
    known = {news_id: {"risk": risk, "matches": matches, "desk": listed["signals"]["desk"]}}
    minute = minute_of(min(listed["posted_at"] + age, now()) if listed["posted_at"] else now())
    extractors, members = cascades.cached_extractors(workspace), group_members(workspace, dataset)
    return rank_in_hand(workspace, corpus, extractors, known, minute, members)[news_id]

"""One cascade in full."""

from datetime import timedelta
from typing import Any

from rumorscope.analysis.shape import cascade_shapes
from rumorscope.corpus import Corpus
from rumorscope.features.lifecycle import STAGES
from rumorscope.features.stages import STATISTICS, stage_features
from rumorscope.services.claims.nearest import nearest_labelled
from rumorscope.services.claims.same_claim import same_claim
from rumorscope.services.models import prediction
from rumorscope.services.pipeline import features
from rumorscope.services.review import verdicts
from rumorscope.services.workspace import Workspace, cascades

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
)


def read_cascade(workspace: Workspace, dataset: str, news_id: str) -> Corpus:
    corpus, _ = cascades.read_cascades(workspace, dataset, [news_id])
    if not len(corpus):
        raise verdicts.NoCascade(f"There is no longer a cascade {news_id!r} in {dataset}")
    return corpus


def show(
    workspace: Workspace, news_id: str, dataset: str | None = None, within: timedelta | None = None
) -> dict[str, Any]:
    """With `within`, stages and verdict come from what was known at that age, and nothing later."""
    dataset = verdicts.dataset_of(workspace, news_id, dataset)
    corpus = read_cascade(workspace, dataset, news_id)
    corpus = corpus if within is None else corpus.within(within)

    history = verdicts.verdict_history(workspace, dataset, news_id)
    verdict = verdicts.current_verdict(workspace, dataset, news_id)
    if verdict and within is not None:
        (early,) = prediction.judge(workspace, [verdict["model"]], corpus)
        verdict = {name: early[name] for name in verdict}
    if verdict:
        texts = dict(corpus.interactions.select("id", "text").iter_rows())
        cited = [
            one | {"text": texts.get(one["id"])} if one["kind"] == "reply" else one
            for one in verdict["evidence"]
        ]
        verdict["evidence"] = cited + nearest_labelled(workspace, dataset, news_id)
    is_meaningful = verdict and verdicts.is_meaningful(verdict)
    life = prediction.risk_over_time(workspace, verdict["model"], corpus) if verdict and is_meaningful else []

    corpus = features.staged(workspace, corpus, features.recipe_of(workspace))
    staged = stage_features(corpus.news, corpus.interactions).row(0, named=True)

    def statistics(stage: str) -> dict[str, Any]:
        return {name: staged[f"{stage}_{name}"] for name in ("count", *STATISTICS)}

    return corpus.news.row(0, named=True) | {
        "dataset": dataset,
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
        "history": history,
    }

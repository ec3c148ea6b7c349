"""The main job: from loaded cascades to a ranked list."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from rumorscope.defaults import DETECTOR
from rumorscope.errors import Unavailable
from rumorscope.services.models import registry
from rumorscope.services.pipeline import features, scoring
from rumorscope.services.pipeline.signals import update_signals
from rumorscope.services.review.ranked import Filters, ranked_cascades
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row, tables

FEWEST_OF_A_LABEL = 10


def analyse(
    workspace: Workspace,
    datasets: Sequence[str],
    detector: str | None = None,
    suspicious: Sequence[str] = (),
    model: str | None = None,
) -> dict[str, Any]:
    """Rank the data sets. Labelled cascades get out-of-fold verdicts, unless a `model` is named."""
    set_aside, warnings, used = 0, set(), set()
    for dataset in datasets:
        set_aside += features.enrich(workspace, dataset, sparing=True)["set_aside"]
        if not model and (unproven := _train_if_needed(workspace, dataset, detector, suspicious)):
            used.add(unproven)
            if not registry.current_name(workspace, dataset):
                scoring.judge_where(workspace, dataset, unproven, [tables.cascades.c.label.is_not(None)])
        scored = scoring.score(workspace, dataset, model)
        set_aside += scored["set_aside"]
        warnings.update(scored["warnings"])
    only = Filters(dataset=datasets[0] if len(datasets) == 1 else None)
    verdicts = [row for row in ranked_cascades(workspace, only) if row["dataset"] in datasets]
    used |= {row["model"] for row in verdicts if row["model"]}
    known = (*registry.list_models(workspace), *registry.list_starters())
    return {
        "models": [one for one in known if one["name"] in used],
        "set_aside": set_aside,
        "warnings": sorted(warnings),
        "verdicts": verdicts,
    }


def _train_if_needed(
    workspace: Workspace, dataset: str, detector: str | None, suspicious: Sequence[str]
) -> str | None:
    """Train, if the labels are enough or a detector is asked for. Name the model if it failed its test."""
    labels = sa.select(sa.func.count()).where(
        tables.cascades.c.dataset == dataset, tables.cascades.c.label.is_not(None)
    )
    sizes = sorted(workspace.sql.values(labels.group_by(tables.cascades.c.label)), reverse=True)

    def is_as_asked(model: Row) -> bool:
        asked = set(suspicious or model["suspicious"])
        return detector in (None, model["detector"]) and asked == set(model["suspicious"])

    def has_failed(model: Row) -> bool:
        return "skill" in model["training"] and not model["training"]["skill"]["passed"]

    current = registry.current_model(workspace, dataset)
    is_kept = current and is_as_asked(current)
    if not is_kept and (len(sizes) < 2 or not (detector or suspicious or sizes[1] >= FEWEST_OF_A_LABEL)):
        return None
    from rumorscope.services.models import training  # scikit-learn is slow to import

    if is_kept:
        training.retrain(workspace, dataset, out_of_fold=True)
        return None
    tried = training.models_on_current_labels(workspace, dataset, out_of_fold=True)
    if not (model := next((one for one in reversed(tried) if is_as_asked(one) and has_failed(one)), None)):
        chosen = detector or (current["detector"] if current else DETECTOR)
        with suppress(Unavailable):  # `score` says so, if it matters
            update_signals(workspace, dataset)  # the model is tested against the ranking that they give
        model = training.train(
            workspace, dataset, chosen, suspicious=suspicious, out_of_fold=True, hurdle="skill"
        )
    return None if model["current"] else model["name"]

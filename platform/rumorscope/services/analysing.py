"""The main job: from loaded cascades to ranked verdicts."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from rumorscope.corpus import Records
from rumorscope.corpus.simulation import simulate
from rumorscope.services import cascades, enriching, models, scoring, training
from rumorscope.services.loading import LoadReport, load_records
from rumorscope.services.verdicts import OUT_OF_FOLD, ranked_verdicts
from rumorscope.services.workspace import Workspace
from rumorscope.store import tables

DEMO = "demo"


def load_demo(workspace: Workspace, size: int = 200, seed: int = 0) -> LoadReport:
    """Each size and seed is a data set of its own, since they reuse each other's ids."""
    name = DEMO if (size, seed) == (200, 0) else f"{DEMO}-{size}-{seed}"
    batches = (Records(posts, dataset=name).checked() for posts in simulate(size, seed))
    return load_records(workspace, batches, synthetic=True)


def analyse(
    workspace: Workspace, datasets: Sequence[str], detector: str, suspicious: Sequence[str] = ()
) -> dict[str, Any]:
    """Labelled cascades get out-of-fold verdicts. The rest are scored by a model trained on all of those."""
    used, set_aside = set(), 0
    for dataset in datasets:
        set_aside += enriching.enrich(workspace, dataset)["set_aside"]
        if _needs_training(workspace, dataset, detector, suspicious):
            training.train(workspace, dataset, detector, suspicious=suspicious, out_of_fold=True)
    for dataset in datasets:
        scored = scoring.score(workspace, dataset)
        used |= set(scored["models"].values())
        set_aside += scored["set_aside"]
    return {
        "models": [model for model in models.list_models(workspace) if model["name"] in used],
        "set_aside": set_aside,
        "verdicts": ranked_verdicts(workspace, *datasets),
    }


def _needs_training(workspace: Workspace, dataset: str, detector: str, suspicious: Sequence[str]) -> bool:
    labelled = cascades.labelled(dataset)
    if len(workspace.sql.values(labelled.with_only_columns(tables.cascades.c.label).distinct())) < 2:
        return False
    model = models.model_for(workspace, workspace.datasets(dataset)[0])
    if (
        not model
        or model["detector"] != detector
        or (suspicious and set(suspicious) != set(model["suspicious"]))
    ):
        return True
    judged: sa.Exists = scoring.has_fresh_verdict(model["name"], tables.verdicts.c.basis == OUT_OF_FOLD)
    return bool(workspace.sql.rows(labelled.where(~judged).limit(1)))

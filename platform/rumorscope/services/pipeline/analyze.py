"""The main job: from loaded cascades to ranked verdicts."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from rumorscope.corpus import Records
from rumorscope.corpus.simulation import simulate
from rumorscope.defaults import DETECTOR
from rumorscope.services.claims import linking
from rumorscope.services.ingest.loading import LoadReport, load_records
from rumorscope.services.models import registry, training
from rumorscope.services.pipeline import features, scoring
from rumorscope.services.review.verdicts import ranked_verdicts
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import tables

DEMO = "demo"
FEWEST_OF_A_LABEL = 10


def load_demo(workspace: Workspace, size: int = 200, seed: int = 0) -> LoadReport:
    """Each size and seed is a data set of its own, since they reuse each other's ids."""
    name = DEMO if (size, seed) == (200, 0) else f"{DEMO}-{size}-{seed}"
    batches = (Records(posts, dataset=name).checked() for posts in simulate(size, seed))
    return load_records(workspace, batches, synthetic=True)


def analyse(
    workspace: Workspace,
    datasets: Sequence[str],
    detector: str | None = None,
    suspicious: Sequence[str] = (),
    model: str | None = None,
) -> dict[str, Any]:
    """Labelled cascades get out-of-fold verdicts. The rest are scored by a model trained on all of those.

    With `model`, that one scores them all.
    """
    set_aside = 0
    for dataset in datasets:
        set_aside += features.enrich(workspace, dataset)["set_aside"]
        if not model:
            _train_if_needed(workspace, dataset, detector, suspicious)
    set_aside += sum(scoring.score(workspace, dataset, model)["set_aside"] for dataset in datasets)
    linking.link_claims(workspace)
    verdicts = ranked_verdicts(workspace, *datasets, evidence=True)
    used = {row["model"] for row in verdicts}
    known = (*registry.list_models(workspace), *registry.list_starters())
    return {
        "models": [one for one in known if one["name"] in used],
        "set_aside": set_aside,
        "verdicts": verdicts,
    }


def _train_if_needed(
    workspace: Workspace, dataset: str, detector: str | None, suspicious: Sequence[str]
) -> None:
    """A handful of labels would make a worse model than a starter, so it trains only if one is asked for."""
    labels = sa.select(sa.func.count()).where(
        tables.cascades.c.dataset == dataset, tables.cascades.c.label.is_not(None)
    )
    sizes = sorted(workspace.sql.values(labels.group_by(tables.cascades.c.label)), reverse=True)
    current = registry.current_model(workspace, dataset)
    if (
        current
        and detector in (None, current["detector"])
        and set(suspicious or current["suspicious"]) == set(current["suspicious"])
    ):
        training.retrain(workspace, dataset, out_of_fold=True)
    elif len(sizes) > 1 and (detector or suspicious or sizes[1] >= FEWEST_OF_A_LABEL):
        chosen = detector or (current["detector"] if current else DETECTOR)
        training.train(workspace, dataset, chosen, suspicious=suspicious, out_of_fold=True, force=True)

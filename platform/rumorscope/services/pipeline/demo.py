"""Synthetic data to try things on: a morning at a desk, and labelled cascades for the detectors."""

import sqlalchemy as sa

from rumorscope.corpus import Records
from rumorscope.corpus.morning import morning_fact_checks, morning_posts
from rumorscope.corpus.simulation import simulate
from rumorscope.services.claims.fact_checks import store_fact_checks
from rumorscope.services.ingest.loading import LoadReport, load_records
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql.tables import cascades

DEMO, CHAT = "demo", "demo-chat"
SYNTHETIC_CHECK = "synthetic:"
USUAL_SIZE = 200


def load_morning(workspace: Workspace) -> LoadReport:
    """Load the morning's posts, on two platforms, and its fact-checks, which match synthetic posts alone."""
    names = ("demo-morning" if _holds(workspace, labelled=True) else DEMO, CHAT)
    batches = [
        Records(posts, dataset=name).checked() for posts, name in zip(morning_posts(), names, strict=True)
    ]
    report = load_records(workspace, batches, synthetic=True)
    checks = [{"id": SYNTHETIC_CHECK + check.pop("name")} | check for check in morning_fact_checks()]
    store_fact_checks(workspace, checks)
    return report


def load_simulation(workspace: Workspace, size: int = USUAL_SIZE, seed: int = 0) -> LoadReport:
    """Load labelled cascades. Each size and seed is a data set of its own, as they reuse each other's ids."""
    is_usual = (size, seed) == (USUAL_SIZE, 0) and not _holds(workspace, labelled=False)
    name = DEMO if is_usual else f"{DEMO}-{size}-{seed}"
    batches = (Records(posts, dataset=name).checked() for posts in simulate(size, seed))
    return load_records(workspace, batches, synthetic=True)


def _holds(workspace: Workspace, labelled: bool) -> bool:
    """Whether the data set `demo` has such cascades. It goes to the kind that is loaded first."""
    query = sa.select(cascades.c.news_id).filter_by(dataset=DEMO).limit(1)
    return bool(
        workspace.sql.values(
            query.where(cascades.c.label.is_not(None) if labelled else cascades.c.label.is_(None))
        )
    )

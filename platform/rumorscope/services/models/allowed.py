"""The detectors that a workspace may import: ours, installed ones, and those that its users have named."""

from pathlib import Path

import sqlalchemy as sa

from rumorscope.detectors import DETECTORS, Detector, check_detector, detector_names, load_detector
from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import facts


def allowed_detectors(workspace: Workspace) -> list[str]:
    named = sa.select(facts.c.value).where(facts.c.name.startswith(_prefix(workspace))).order_by(facts.c.name)
    return [*detector_names(), *workspace.sql.values(named)]


def allow(workspace: Workspace, detector: str) -> None:
    """Record that a user named this detector, so that later commands, workers and pages may import it."""
    check_detector(detector)
    if detector not in DETECTORS and detector not in detector_names():
        with workspace.sql.transaction() as connection:
            sql.set_fact(connection, _prefix(workspace) + detector, detector)


def check_allowed(workspace: Workspace, detector: str) -> None:
    if detector not in DETECTORS and detector not in allowed_detectors(workspace):
        raise InputError(
            f"The detector {detector!r} is not installed, and nobody has named it in this workspace. "
            "Install its package or, if you trust that code, run `rumorscope models --allow MODULE:CLASS`."
        )


def load_model(workspace: Workspace, model: Row, folder: Path) -> Detector:
    """Load one of a model's folders, as the detector that the model is listed under."""
    check_allowed(workspace, model["detector"])
    return load_detector(folder, model["detector"])


def _prefix(workspace: Workspace) -> str:
    """Return the prefix of the facts that allow detectors.

    It holds the workspace's id, which no backup carries over, so a restored file allows nothing.
    """
    return f"detector {workspace.id} "

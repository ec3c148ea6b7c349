"""The workspace's trained models, and which of them scores which data set."""

from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.tables import models, now


def list_models(workspace: Workspace) -> list[Row]:
    rows = workspace.sql.rows(models.select().order_by("created_at"))
    current = {row["dataset"]: row["name"] for row in reversed(_promoted(workspace))}
    return [
        {name: value for name, value in row.items() if name not in ("job", "folder", "promoted_at")}
        | {"current": current.get(row["dataset"]) == row["name"]}
        for row in rows
    ]


def find_model(workspace: Workspace, name: str) -> Row:
    if found := workspace.sql.rows(models.select().filter_by(name=name)):
        return found[0]
    raise InputError(f"There is no model {name!r}. `rumorscope models` lists them.")


def model_for(workspace: Workspace, dataset: Row) -> Row | None:
    """The data set's own current model, else the newest of its platform, else the newest of all.

    A model that learnt from synthetic posts is never chosen for real ones.
    """

    def closeness(model: Row) -> tuple[bool, bool]:
        return model["dataset"] == dataset["name"], model["platform"] == dataset["platform"]

    suitable = [model for model in _promoted(workspace) if model["synthetic"] == dataset["synthetic"]]
    return max(suitable, key=closeness, default=None)


def promote(workspace: Workspace, name: str) -> dict[str, Any]:
    model = find_model(workspace, name)
    workspace.sql.execute(models.update().filter_by(name=name).values(promoted_at=now()))
    return {"dataset": model["dataset"], "current": name}


def roll_back(workspace: Workspace, dataset: str) -> dict[str, Any]:
    """Makes the model that was current before this one current again."""
    names = [model["name"] for model in _promoted(workspace) if model["dataset"] == dataset]
    if len(names) < 2:
        raise InputError(f"The data set {dataset} has no earlier model to go back to")
    workspace.sql.execute(models.update().filter_by(name=names[0]).values(promoted_at=None))
    return {"dataset": dataset, "current": names[1]}


def _promoted(workspace: Workspace) -> list[Row]:
    """The newest first."""
    return workspace.sql.rows(
        models.select().where(models.c.promoted_at.is_not(None)).order_by(sa.desc("promoted_at"))
    )

"""The workspace's trained models, and which of them scores which data set."""

import re
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.models.files import model_folder
from rumorscope.services.models.starters import starters
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import cascades, models, now

SAMPLED_POSTS = 100


def list_models(workspace: Workspace) -> list[Row]:
    rows = workspace.sql.rows(models.select().order_by("created_at"))
    current = {row["dataset"]: row["name"] for row in reversed(_promoted(workspace))}
    return [
        {name: value for name, value in row.items() if name not in ("job", "folder", "promoted_at")}
        | {"current": current.get(row["dataset"]) == row["name"]}
        for row in rows
    ]


def list_starters() -> list[Row]:
    return [{name: value for name, value in card.items() if name != "folder"} for card in starters()]


def find_model(workspace: Workspace, name: str) -> Row:
    """Its `folder` is a whole path. A starter also answers for its earlier versions."""
    for model in workspace.sql.rows(models.select().filter_by(name=name)):
        return model | {"folder": model_folder(workspace, model["folder"])}
    for card in starters():
        if name.startswith(f"starter-{card['language']}"):
            return card
    raise InputError(f"There is no model {name!r}. `rumorscope models` lists them.")


def current_model(workspace: Workspace, dataset: str) -> Row | None:
    name = next((model["name"] for model in _promoted(workspace) if model["dataset"] == dataset), None)
    return find_model(workspace, name) if name else None


def models_for(workspace: Workspace, dataset: Row) -> list[str]:
    """The data set's own model, else the newest of its platform, else the newest of all, else the starters.

    Another data set's model must have learnt from posts in the same language, and real ones for real posts.
    """
    if own := current_model(workspace, dataset["name"]):
        return [own["name"]]
    others = [model for model in _promoted(workspace) if model["synthetic"] == dataset["synthetic"]]
    languages = languages_in(workspace, dataset["name"]) if others else []
    suitable = [model for model in others if not languages or model["language"] in languages]
    best = max(suitable, key=lambda model: model["platform"] == dataset["platform"], default=None)
    return [model["name"] for model in ([best] if best else starters())]


def languages_in(workspace: Workspace, dataset: str) -> list[str]:
    """What a sample of the posts, read as one text, may be written in: the likeliest first."""
    from rumorscope.features.languages import languages_of

    excerpts = sa.select(cascades.c.excerpt).where(
        cascades.c.dataset == dataset, cascades.c.excerpt.is_not(None)
    )
    text = " ".join(workspace.sql.values(excerpts.order_by(cascades.c.revision).limit(SAMPLED_POSTS)))
    return languages_of(re.sub(r"https?://[!-~]+|@\w+", "", text))


def promote(workspace: Workspace, name: str) -> dict[str, Any]:
    if "job" not in (model := find_model(workspace, name)):
        raise InputError(f"{name} belongs to no data set. `rumorscope score --model {name}` uses it.")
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

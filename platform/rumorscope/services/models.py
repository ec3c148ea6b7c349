"""The workspace's trained models, and which of them scores which data set."""

import re
import unicodedata
from collections import Counter
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.tables import cascades, models, now

SAMPLED_POSTS = 200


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

    Another data set's model must have learnt from posts in the same script, and real ones for real posts.
    """
    candidates = [model for model in _promoted(workspace) if model["synthetic"] == dataset["synthetic"]]
    if own := [model for model in candidates if model["dataset"] == dataset["name"]]:
        return own[0]
    script = main_script(workspace, dataset["name"])
    suitable = [model for model in candidates if script in (None, model["script"])]
    return max(suitable, key=lambda model: model["platform"] == dataset["platform"], default=None)


def main_script(workspace: Workspace, dataset: str) -> str | None:
    """Unicode's name for the script of most letters in a sample of the posts: None if they have no letter."""
    excerpts = sa.select(cascades.c.excerpt).where(
        cascades.c.dataset == dataset, cascades.c.excerpt.is_not(None)
    )
    text = " ".join(workspace.sql.values(excerpts.order_by(cascades.c.revision).limit(SAMPLED_POSTS)))
    letters = filter(str.isalpha, re.sub(r"https?://[!-~]+|@\w+", "", text))
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    return scripts.most_common(1)[0][0] if scripts else None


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

"""The workspace's trained models, and which of them scores which data set."""

import re
from collections.abc import Mapping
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
    """Return the named model or starter, with `folder` as a full path.

    A starter also answers to the names of its earlier versions.
    """
    for model in workspace.sql.rows(models.select().filter_by(name=name)):
        return model | {"folder": model_folder(workspace, model["folder"])}
    for card in starters():
        if name.startswith(f"starter-{card['language']}"):
            return card
    raise InputError(f"There is no model {name!r}. `rumorscope models` lists them.")


def current_name(workspace: Workspace, dataset: str) -> str | None:
    """Return the name of the data set's own model that was promoted last."""
    return next((model["name"] for model in _promoted(workspace) if model["dataset"] == dataset), None)


def current_model(workspace: Workspace, dataset: str) -> Row | None:
    return find_model(workspace, name) if (name := current_name(workspace, dataset)) else None


def standing(model: Mapping[str, Any]) -> list[str]:
    """Describe, in sentences, how a trained model did in the tests that decide whether it takes over."""
    skill, contest, sentences = model["training"].get("skill"), model["training"]["contest"], []
    if skill and "roc_auc" not in skill:
        sentences.append(
            "Its labels are too few to test it: that takes ten suspicious cascades and ten others."
        )
    elif skill:
        sentences.append(
            "On {cascades:,} held-out cascades its ROC AUC is {roc_auc:.1%}, against {default_roc_auc:.1%} "
            "for the ranking without it, and its macro-F1 is {macro_f1:.1%}.".format(**skill)
        )
        if not skill["passed"]:
            sentences.append("That is not clearly better than both chance and that ranking.")
    if contest:
        verb = "worse than" if contest["new"] < contest["current"] else "no worse than"
        scores = "{against}: a macro-F1 of {new:.1%} against {current:.1%}, on {cascades:,} held out.".format(
            **contest
        )
        sentences.append(f"It is {verb} {scores}")
    return sentences


def languages_in(workspace: Workspace, dataset: str) -> list[str]:
    """Return the plausible languages of a sample of the posts, read as one text, the likeliest first."""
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
    """Make the data set's previous model current again."""
    names = [model["name"] for model in _promoted(workspace) if model["dataset"] == dataset]
    if len(names) < 2:
        raise InputError(f"The data set {dataset} has no earlier model to go back to")
    workspace.sql.execute(models.update().filter_by(name=names[0]).values(promoted_at=None))
    return {"dataset": dataset, "current": names[1]}


def _promoted(workspace: Workspace) -> list[Row]:
    """Return the promoted models, the newest first."""
    return workspace.sql.rows(
        models.select().where(models.c.promoted_at.is_not(None)).order_by(sa.desc("promoted_at"))
    )

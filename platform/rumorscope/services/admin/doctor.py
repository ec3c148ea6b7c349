"""Checks each part of a workspace, and says how to mend what is wrong."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rumorscope.errors import RumorscopeError, StoreDown
from rumorscope.services.workspace import JOURNAL, Workspace
from rumorscope.settings import Settings
from rumorscope.store.sql import tables

LOW_DISK_BYTES = 2**30


@dataclass(frozen=True)
class Check:
    part: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class Concern(RumorscopeError):
    """A finding that is reported as a warning, since the stores are sound."""


def examine(settings: Settings) -> list[Check]:
    """Check each part of the workspace. Nothing is changed in a workspace that is in use."""
    try:
        workspace = Workspace(settings)
    except RumorscopeError as error:
        return [_failure("workspace", error, settings)]
    with workspace:
        return [Check("database", "ok", workspace.sql.name), *_checks(workspace)]


def _checks(workspace: Workspace) -> Iterator[Check]:
    parts: dict[str, Callable[[Workspace], str]] = {
        "home": _home,
        "graph": _graph,
        "record": _record,
        "workers": _workers,
        "models": _models,
        "affect model": _affect_model,
        "text encoder": _text_encoder,
        "jobs": _jobs,
    }
    for part, check in parts.items():
        try:
            yield Check(part, "ok", check(workspace))
        except RumorscopeError as error:
            yield _failure(part, error, workspace.settings)


def _failure(part: str, error: RumorscopeError, settings: Settings) -> Check:
    remedy = ""
    if isinstance(error, StoreDown):
        has_stack = (settings.home / "stack.env").exists()
        remedy = ". Run `rumorscope stack up`." if has_stack else ". Start that server, or correct its URL."
    return Check(part, "warning" if isinstance(error, Concern) else "failed", f"{error}{remedy}")


def _home(workspace: Workspace) -> str:
    free = shutil.disk_usage(workspace.home).free
    if free < LOW_DISK_BYTES:
        raise Concern(
            f"Only {free / 2**20:,.0f} MB are free in {workspace.home}. Make room before the next load."
        )
    return f"{workspace.home}, with {free / 2**30:,.0f} GB free"


def _graph(workspace: Workspace) -> str:
    workspace.graph.check_replaceable(workspace.id)
    if not workspace.is_graph_behind() and workspace.has_its_graph():
        with workspace.graph.reading() as session:
            session.stamps()
    return workspace.graph.name


def _record(workspace: Workspace) -> str:
    from rumorscope.services.admin.backups import check_record

    if workspace.fact(JOURNAL):
        raise Concern("An upgrade from 0.1.0 is unfinished. Run `rumorscope migrate`.")
    with workspace.sql.snapshot() as connection:
        return f"{check_record(workspace, connection):,} posts"


def _workers(workspace: Workspace) -> str:
    if not (broker := workspace.broker):
        return "none needed: jobs run in the command's own process"
    if idle := [queue for queue in ("cpu", "gpu") if not broker.is_served(queue)]:
        raise Concern(
            f"None is listening on {' or '.join(idle)} at {broker.name}. Start `rumorscope worker`."
        )
    return f"listening on cpu and gpu at {broker.name}"


def _models(workspace: Workspace) -> str:
    from rumorscope.detectors.contract import read_description
    from rumorscope.services.models.files import model_folder

    models = workspace.sql.rows(tables.models.select())
    for model in models:
        read_description(model_folder(workspace, model["folder"]))
    return f"{len(models):,} trained"


def _affect_model(workspace: Workspace) -> str:
    from rumorscope.affect import load_model

    return load_model(workspace.settings.affect_model).version


def _text_encoder(workspace: Workspace) -> str:
    from rumorscope.features.text import downloaded

    if not downloaded(name := workspace.settings.text_encoder):
        raise Concern(f"{name} is not on this machine. The first ranking fetches it, and needs a network.")
    return name


def _jobs(workspace: Workspace) -> str:
    from rumorscope.services.jobs import list_jobs

    if aside := list_jobs(workspace, limit=1)["set_aside"]:
        raise Concern(
            f"{len(aside):,} cascades are set aside. `rumorscope jobs` says why, and --retry frees them."
        )
    return "no cascade is set aside"

"""One scheduled run: load the inbox, re-score what changed, raise alerts."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from filelock import Timeout

from rumorscope.errors import InputError, RumorscopeError
from rumorscope.services import recover
from rumorscope.services.claims import linking
from rumorscope.services.ingest.loading import load
from rumorscope.services.models import registry, training
from rumorscope.services.pipeline import alerts, features, scoring
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql.tables import now

LOADED, FAILED = "loaded", "failed"
NETWORK_PAUSE, LINKED_AT = timedelta(hours=1), "accounts linked at"
UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".crdownload", ".download", ".filepart")


@dataclass
class Run:
    loaded: list[str] = field(default_factory=list)
    trained: list[str] = field(default_factory=list)
    scored: int = 0
    alerts: int = 0
    problems: list[str] = field(default_factory=list)
    skipped: bool = False  # another run was under way


def run_once(workspace: Workspace) -> Run:
    """A part that fails is reported, and the parts after it still run."""
    run = Run()
    with suppress(Timeout), workspace.lock("schedule").acquire(blocking=False):
        for part in (_load_inbox, _retrain, _score, _alert, _link_claims, _link_accounts, _mirror):
            try:
                part(workspace, run)
            except (RumorscopeError, OSError) as error:
                run.problems.append(str(error))
        return run
    return Run(skipped=True)


def inbox_of(workspace: Workspace) -> Path:
    inbox = workspace.home / "inbox"
    inbox.mkdir(exist_ok=True)
    return inbox


def _load_inbox(workspace: Workspace, run: Run) -> None:
    """A file goes to its format's data set. What lies in a folder goes to the data set of that name."""
    recover(workspace)
    inbox = inbox_of(workspace)
    folders = [path for path in _visible(inbox) if path.is_dir() and path.name not in (LOADED, FAILED)]
    dropped: list[tuple[Path, str | None]] = [(path, None) for path in _visible(inbox) if path.is_file()]
    dropped += [(path, folder.name) for folder in folders for path in _visible(folder)]
    for path, dataset in dropped:
        changed = _last_change(path)
        if time.time() - changed < workspace.settings.inbox_quiet_seconds:
            continue
        try:
            load(workspace, [path], dataset=dataset)
        except InputError as error:
            if _last_change(path) == changed:
                moved = _put_away(path, inbox / FAILED)
                moved.with_name(f"{moved.name}.error.txt").write_text(f"{error}\n", encoding="utf-8")
                run.problems.append(str(error))
        else:
            # A file that grew meanwhile stays, and is loaded again.
            if _last_change(path) == changed:
                _put_away(path, inbox / LOADED)
            run.loaded.append(str(path.relative_to(inbox)))


def _retrain(workspace: Workspace, run: Run) -> None:
    """A new model also renews the record of accounts that its scores lean on."""
    if not (hours := workspace.settings.retrain_hours):
        return
    newest = {model["dataset"]: model["created_at"] for model in registry.list_models(workspace)}
    for dataset in (row["name"] for row in workspace.datasets() if row["name"] in newest):
        if now() - newest[dataset] > timedelta(hours=hours) and (
            model := training.retrain(workspace, dataset)
        ):
            run.trained.append(model["name"])


def _score(workspace: Workspace, run: Run) -> None:
    run.scored = scoring.score(workspace)["scored"]


def _alert(workspace: Workspace, run: Run) -> None:
    run.alerts = alerts.raise_alerts(workspace)
    alerts.deliver_alerts(workspace)


def _link_claims(workspace: Workspace, run: Run) -> None:
    linking.link_claims(workspace)


def _link_accounts(workspace: Workspace, run: Run) -> None:
    """Only now and then: unlike a re-score, it reads every engagement however little has changed."""
    last = workspace.fact(LINKED_AT)
    if workspace.datasets() and (not last or now() - datetime.fromisoformat(last) > NETWORK_PAUSE):
        features.enrich(workspace)
        workspace.set_fact(LINKED_AT, now().isoformat())


def _mirror(workspace: Workspace, run: Run) -> None:
    mirror(workspace)


def _visible(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [
        path
        for path in paths
        if not path.name.startswith((".", "~$")) and path.suffix.lower() not in UNFINISHED_SUFFIXES
    ]


def _last_change(path: Path) -> float:
    """By ctime, since a copy that is still under way may already carry its source's old mtime."""
    return max(one.lstat().st_ctime for one in (path, *path.rglob("*")))


def _put_away(path: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return path.rename(folder / f"{now():%Y%m%d-%H%M%S-%f}-{path.name}")

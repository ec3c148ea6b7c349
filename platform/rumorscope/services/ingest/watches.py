"""Watches: adding, pausing and removing them, and how each is doing. Nothing here reaches the network."""

import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import InputError, NotAllowed, NotFound
from rumorscope.phrases import span_text
from rumorscope.services.workspace import Workspace
from rumorscope.sources.options import FACT_CHECKS, Options, without_secrets
from rumorscope.store.sql import Row, changes
from rumorscope.store.sql.tables import KEEP_DAYS, now, watch_secrets, watches

NAME = re.compile(r"\w[\w.-]{0,63}")
MOST_WATCHES, MOST_DAYS = 100, 36_500
NOTABLE_LAG, MOMENT = 30, "%Y-%m-%d %H:%M"
RATE_SPAN = timedelta(minutes=1)
LOCK = "watches"  # held by the process that runs them
UNRANKED_SINCE = "unranked since"  # a fact: all that was stored before this time has been ranked


@dataclass
class Watch:
    """A watch as users see it, without its token."""

    name: str
    source: str
    dataset: str | None
    state: str  # "running", "failing", "paused", or "stopped" while no process runs the watches
    words: list[str]
    tags: list[str]
    domains: list[str]
    accounts: list[str]
    languages: list[str]
    server: str | None
    feed: str | None
    every: float | None
    keep_days: float
    stored: int
    rate: float  # stored in a second, over the last minute
    lag: float | None  # seconds by which what is stored trails the present
    ranking_lag: float  # seconds for which the oldest change has waited to be ranked
    error: str | None
    error_at: datetime | None
    gaps: list[dict[str, Any]]

    @property
    def subject(self) -> str:
        """What it looks for, in a line."""
        terms = [*self.words, *(f"#{tag}" for tag in self.tags), *self.domains]
        terms += [account if account.startswith("did:") else f"@{account}" for account in self.accounts]
        languages = self.languages and f"in {' or '.join(self.languages)}"
        where = self.server and f"on {self.server.partition('://')[2]}"
        return self.feed or " ".join(part for part in (", ".join(terms), languages, where) if part)

    @property
    def names_a_server(self) -> bool:
        return bool(self.server or self.feed)

    @property
    def rate_text(self) -> str:
        return f"{self.rate:,.0f} a second" if self.rate >= 2 else f"{60 * self.rate:.0f} a minute"

    @property
    def lag_text(self) -> str | None:
        """How far triage trails the source."""
        return None if self.lag is None else span_text(self.lag + self.ranking_lag)

    def troubles(self) -> list[str]:
        """Describe its last error, a ranking that has fallen behind, and its gaps, each in a sentence."""
        lines = [f"Last error, at {self.error_at:{MOMENT}} UTC: {self.error}"] if self.error_at else []
        if self.ranking_lag > NOTABLE_LAG:
            lines.append(
                f"The ranking is {span_text(self.ranking_lag)} behind. The most promising cascades go first."
            )
        for gap in self.gaps:
            since, until = (
                gap[end] and f"{datetime.fromisoformat(gap[end]):{MOMENT}}" for end in ("since", "until")
            )
            when = f"from {since} to {until}" if since else f"last seen at {until}"
            lines.append(f"A gap {when} UTC: {gap['reason']}")
        return lines


def add_watch(
    workspace: Workspace,
    name: str,
    source: str,
    options: Options,
    dataset: str | None = None,
    keep_days: float | None = None,
    as_admin: bool = True,
) -> Watch:
    options, keep_days = options.checked(source), KEEP_DAYS if keep_days is None else keep_days
    if not as_admin and (options.server or options.feed):
        raise NotAllowed("Only an admin may name a server or a feed.")
    if not NAME.fullmatch(name):
        raise InputError("A watch's name has up to 64 letters, digits, '_', '.' and '-', and no space.")
    if not 0 < keep_days <= MOST_DAYS:
        raise InputError(f"--keep: expected a time above nothing, of at most {MOST_DAYS:,} days")
    dataset = None if source == FACT_CHECKS else dataset_for(workspace, source, dataset)["name"]
    shown = asdict(options) | {"token": None, "feed": options.feed and without_secrets(options.feed)}
    secrets = {key: value for key, value in asdict(options).items() if value != shown[key]}
    with workspace.sql.exclusive() as connection:
        others = dict(connection.execute(sa.select(watches.c.name, watches.c.source)).all())
        if name in others:
            raise InputError(f"There is a watch {name} already. Remove it, or choose another name.")
        if len(others) >= MOST_WATCHES:
            raise InputError(f"A workspace has at most {MOST_WATCHES} watches. One watch takes many words.")
        sharing = sa.select(watches.c.source).where(watches.c.dataset == dataset, watches.c.source != source)
        if dataset and (other := connection.scalar(sharing)):
            raise InputError(f"The data set {dataset} is for {other}. Choose another --dataset.")
        row = {"name": name, "source": source, "dataset": dataset, "keep_days": keep_days}
        adding = watches.insert().values(**row, options=shown | {"secrets": list(secrets)})
        watch_id = connection.execute(adding.returning(watches.c.id)).scalar_one()
        connection.execute(watch_secrets.insert().values(watch=watch_id, secrets=secrets))
    return find_watch(workspace, name)


def dataset_for(workspace: Workspace, platform: str, name: str | None) -> Row:
    """Return the data set that takes a platform's collected posts. It need not exist yet."""
    dataset = {"name": name or platform, "platform": platform, "synthetic": False}
    if not NAME.fullmatch(name or platform):
        raise InputError(f"--dataset {name!r}: use up to 64 letters, digits, '_', '.' and '-'")
    if any(row["name"] == dataset["name"] and row != dataset for row in workspace.datasets()):
        raise InputError(
            f"The data set {dataset['name']} holds other posts than {platform}'s. Choose another --dataset."
        )
    return dataset


def set_paused(workspace: Workspace, name: str, paused: bool, as_admin: bool = True) -> Watch:
    """Pause or resume a watch. One that is resumed goes on from its cursor."""
    _check_may_change(workspace, name, as_admin)
    workspace.sql.execute(watches.update().filter_by(name=name).values(paused=paused))
    return find_watch(workspace, name)


def remove_watch(workspace: Workspace, name: str, as_admin: bool = True) -> None:
    """Remove a watch with its token. Its posts stay until they expire."""
    _check_may_change(workspace, name, as_admin)
    workspace.sql.execute(watches.delete().filter_by(name=name))


def _check_may_change(workspace: Workspace, name: str, as_admin: bool) -> None:
    if find_watch(workspace, name).names_a_server and not as_admin:
        raise NotAllowed("Only an admin may change a watch that names a server or a feed.")


def find_watch(workspace: Workspace, name: str) -> Watch:
    listed = {watch.name: watch for watch in list_watches(workspace)}
    if name not in listed:
        raise NotFound(f"There is no watch {name!r}. The workspace has: {', '.join(listed) or 'none'}")
    return listed[name]


def list_watches(workspace: Workspace) -> list[Watch]:
    if not (rows := workspace.sql.rows(watches.select().order_by(watches.c.name))):
        return []
    running, behind = are_running(workspace), _ranking_lag(workspace)
    return [_watch(row, running, behind) for row in rows]


def active_ids(workspace: Workspace) -> set[int]:
    return set(workspace.sql.values(sa.select(watches.c.id).filter_by(paused=False)))


def are_running(workspace: Workspace) -> bool:
    with suppress(Timeout), workspace.lock(LOCK, shared=True).acquire(timeout=0.01):
        return False
    return True


def options_of(workspace: Workspace, watch: Row) -> Options:
    """Return a watch's options with its secrets, which a workspace that was restored lacks."""
    options = dict(watch["options"])
    kept = workspace.sql.values(sa.select(watch_secrets.c.secrets).filter_by(watch=watch["id"]))
    if options.pop("secrets") and not kept:
        raise InputError("No backup holds its token. Remove this watch, and add it again with the token.")
    return Options(**options | (kept[0] if kept else {}))


def _ranking_lag(workspace: Workspace) -> float:
    since = workspace.fact(UNRANKED_SINCE)
    return (
        _age(datetime.fromisoformat(since)) if since and changes.is_pending(workspace.sql, "signals") else 0.0
    )


def _watch(row: Row, running: bool, ranking_lag: float) -> Watch:
    is_failing = row["error_at"] and not (row["heard_at"] and row["heard_at"] > row["error_at"])
    state = (
        "paused" if row["paused"] else "stopped" if not running else "failing" if is_failing else "running"
    )
    is_recent = state == "running" and row["heard_at"] and now() - row["heard_at"] < RATE_SPAN
    return Watch(
        **{name: row[name] for name in ("name", "source", "dataset", "keep_days", "stored")},
        **{name: value for name, value in row["options"].items() if name not in ("token", "secrets")},
        state=state,
        rate=row["rate"] if is_recent else 0.0,
        lag=row["reached_at"] and _age(row["reached_at"]),
        ranking_lag=ranking_lag if row["dataset"] else 0.0,
        **{name: row[name] for name in ("error", "error_at", "gaps")},
    )


def _age(time: datetime) -> float:
    return round(max((now() - time).total_seconds(), 0), 1)

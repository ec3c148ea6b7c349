"""The real CLI, with the faults that FAULT_* variables ask for. Pool processes import this file too."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import wraps
from itertools import count
from pathlib import Path

from rumorscope.cli import main


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at_step(fatal):
    """Steps are the moments around each SQL transaction and graph write."""
    from rumorscope.store.graph.ladybug import LadybugSession
    from rumorscope.store.graph.neo4j import Neo4jSession
    from rumorscope.store.sql import Database

    steps = count(1)

    def step():
        if next(steps) == fatal:
            die()

    def counted(function):
        @wraps(function)
        def wrapper(*arguments):
            step()
            return function(*arguments)

        return wrapper

    transaction = Database.transaction

    @contextmanager
    def counted_transaction(self):
        with transaction(self) as connection:
            yield connection
            step()

    Database.transaction = counted_transaction
    for owner, name in ((LadybugSession, "write"), (Neo4jSession, "write")):
        setattr(owner, name, counted(getattr(owner, name)))


def break_on_cascade(news_id, how):
    from rumorscope.services.pipeline import features

    staged = features.staged

    def poisoned(workspace, corpus, recipe):
        if news_id in corpus.news["id"]:
            how()
        return staged(workspace, corpus, recipe)

    features.staged = poisoned


def stall_mid_write(flag):
    """Once, halfway through a task's transaction, until the flag's file is deleted."""
    from rumorscope.store.sql import graph_changes

    note = graph_changes.note

    def stalling(connection, kind, *more):
        if kind == "enrichment" and not flag.with_suffix(".done").exists():
            flag.with_suffix(".done").touch()
            flag.touch()
            while flag.exists():
                time.sleep(0.05)
        note(connection, kind, *more)

    graph_changes.note = stalling


def die_inside_commit():
    """As soon as Ladybug's log has content. A shell watches, since the commit holds the GIL."""
    from rumorscope.store.graph.ladybug import LadybugSession

    commit = LadybugSession.commit
    log = '"$RUMORSCOPE_HOME"/graph/*.wal*'
    watch = f"echo; while kill -0 $0; do test -s {log} && kill -9 $0 && exit; done"

    def watched(self):
        if self.in_transaction:
            subprocess.Popen(["sh", "-c", watch, str(os.getpid())], stdout=subprocess.PIPE).stdout.readline()
        commit(self)

    LadybugSession.commit = watched


if os.environ.get("FAULT_TEAR"):
    die_inside_commit()
if step := os.environ.get("FAULT_DIE_AT"):
    die_at_step(int(step))
if poison := os.environ.get("FAULT_RAISE_ON"):
    break_on_cascade(poison, lambda: 1 / 0)
if poison := os.environ.get("FAULT_DIE_ON"):
    break_on_cascade(poison, die)
if flag := os.environ.get("FAULT_STALL"):
    stall_mid_write(Path(flag))

if __name__ == "__main__":
    main()

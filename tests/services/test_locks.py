import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from filelock import Timeout

from rumorscope.settings import current_settings
from rumorscope.store.sql import Database
from rumorscope.store.sql.locks import Locks

HOLDER = """
import pathlib, sys
from rumorscope.store.sql import Database, locks
with locks.Locks(Database(sys.argv[1]), pathlib.Path(sys.argv[2])).named("load"):
    print(flush=True)
    input()
"""


@pytest.fixture
def locks(stores, home):
    with closing(Locks(Database(current_settings().sql_url()), home)) as locks:
        yield locks


def test_a_lock_keeps_others_out_until_its_holder_dies(locks, stores, tmp_path):
    folder = tmp_path if stores == "servers" else locks.folder
    command = [sys.executable, "-c", HOLDER, current_settings().sql_url(), folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        for patience in ({"blocking": False}, {"timeout": 0.05}, {"timeout": 0}):
            with pytest.raises(Timeout):
                locks.named("load").acquire(**patience)
        with locks.named("another").acquire(blocking=False):
            holder.kill()
        with locks.named("load").acquire(timeout=30):
            assert holder.wait() == -9


def test_many_threads_take_turns(locks, tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def count(_):
        with locks.named("counter"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(count, range(96)))
    assert counter.read_text() == "96"


def test_shared_holders_keep_out_only_an_exclusive_one(servers, embedded):
    reader = partial(embedded.lock, "graph", shared=True)
    with reader(), reader().acquire(blocking=False), pytest.raises(Timeout):
        embedded.lock("graph").acquire(timeout=0.05)
    with embedded.lock("graph").acquire(blocking=False), pytest.raises(Timeout):
        reader().acquire(timeout=0.05)

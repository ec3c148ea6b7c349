import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rumorscope.errors import Unavailable
from rumorscope_workers.stack import programs


def test_concurrent_callers_fetch_once_and_see_only_the_whole(tmp_path):
    fetches = []

    def fetch(draft):
        fetches.append(draft)
        time.sleep(0.2)
        (draft / "program").write_text("whole")

    def use(_):
        return (programs.cached(tmp_path / "tool", fetch) / "program").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == ["whole"] * 4
    assert len(fetches) == 1


def test_a_killed_fetch_is_swept_away(tmp_path):
    script = """
import os, pathlib, sys
from rumorscope_workers.stack.programs import cached
cached(pathlib.Path(sys.argv[1]), lambda draft: ((draft / "half").touch(), os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "tool"]).returncode == -9
    programs.cached(tmp_path / "tool", lambda draft: (draft / "whole").touch())
    assert list(tmp_path.glob("*/*")) == [tmp_path / "tool/whole"]


def fake_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def fake_java(folder, version):
    fake_program(
        folder, "java", f"echo ' java.home = /my jdk'; echo ' java.specification.version = {version}'"
    )


@pytest.mark.parametrize(
    ("version", "home"), [("17", "/my jdk"), ("21", "/my jdk"), ("11", None), (None, None)]
)
def test_java_on_path_is_used_when_neo4j_supports_it(tmp_path, monkeypatch, version, home):
    if version:
        fake_java(tmp_path, version)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "conda", lambda *specs: tmp_path / "fetched")
    assert str(programs.java_home()) == (home or str(tmp_path / "fetched/lib/jvm"))


def test_a_failed_fetch_gives_its_cause_and_leaves_nothing(tmp_path, monkeypatch):
    fake_java(tmp_path, "21")
    fake_program(tmp_path, "mvn", "echo '[ERROR] Network is unreachable'; exit 1")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(Unavailable, match=r"(?s)Could not fetch neo4j.*Network is unreachable"):
        programs.neo4j()
    assert not any(path.is_dir() for path in (tmp_path / "rumorscope").iterdir())

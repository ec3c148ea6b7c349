"""The wheel, built from the sdist and installed with no extras, far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from install.serving import served

ROOT = Path(__file__).parents[2]
SHIPPED = {
    "platform/": "",
    "workers/": "",
    "dashboards/": "",
    "cypher/": "rumorscope/_cypher/",
    "migrations/": "rumorscope/_migrations/",
}


def outside_the_checkout():
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def run(*command, folder=ROOT):
    done = subprocess.run(command, cwd=folder, env=outside_the_checkout(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments):
    run(sys.executable, ROOT / "scripts/uv_like_pip.py", *arguments)


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as name:  # pytest would keep these gigabytes
        yield Path(name)


@pytest.fixture(scope="module")
def built(folder):
    uv("build", "--python", sys.executable, "--out-dir", folder / "dist")  # the wheel comes from the sdist
    (sdist,), (wheel,) = folder.glob("dist/*.tar.gz"), folder.glob("dist/*.whl")
    return sdist, wheel


@pytest.fixture(scope="module")
def program(folder, built):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "environment")
    uv("pip", "install", "--python", folder / "environment", "--constraints", "constraints.txt", built[1])
    return folder / "environment/bin/rumorscope"


def test_the_wheel_holds_the_sources_and_nothing_else(built):
    with tarfile.open(built[0]) as sdist, zipfile.ZipFile(built[1]) as wheel:
        sources = {name.partition("/")[2] for name in sdist.getnames()}
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {
        new + path.relative_to(ROOT / old).as_posix()
        for old, new in SHIPPED.items()
        for path in (ROOT / old).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert sources >= {"LICENSE", "constraints.txt", "docs/tutorial.md", "examples/posts.csv"}


@pytest.mark.long
def test_it_analyzes_and_serves_english_and_chinese_posts(program, tmp_path):
    shutil.copy(ROOT / "examples/posts.csv", tmp_path)
    result = json.loads(run(program, "analyze", "posts.csv", "--json", folder=tmp_path))
    verdicts = {row["id"]: row for row in result["verdicts"]}
    assert (verdicts["105"]["flag"], verdicts["108"]["flag"]) == ("disputed", "chatter")
    assert (verdicts["111"]["verdict"], verdicts["112"]["verdict"]) == ("rumor", "non-rumor")

    with served([program], cwd=tmp_path, env=outside_the_checkout()) as server:
        assets = re.findall(r'(?:src|href)="(/[^"]+)"', server.ask("GET /").text)
        assert any("desk.css" in path for path in assets)
        assert all(server.ask(f"GET {path}").content for path in assets)
        assert "swagger" in server.ask("GET /api/swagger").text
        listed = server.ask("GET /api/v1/verdicts").json()["cascades"]
        assert {row["id"]: row["risk"] for row in listed} == {id: row["risk"] for id, row in verdicts.items()}
        assert server.ask("GET /api/v1/cascades/default/111").json()["text"].startswith("紧急通知")
        assert "Larkford" in server.ask("GET /api/v1/exports/report?format=html&id=101").text
        assert server.ask("POST /api/v1/queries/riskiest", json={}).json()["rows"][0]["id"] == "111"

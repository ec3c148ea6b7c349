"""Where packages come from, and that we declare just those that we import."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEEDED_UNNAMED = {
    "flask-openapi-swagger": "flask-openapi finds it, and serves the API's page",
    "neo4j-rust-ext": "the Neo4j driver finds it, and packs rows faster",
    "tzdata": "zoneinfo reads it where the system has no zones",
}


@pytest.mark.parametrize("winner", ["file", "variable"])
def test_uv_asks_the_index_that_pip_is_configured_with(empty_host, tmp_path, winner):
    address, asked = empty_host
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {address}/file\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    environment["PIP_CONFIG_FILE"] = str(tmp_path / "pip.conf")
    if winner == "variable":
        environment["PIP_INDEX_URL"] = f"{address}/variable"
    command = [sys.executable, ROOT / "scripts/uv_like_pip.py", "pip", "compile", "--no-cache", "-"]
    subprocess.run(command, input=b"six", env=environment, capture_output=True)
    assert set(asked) == {f"/{winner}/six/"}


def normal(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-").replace(".", "-")


def imported_modules():
    for top in ("platform", "workers", "dashboards"):
        for path in (ROOT / top).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    yield node.module.partition(".")[0]


def test_the_declared_packages_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = set(map(normal, project["dependencies"] + project["optional-dependencies"]["servers"]))
    providers = packages_distributions()
    imported = {normal(name) for module in imported_modules() for name in providers.get(module, [])}
    assert imported - {"rumorscope"} | set(NEEDED_UNNAMED) == declared

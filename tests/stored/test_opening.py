"""What each version stored opens whole, and gives the answers that it gave then."""

import json
import lzma
import shutil
import tarfile
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path

import pytest

from install.serving import served
from stored.asking import PASSWORD, ask, risks_by_model, run

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
MATCHED_ANEW = (": fact_checks", "fact-checks: matches")  # by a matcher that may improve
ROLES = {"desk-1": "admin", "desk-2": "reviewer"}


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.fixture
def expected(folder):
    return json.loads(lzma.decompress((folder / "expected.json.xz").read_bytes()))


def match_of(row):
    return row.get("id"), row["url"]


def assert_holds(found, known, where):
    """Keys may have been added since."""
    if where.endswith(MATCHED_ANEW):
        assert set(map(match_of, found)) >= set(map(match_of, known)), where
    elif where.endswith("same_claim: reviews"):  # of the posts that it now matches
        assert all(review in found for review in known), where
    elif isinstance(known, dict):
        for key, value in known.items():
            assert key in found, where
            if key != "stance":  # which the ranking reads anew
                assert_holds(found[key], value, f"{where}: {key}")
    elif isinstance(known, list):
        assert len(found) == len(known), where
        for index, value in enumerate(known):
            assert_holds(found[index], value, f"{where}: {index}")
    elif where.endswith("similarity"):  # which is measured anew
        assert found == pytest.approx(known, abs=0.05), where
    else:
        assert found == (pytest.approx(known, 1e-5, 1e-5) if isinstance(known, float) else known), where


def assert_whole(expected, server):
    for question, answer in expected["answers"].items():
        found = ask(question, server)
        if question == "verdicts":  # now in order of priority
            found, answer = (sorted(rows, key=itemgetter("dataset", "id")) for rows in (found, answer))
        assert_holds(found, answer, question)
    assert {row["name"]: row["role"] for row in ask("members list")} == ROLES

    risks = risks_by_model()
    assert risks == {model: pytest.approx(known, abs=0.01) for model, known in expected["risks"].items()}

    Path("more.csv").write_text("id,parent_id,user_id,time,text\nlater,101,u2,2026-03-04T09:00:00Z,Fake\n")
    run("analyze more.csv --dataset town")
    assert len(ask("show 101")["interactions"]) == len(expected["answers"]["show 101"]["interactions"]) + 1


def test_this_version_has_its_fixtures():
    assert version("rumorscope") in [folder.name for folder in VERSIONS], "Run `make fixtures`"


def test_a_workspace_opens_whole(folder, expected, home):
    with tarfile.open(folder / "workspace.tar.xz") as archive:
        archive.extractall(home)
    with served(token=expected["token"]) as server:
        assert_whole(expected, server)
        del server.headers["Authorization"]
        server.ask("POST /sign-in", data={"name": "desk-2", "password": PASSWORD})
        assert server.ask("GET /api/v1/datasets").json()


def test_a_backup_restores_whole(folder, expected):
    shutil.copy(folder / "backup.zip", ".")
    run("restore backup.zip")
    with served() as server:
        assert_whole(expected, server)

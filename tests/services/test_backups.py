import json
import zipfile

import numpy as np
import pytest

from rumorscope.errors import InputError
from rumorscope.services.admin import access
from rumorscope.services.admin.backups import backup, restore
from rumorscope.services.investigate.queries import find_query, save_query
from rumorscope.services.models.registry import list_models
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.ranking import rerank
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.cases import review_history
from rumorscope.services.review.verdicts import verdict_history
from rumorscope.store.sql import caches, tables
from support import add_review, assert_same, separate_workspace, simulated, state, store, unlabelled


def kept(workspace):
    embeddings = sorted(row["vector"] for row in workspace.sql.rows(tables.embeddings.select()))
    return (
        list_models(workspace),
        review_history(workspace),
        verdict_history(workspace, "default", "new1"),
        embeddings,
    )


@pytest.fixture(scope="module")
def original(tmp_path_factory, encoder):
    with separate_workspace(tmp_path_factory.mktemp("laptop"), alert_threshold=0) as workspace:
        store(workspace, simulated(20))
        store(workspace, unlabelled())
        train(workspace, "default", "tfidf", hurdle="nothing")
        analyse(workspace, ["default"], "tfidf")
        train(workspace, "default", "csteer", {"text_encoder": encoder, "epochs": 1}, hurdle="nothing")
        add_review(workspace, "new1", "fake", "desk-1", "The photo is old")
        assert run_once(workspace).alerts
        backup(workspace, workspace.home / "backup.zip")
        yield workspace


def test_an_embedded_backup_restores_whole_on_any_store_and_back(original, workspace, tmp_path):
    restore(workspace, original.home / "backup.zip")
    assert_same(state(workspace), state(original))
    assert kept(workspace) == kept(original)
    assert len(kept(original)[2]) == 2

    assert score(workspace)["scored"] == 0
    assert score(workspace, model=list_models(workspace)[0]["name"])["scored"] == 25
    add_review(workspace, "new1", "real", "desk-2")
    rerank(workspace)
    backup(workspace, tmp_path / "again.zip")
    with separate_workspace(tmp_path / "back") as back:
        restore(back, tmp_path / "again.zip")
        assert_same(state(back), state(workspace))
        assert kept(back) == kept(workspace)


def test_berts_states_are_left_out_and_embeddings_kept(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "token_states", lambda bert, positions, texts: [b"states"])
    caches.cached_token_states(embedded.sql, "bert", 144, ["A post"], print)
    caches.cached_vectors(embedded.sql, "encoder", lambda texts: np.ones((1, 2)), ["A post"], print)
    backup(embedded, tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert [json.loads(line)["encoder"] for line in archive.open("sql/embeddings.jsonl")] == ["encoder"]


def test_nothing_is_overwritten(original):
    with pytest.raises(InputError, match="holds data already"):
        restore(original, original.home / "backup.zip")
    with pytest.raises(InputError, match="exists already"):
        backup(original, original.home / "backup.zip")
    assert (original.home / "backup.zip").stat().st_mode & 0o077 == 0


def newer(name, content):
    return json.dumps(json.loads(content) | {"schema": "0099"}) if name == "manifest.json" else content


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (newer, "upgrade Rumorscope"),
        (lambda name, content: None if name == "sql/reviews.jsonl" else content, "not a whole"),
        (lambda name, content: None if name == "sql/model_files.jsonl" else content, "not a whole"),
        (lambda name, content: content[:-9] if name == "sql/verdicts.jsonl" else content, "not a whole"),
    ],
)
def test_a_newer_or_damaged_backup_is_refused_and_leaves_nothing(
    original, embedded, tmp_path, change, message
):
    with (
        zipfile.ZipFile(original.home / "backup.zip") as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            if (content := change(name, good.read(name))) is not None:
                bad.writestr(name, content)
    with pytest.raises(InputError, match=message):
        restore(embedded, tmp_path / "bad.zip")
    assert not embedded.datasets()
    assert not list(embedded.cache.iterdir())
    assert restore(embedded, original.home / "backup.zip")["news"] == 25


def test_a_restore_keeps_the_members_and_saved_queries_that_are_there(original, embedded):
    access.set_member(embedded, "desk-9", "admin", "a made-up password")
    save_query(embedded, "mine", "MATCH (n:News) RETURN n.id")
    restore(embedded, original.home / "backup.zip")
    assert access.list_members(embedded) == [{"name": "desk-9", "role": "admin", "has_password": True}]
    assert find_query(embedded, "mine")["saved"]

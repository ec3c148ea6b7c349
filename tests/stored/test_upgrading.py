"""The move from 0.1.0's files into SQL."""

import json
import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa
from xxhash import xxh3_64_intdigest

from rumorscope.affect import load_model
from rumorscope.errors import Unavailable
from rumorscope.services import open_workspace
from rumorscope.services.admin import upgrade
from rumorscope.services.pipeline.features import update_features
from rumorscope.store import sql
from rumorscope.store.sql import tables
from rumorscope.store.sql.caches import CachedAffect
from support import state

REVISIONS = sa.text("SELECT dataset, news_id, revision FROM cascades ORDER BY 1, 2")


@pytest.fixture
def old(home):
    """The home's database, as 0.1.0 left it."""
    with tarfile.open(Path(__file__).with_name("0.1.0") / "workspace.tar.xz") as archive:
        archive.extractall(home)
    database = sql.Database(f"sqlite:///{home / 'rumorscope.sqlite'}")
    yield database
    database.engine.dispose()


def old_files(home):
    return sorted(path for kind in ("journal", "models") for path in (home / kind).rglob("*.*"))


def assert_upgraded(home, revisions):
    with open_workspace() as workspace:
        assert sorted(workspace.sql.rows(REVISIONS), key=str) == sorted(revisions, key=str)
        judged = sa.text(
            "SELECT dataset, news_id, revision FROM verdicts WHERE current AND dataset = 'labelled'"
        )
        assert {str(row) for row in workspace.sql.rows(judged)} == {
            str(row) for row in revisions if row["dataset"] == "labelled"
        }
        assert state(workspace)["engaged"].height
        assert (old_files(home), workspace.fact("journal")) == ([], None)


def test_revisions_verdicts_and_features_stay_current(old, home):
    assert_upgraded(home, old.rows(REVISIONS))
    with open_workspace() as workspace:
        assert update_features(workspace).total == 0


def test_a_workspace_on_servers_is_upgraded(old, home, servers):
    postgres = sql.Database(servers["RUMORSCOPE_DATABASE_URL"])
    postgres.migrate("0005")
    with old.transaction() as source, postgres.transaction() as target:
        (schema := sa.MetaData()).reflect(source)
        (theirs := sa.MetaData()).reflect(target)
        for name in schema.tables.keys() - {"alembic_version"}:
            sql.insert(target, theirs.tables[name], list(sql.stream(source, schema.tables[name].select())))
            sql.continue_ids(target, theirs.tables[name])
    postgres.engine.dispose()
    assert_upgraded(home, old.rows(REVISIONS))


def test_an_upgrade_that_is_killed_again_and_again_ends_whole(old, home, workers):
    revisions, files = old.rows(REVISIONS), old_files(home)
    for step in (2, 7, 8):
        assert workers.start("migrate", die_at=step).wait() == -9
        assert (
            old_files(home) == files
            or "imported" in old.values(sa.text("SELECT value FROM facts WHERE name = 'journal'"))[0]
        )
    assert_upgraded(home, revisions)


def test_the_old_files_stay_if_the_new_record_reads_back_otherwise(old, home, monkeypatch):
    revisions, files, stated = old.rows(REVISIONS), old_files(home), upgrade.stated_posts
    with monkeypatch.context() as broken:
        broken.setattr(upgrade, "stated_posts", lambda *given: (posts[1:] for posts in stated(*given)))
        with pytest.raises(Unavailable, match="did not read back"):
            open_workspace()
    assert old_files(home) == files
    assert_upgraded(home, revisions)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda part: shutil.rmtree(part.parent), "is missing"),
        (lambda part: part.write_bytes(part.read_bytes()[:99]), "cut short"),
    ],
)
def test_a_journal_that_is_not_whole_is_refused_while_0_1_0_can_still_open_it(old, home, damage, message):
    damage(next(home.glob("journal/*/posts-*")))
    with pytest.raises(Unavailable, match=message):
        open_workspace()
    assert old.revision() == "0005"


def test_rejected_rows_cached_affect_and_an_unfinished_erasure_are_taken_over(old, home):
    (home / "rejected").mkdir()
    (home / "rejected/1.jsonl").write_text(
        '{"id": "kept", "dataset": "town"}\n\n{"id": "x", "parent_id": "101", "te'
    )
    model, texts = load_model("builtin"), pl.Series(["In no post"])
    (folder := home / "affect" / model.version).mkdir(parents=True)
    hashes = pl.Series("hash", [xxh3_64_intdigest(b"In no post")], pl.UInt64)
    (cached := model.score(pl.Series(["Wonderful!"]))).with_columns(hashes).write_parquet(
        folder / "1.parquet"
    )
    request = json.dumps({"platform": "town", "dataset": "town", "accounts": [], "news_ids": ["101"]})
    old.execute(tables.facts.insert().values(name="forgetting", value=request))
    with open_workspace() as workspace:
        assert "101" not in state(workspace)["news"]["id"]
        assert workspace.sql.values(sa.select(tables.rejected_rows.c.lines)) == [
            b'{"id": "kept", "dataset": "town"}'
        ]
        assert CachedAffect(model, workspace.sql).score(texts).equals(cached)

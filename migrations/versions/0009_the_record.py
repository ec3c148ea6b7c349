"""The record in SQL, with foreign keys. It lists the old files, which `admin/upgrade.py` moves."""

import json
from pathlib import Path
from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from rumorscope.errors import Unavailable, check_format

revision = "0009"
down_revision = "0008"

CASCADE = ["dataset", "news_id"]
OF_A_DATASET = (
    "cascades",
    "verdicts",
    "reviews",
    "case_events",
    "alerts",
    "watched",
    "coordination_searches",
    "coordinated_pairs",
)


def _key(*names: str) -> list[sa.Column[Any]]:
    return [
        sa.Column(
            name,
            sa.Integer() if name in ("part", "page") else sa.Text(),
            primary_key=True,
            autoincrement=False,
        )
        for name in names
    ]


def _required(name: str, kind: Any = sa.LargeBinary, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _set_fact(name: str, value: str) -> None:
    facts = sa.table("facts", sa.column("name"), sa.column("value"))
    op.execute(facts.delete().filter_by(name=name))
    op.execute(facts.insert().values(name=name, value=value))


def upgrade() -> None:
    _list_old_files()
    _set_fact("salt", token_hex(16))
    _add_constraints()
    for table in ("loads", "contents", "profiles"):
        op.drop_table(table)
    _create_tables()
    op.execute("DELETE FROM graph_changes")
    op.execute("INSERT INTO graph_changes (kind, scope, ids) VALUES ('everything', '', '[\"\"]')")


def _list_old_files() -> None:
    """Refuse, while 0.1.0 can still open the workspace, if this host does not have the files whole."""
    connection, home = op.get_bind(), context.config.attributes.get("home")
    loads = (
        connection.execute(sa.text("SELECT dataset, folder, format FROM loads ORDER BY id")).mappings().all()
    )
    models = connection.scalars(sa.text("SELECT folder FROM models")).all()
    for load in loads:
        check_format("A load in the journal", load["format"], 1)
    if home:
        for name in (load["folder"] for load in loads):
            _check_whole(staged if (staged := home / "staging" / name).is_dir() else home / "journal" / name)
        for name in models:
            _check_whole(home / "models" / name)
    if loads or models:
        _set_fact("journal", json.dumps({"loads": list(map(dict, loads)), "models": models}))


def _check_whole(folder: Path) -> None:
    advice = "Nothing was changed. Run `rumorscope migrate` with the home that has it, or restore a backup."
    if not folder.is_dir():
        raise Unavailable(f"The upgrade from 0.1.0 needs {folder}, which is missing. {advice}")
    for part in folder.glob("*.parquet"):
        with part.open("rb") as file:
            file.seek(max(part.stat().st_size - 4, 0))
            if file.read() != b"PAR1":
                raise Unavailable(f"The upgrade from 0.1.0 needs {part}, which is cut short. {advice}")


def _add_constraints() -> None:
    for table in OF_A_DATASET:
        op.execute(f"DELETE FROM {table} WHERE dataset NOT IN (SELECT name FROM datasets)")
        with op.batch_alter_table(table) as altered:
            altered.create_foreign_key(
                f"{table}_dataset_fkey", "datasets", ["dataset"], ["name"], ondelete="CASCADE"
            )
    for table in ("enrichments", "stage_features"):
        op.execute(
            f"DELETE FROM {table} WHERE (dataset, news_id) NOT IN (SELECT dataset, news_id FROM cascades)"
        )
        with op.batch_alter_table(table) as altered:
            altered.create_foreign_key(
                f"{table}_cascade_fkey", "cascades", CASCADE, CASCADE, ondelete="CASCADE"
            )
    op.execute(
        'UPDATE verdicts SET "current" = false WHERE "current" AND id NOT IN '
        '(SELECT max(id) FROM verdicts WHERE "current" GROUP BY dataset, news_id)'
    )
    is_current = sa.text('"current"')
    op.create_index(
        "one_current_verdict",
        "verdicts",
        CASCADE,
        unique=True,
        sqlite_where=is_current,
        postgresql_where=is_current,
    )
    op.create_index("cascades_by_label", "cascades", ["dataset", "label"])
    op.create_index("ix_cascades_author", "cascades", ["author"])
    op.create_index("ix_embeddings_text_hash", "embeddings", ["text_hash"])


def _create_tables() -> None:
    cascade = [f"cascades.{name}" for name in CASCADE]
    op.create_table(
        "posts",
        *_key(*CASCADE, "part"),
        _required("key", sa.BigInteger, index=True),
        _required("stated"),
        sa.ForeignKeyConstraint(["dataset"], ["datasets.name"], ondelete="CASCADE"),
    )
    op.create_table(
        "contents",
        *_key(*CASCADE, "part"),
        *map(_required, ("news", "interactions")),
        sa.ForeignKeyConstraint(CASCADE, cascade, ondelete="CASCADE"),
    )
    op.create_table("key_index", *_key("page"), _required("entries"))
    op.create_table(
        "profiles",
        *_key("platform", "id", "dataset"),
        _required("version", sa.BigInteger),
        sa.Column("name", sa.Text()),
        *(sa.Column(name, sa.BigInteger()) for name in ("followers", "following", "posts")),
        sa.Column("verified", sa.Boolean()),
        sa.Column("verified_type", sa.Text()),
        sa.Column("created", sa.DateTime()),
        sa.ForeignKeyConstraint(["dataset"], ["datasets.name"], ondelete="CASCADE"),
    )
    op.create_table("rejected_rows", *_key("file", "part"), _required("lines"))
    op.create_table(
        "model_files",
        *_key("folder", "path", "part"),
        _required("created_at", sa.DateTime),
        _required("content"),
    )
    op.create_table(
        "erased",
        *_key("digest"),
        _required("scope", sa.Text, index=True),
        sa.Column("root", sa.Text()),
        _required("request", sa.Text),
        _required("version", sa.BigInteger),
    )

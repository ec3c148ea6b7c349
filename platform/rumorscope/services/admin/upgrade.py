"""Moves a 0.1.0 workspace's files into SQL: its journal, models, rejected rows and cached affect.

The migration lists them in a fact. Each step can be repeated, and they are deleted only once the new
record has been read back.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from rumorscope.affect.contract import COLUMNS
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.tables import USERS, conform
from rumorscope.errors import Unavailable
from rumorscope.services.admin import erasure
from rumorscope.services.admin.rebuild import plan_anew, stated_posts, write_anew
from rumorscope.services.ingest import rejected
from rumorscope.services.ingest.revising import committing
from rumorscope.services.workspace import JOURNAL, Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, caches, changes, contents, model_files, profiles, tables
from rumorscope.store.sql.packing import latest, repacked

CASCADES_AT_ONCE = 200
FORGETTING = "forgetting"  # the fact in which 0.1.0 kept an erasure until it had finished


def import_journal(workspace: Workspace) -> None:
    with workspace.lock("upgrade"):
        if not (listed := workspace.fact(JOURNAL)):
            return
        old = json.loads(listed)
        if not old.get("imported"):
            with workspace.lock("load"), workspace.progress("Upgrading the workspace", None):
                _import(workspace, old)
        if (request := workspace.fact(FORGETTING)) and request != "erased":
            erasure.erase(workspace, erasure.Request(**json.loads(request)), checking=False)
        for folder in (*(_folder(workspace, load) for load in old["loads"]), *_models(workspace, old)):
            shutil.rmtree(folder, ignore_errors=True)
        if not any(workspace.home.glob("journal/*")):  # or another workspace shares the home
            for name in ("affect", "staging"):
                shutil.rmtree(workspace.home / name, ignore_errors=True)
        workspace.sql.execute(tables.facts.delete().where(tables.facts.c.name.in_([JOURNAL, FORGETTING])))


def _import(workspace: Workspace, old: Row) -> None:
    loads, platforms = old["loads"], {row["name"]: row["platform"] for row in workspace.datasets()}
    with workspace.sql.transaction() as connection:
        for number, load in enumerate(loads):
            for users in _parts(workspace, load, "users", USERS):
                profiles.write(
                    connection, platforms[load["dataset"]], load["dataset"], users, number - len(loads)
                )
        for folder in _models(workspace, old):
            model_files.store(connection, folder.name, folder)
        for file in workspace.home.glob("rejected/*.jsonl"):
            with file.open("rb") as lines:
                rejected.store(connection, file.name, lines)
        for part in workspace.home.glob("affect/*/*.parquet"):
            sql.put(connection, tables.embeddings, _cached_affect(part))

    def journal(_: sa.Connection, dataset: Row) -> Iterator[pl.DataFrame]:
        for load in (load for load in loads if load["dataset"] == dataset["name"]):
            yield from _parts(workspace, load, "posts", POSTS)

    version, revisions, _ = plan_anew(workspace, journal)
    with committing(workspace, version) as connection:
        write_anew(connection, revisions, version, [tables.key_index])
        for revision in revisions:
            _repack_enrichments(connection, revision.name, revision.touched)
            changes.note(connection, ["priority"], revision.name, revision.touched)
        for dataset in workspace.datasets():
            sources = (journal, partial(stated_posts, workspace))
            if len({_digest(source(connection, dataset)) for source in sources}) > 1:
                raise Unavailable(f"The upgrade was undone: {dataset['name']} did not read back as it was.")
        sql.set_fact(connection, JOURNAL, json.dumps(old | {"imported": True}))


def _repack_enrichments(connection: sa.Connection, dataset: str, news_ids: set[str]) -> None:
    for id_batch in pl.DataFrame({"id": list(news_ids)}).iter_slices(CASCADES_AT_ONCE):
        rows = sql.select_cascades(connection, tables.enrichments, dataset, id_batch["id"])
        for row, name in product(rows, ("affect", "engagements")):
            row[name] = repacked(row[name], contents.PACKED[name][1])
        sql.put(connection, tables.enrichments, rows)


def _folder(workspace: Workspace, load: Row) -> Path:
    """Locate a 0.1.0 load's files. Those of an interrupted load may still be in `staging`."""
    staged = workspace.home / "staging" / Path(load["folder"]).name
    return staged if staged.is_dir() else workspace.home / "journal" / staged.name


def _models(workspace: Workspace, old: Row) -> list[Path]:
    return [workspace.home / "models" / Path(name).name for name in old["models"]]


def _parts(workspace: Workspace, load: Row, table: str, schema: pl.Schema) -> Iterator[pl.DataFrame]:
    if not (folder := _folder(workspace, load)).is_dir():
        raise Unavailable(
            f"The upgrade from 0.1.0 needs {folder}. Run `rumorscope migrate` on the host that has it."
        )
    for part in sorted(folder.glob(f"{table}-*.parquet")):
        try:
            yield conform(pl.read_parquet(part, glob=False), schema)
        except pl.exceptions.PolarsError, OSError:
            raise Unavailable(
                f"{part} is damaged. Put back a copy, or restore a backup into a new home."
            ) from None


def _cached_affect(part: Path) -> list[Row]:
    scores = pl.read_parquet(part, glob=False).unique("hash")
    return [
        {
            "encoder": caches.AFFECT + part.parent.name,
            "text_hash": f"{digest:016x}",
            "vector": vector.tobytes(),
        }
        for digest, vector in zip(
            scores["hash"], scores.select(COLUMNS).to_numpy().astype("<f4"), strict=True
        )
    ]


def _digest(parts: Iterable[pl.DataFrame]) -> tuple[int, int]:
    """Count the posts and sum the hashes of their latest statements, independently of their order."""
    hashes = [pl.DataFrame({"id": part["id"].hash(), "row": part.hash_rows() // 2**24}) for part in parts]
    rows = latest(pl.concat(hashes))["row"] if hashes else pl.Series(dtype=pl.UInt64)
    return len(rows), int(rows.sum())

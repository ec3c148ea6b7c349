"""The journal: what each accepted load stated, as Parquet. The graph can be made anew from it.

A load is written under `staging/`, listed in SQL, and then moved to `journal/`. Listing it is the commit:
after a crash, a listed folder is moved and any other is deleted. Callers hold the workspace's load lock.
"""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal
from uuid import uuid4

import polars as pl

from rumorscope.errors import Unavailable
from rumorscope.store.files import atomically

JOURNAL_FORMAT = 1

Table = Literal["posts", "users"]


class Journal:
    def __init__(self, home: Path) -> None:
        self.root, self.staging = home / "journal", home / "staging"

    def scratch(self) -> Path:
        """A new folder that `settle` deletes, unless it has been listed as a load by then."""
        folder = self.staging / uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def settle(self, listed: Iterable[str]) -> None:
        self.root.mkdir(exist_ok=True)
        for name in listed:
            if (self.staging / name).is_dir():
                (self.staging / name).rename(self.root / name)
        shutil.rmtree(self.staging, ignore_errors=True)

    def parts(self, folders: Iterable[str], table: Table) -> list[Path]:
        """Oldest first: the last row with an id is that post, or profile, as it stands."""
        paths = [self.root / name for name in folders]
        if missing := [path for path in paths if not path.is_dir()]:
            raise Unavailable(
                f"The database lists a load that is not in {missing[0]}. "
                "RUMORSCOPE_HOME must name the folder that every host of this workspace shares."
            )
        return [part for path in paths for part in parts_in(path, table)]


def parts_in(folder: Path, table: Table) -> list[Path]:
    return sorted(folder.glob(f"{table}-*.parquet"))


def append_part(folder: Path, table: Table, rows: pl.DataFrame) -> None:
    if rows.height:
        number = len(parts_in(folder, table))
        write_part(folder / f"{table}-{number:06}.parquet", rows)


def write_part(path: Path, rows: pl.DataFrame) -> None:
    with atomically(path) as partial:
        rows.write_parquet(partial, compression_level=1)


def read_part(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(path, columns=columns, glob=False)


def latest(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.unique("id", keep="last", maintain_order=True)


class Spill:
    """Rows kept on disk, in groups if wanted, so that work on a large input holds one group at a time."""

    def __init__(self, folder: Path, schema: pl.Schema) -> None:
        self.folder, self.schema, self.rows = folder, schema, 0
        self.files: dict[int, list[Path]] = {}

    def append(self, rows: pl.DataFrame, group: int = 0) -> None:
        if rows.height:
            path = self.folder / uuid4().hex
            rows.write_ipc(path, compression="lz4")
            self.files.setdefault(group, []).append(path)
            self.rows += rows.height

    def add(self, rows: pl.DataFrame, groups: pl.Series) -> None:
        parts = rows.with_columns(group=groups).partition_by("group", as_dict=True, include_key=False)
        for (group,), part in parts.items():
            self.append(part, group)

    def parts(self, group: int = 0) -> Iterator[pl.DataFrame]:
        """In the order in which they were added."""
        return (pl.read_ipc(path.read_bytes()) for path in self.files.get(group, []))

    def take(self, group: int) -> pl.DataFrame:
        return pl.concat([self.schema.to_frame(), *self.parts(group)], rechunk=True)

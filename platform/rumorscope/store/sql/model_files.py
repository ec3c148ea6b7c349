"""Trained models' files in SQL, from which each host makes its own copies."""

from itertools import count
from pathlib import Path

import sqlalchemy as sa

from rumorscope.errors import Unavailable
from rumorscope.store.sql.tables import model_files

PART_BYTES = 2**23


def store(connection: sa.Connection, name: str, folder: Path) -> None:
    connection.execute(model_files.delete().filter_by(folder=name))
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        row = {"folder": name, "path": path.relative_to(folder).as_posix()}
        with path.open("rb") as file:
            for part in count():
                content = file.read(PART_BYTES)
                connection.execute(model_files.insert(), row | {"part": part, "content": content})
                if len(content) < PART_BYTES:
                    break


def fetch(connection: sa.Connection, name: str, folder: Path) -> None:
    query = model_files.select().filter_by(folder=name).order_by("path", "part")
    for row in connection.execute(query.execution_options(yield_per=1)):
        if not (path := (folder / row.path).resolve()).is_relative_to(folder.resolve()):
            raise Unavailable(f"A model in the database names a file outside its folder: {row.path}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(row.content)

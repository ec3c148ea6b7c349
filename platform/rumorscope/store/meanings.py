"""The nearest-neighbour index of posts' embeddings. Its files are one host's cache of the `claims` table.

Each file is a usearch HNSW graph over the signs of the embeddings, for one range of claims' ids. The claims
that are newer than the files are compared exactly, in memory. Claims are encoded in the order of their ids.
"""

import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import sqlalchemy as sa
from filelock import FileLock

from rumorscope.analysis.sketches import WIDTH, meaning_matrix
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings
from rumorscope.store import sql
from rumorscope.store.files import atomically
from rumorscope.store.sql.claim_rows import CLAIMS_BUILD
from rumorscope.store.sql.tables import claims

if TYPE_CHECKING:
    from usearch.index import Index

FEWEST_RECENT, MOST_RECENT = 2000, 10_000
IDS_A_FILE = 250_000  # bounds what a change must write again
BLANK = 2**40  # added to the key of an erased post, whose signs are replaced by noise
SWEPT_EVERY = 86_400  # seconds

_MEANINGS = (
    sa.select(*claims.c["id", "meaning"])
    .where(claims.c.id > sa.bindparam("after"), claims.c.id <= sa.bindparam("last"))
    .order_by(claims.c.id)
)


class MeaningIndex:
    def __init__(self, cache: Path) -> None:
        self.root, self.lock = cache / "meanings", FileLock(cache / "meanings.lock")
        self.opened: list[Path] | None = None
        self.graphs: list[Index] = []
        self.read_to, self.ids = 0, np.empty(0, np.int64)
        self.vectors = np.empty((MOST_RECENT, WIDTH), np.float32)  # its first rows are those of `ids`

    def follow(self, connection: sa.Connection, last_id: int) -> None:
        """Take in the claims up to this one, which is encoded."""
        with self.lock:
            folder = self._folder(connection)
            if last_id - _filed_to(folder) > MOST_RECENT:
                _extend(connection, folder, last_id - FEWEST_RECENT)
            for file in _files(folder):
                if time.time() - file.stat().st_mtime > SWEPT_EVERY:
                    _sweep(connection, file)
            if (present := [folder, *_files(folder)]) != self.opened:
                self.opened, self.graphs = present, [_open(file, view=True) for file in present[1:]]
                self.read_to, self.ids = _filed_to(folder), self.ids[:0]
        if last_id > self.read_to:
            ids, vectors = _read(connection, self.read_to, last_id)
            self.vectors[len(self.ids) : len(self.ids) + len(ids)] = vectors
            self.read_to, self.ids = last_id, np.append(self.ids, ids)

    def nearest(self, vectors: Embeddings, below: Rows, count: int) -> list[Rows]:
        """For each vector, the ids under its `below` of about the nearest claims. Some may be erased.

        Up to `count` come from the files, and as many from the recent claims.
        """
        found, recent = [], self.vectors[: len(self.ids)]
        for cosines, end in zip(vectors @ recent.T, np.searchsorted(self.ids, below), strict=True):
            found.append(
                self.ids[np.argpartition(-cosines[:end], count)[:count] if end > count else slice(end)]
            )
        for row, signs in enumerate(_signs(vectors) if self.graphs else ()):
            matches = [graph.search(signs, count) for graph in self.graphs]
            ids = np.concatenate([match.keys for match in matches]).astype(np.int64)
            ids = ids[np.argsort(np.concatenate([match.distances for match in matches]), kind="stable")]
            found[row] = np.append(found[row], ids[ids < below[row]][:count])
        return found

    def sweep(self, connection: sa.Connection) -> None:
        """Take erased posts out of the files."""
        with self.lock:
            for file in _files(self._folder(connection)):
                _sweep(connection, file)

    def _folder(self, connection: sa.Connection) -> Path:
        """That of the present build of `claims`. Any other is deleted, and so is what a kill left."""
        folder = self.root / (sql.fact(connection, CLAIMS_BUILD) or "none")
        for other in set(self.root.glob("*")) - {folder}:
            shutil.rmtree(other)
        for partial in folder.glob(".*"):
            partial.unlink()
        return folder


def _files(folder: Path) -> list[Path]:
    """Each is named by the last id that it covers."""
    return sorted(folder.glob("*.usearch"))


def _filed_to(folder: Path) -> int:
    return max((int(file.stem) for file in _files(folder)), default=0)


def _start_of_file(last_id: int) -> int:
    return (last_id - 1) // IDS_A_FILE * IDS_A_FILE


def _extend(connection: sa.Connection, folder: Path, last_id: int) -> None:
    while (start := _filed_to(folder)) < last_id:
        end = min(last_id, _start_of_file(start + 1) + IDS_A_FILE)
        unfinished = _files(folder)[-1] if start % IDS_A_FILE else None
        graph = _open(unfinished) if unfinished else _empty()
        _add(connection, graph, start, end)
        with atomically(folder / f"{end:012}.usearch") as partial:
            graph.save(partial)
            if unfinished:
                unfinished.unlink()


def _sweep(connection: sa.Connection, file: Path) -> None:
    """usearch keeps a removed vector in its slot, so each slot is filled again at once."""
    start, end = _start_of_file(int(file.stem)), int(file.stem)
    graph = _open(file)
    keys = np.asarray(graph.keys[:], np.int64)
    live = connection.scalars(sa.select(claims.c.id).where(claims.c.id > start, claims.c.id <= end)).all()
    dead = np.setdiff1d(keys, np.array(live, np.int64))
    if not len(erased := dead[dead < BLANK]):
        file.touch()
        return
    if 2 * len(dead) > len(keys):
        _add(connection, graph := _empty(), start, end)
    else:
        graph.remove(erased)
        graph.add(erased + BLANK, _signs(np.random.default_rng().normal(size=(len(erased), WIDTH))))
    with atomically(file) as partial:
        graph.save(partial)


def _add(connection: sa.Connection, graph: Index, after_id: int, last_id: int) -> None:
    for start in range(after_id, last_id, sql.IDS_AT_ONCE):
        ids, vectors = _read(connection, start, min(start + sql.IDS_AT_ONCE, last_id))
        if len(ids):
            graph.add(ids, _signs(vectors))


def _read(connection: sa.Connection, after_id: int, last_id: int) -> tuple[Rows, Embeddings]:
    rows = [row for row in connection.execute(_MEANINGS, {"after": after_id, "last": last_id}) if row[1]]
    return np.array([row[0] for row in rows], np.int64), meaning_matrix([row[1] for row in rows])


def _signs(vectors: np.ndarray) -> np.ndarray:
    return np.packbits(vectors > 0, axis=1)


def _empty() -> Index:
    from usearch.index import Index  # a small workspace never needs it

    return Index(ndim=WIDTH, metric="hamming", dtype="b1")


def _open(file: Path, view: bool = False) -> Index:
    graph = _empty()
    (graph.view if view else graph.load)(file)
    return graph

"""The earlier posts that are like a post. It is compared only with those that the two indexes name."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import sqlalchemy as sa
from scipy.sparse import csr_array

from rumorscope.analysis.claims import SAME_WORDING, is_unspaced, rarity, sharing_most, tfidf, wording_cosines
from rumorscope.analysis.sketches import key_matrix, meaning_matrix
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings
from rumorscope.services.workspace import Workspace
from rumorscope.store.meanings import MeaningIndex
from rumorscope.store.sql import Row, claim_keys, claim_rows
from rumorscope.store.sql.tables import claims

CANDIDATES, SHARING_AN_ADDRESS = 20, 5
NEAR = 0.65  # the sum of the two cosines, below which no post would join a story

_LAST_ID = sa.select(sa.func.max(claims.c.id))
_indexes: WeakKeyDictionary[Workspace, MeaningIndex] = WeakKeyDictionary()


class Neighbour(NamedTuple):
    claim: Row
    wording: float
    meaning: float  # zero if either has no embedding
    shares_address: bool
    unspaced: int  # how many of the two are in a script without spaces


def meaning_index(workspace: Workspace) -> MeaningIndex:
    if workspace not in _indexes:
        _indexes[workspace] = MeaningIndex(workspace.cache)
    return _indexes[workspace]


def sweep_index(workspace: Workspace) -> None:
    """Take erased posts out of this host's files of the index."""
    with workspace.sql.transaction() as connection:
        meaning_index(workspace).sweep(connection)


class Search:
    """Searches within one transaction, under the lock on claims."""

    def __init__(self, workspace: Workspace, connection: sa.Connection) -> None:
        self.connection, self.index = connection, meaning_index(workspace)
        self.last_id: int = connection.scalar(_LAST_ID) or 0  # stands for the number of texts
        self.texts_with: dict[int, int] = {}

    def neighbours(self, rows: list[Row]) -> list[list[Neighbour]]:
        """Return each claim's near ones with lower ids, the closest first. `rows` are in order of id."""
        ids, vectors = np.array([row["id"] for row in rows]), meaning_matrix([row["meaning"] for row in rows])
        sharers = self.by_keys([row["addresses"] for row in rows], ids, SHARING_AN_ADDRESS)
        by_wording = self.by_keys([row["wording"] for row in rows], ids, CANDIDATES)
        if encoded := [row["id"] for row in rows if row["meaning"]]:
            self.index.follow(self.connection, encoded[-1])
        by_meaning = self.index.nearest(vectors, ids * vectors.any(axis=1), CANDIDATES)
        found = [
            np.unique(np.concatenate(kinds)) for kinds in zip(sharers, by_wording, by_meaning, strict=True)
        ]

        known = rows + claim_rows.by_id(self.connection, np.setdiff1d(np.concatenate(found), ids).tolist())
        place = {row["id"]: at for at, row in enumerate(known)}
        others = [
            np.array([place[claim_id] for claim_id in candidates.tolist() if claim_id in place], int)
            for candidates in found
        ]
        sizes = list(map(len, others))
        wordings, vectors = self.wordings(known), meaning_matrix([row["meaning"] for row in known])
        cosines = wording_cosines(wordings, np.repeat(np.arange(len(rows)), sizes), np.concatenate(others))
        scripts = is_unspaced(wordings).tolist()

        def near(row: int, wording: np.ndarray) -> list[Neighbour]:
            meaning, sharing = vectors[others[row]] @ vectors[row], set(sharers[row].tolist())
            measured = zip(others[row].tolist(), wording.tolist(), meaning.tolist(), strict=True)
            kept = [
                Neighbour(
                    known[at], by_words, by_meaning, known[at]["id"] in sharing, scripts[at] + scripts[row]
                )
                for at, by_words, by_meaning in measured
                if by_words + by_meaning >= NEAR or by_words >= SAME_WORDING or known[at]["id"] in sharing
            ]
            return sorted(kept, key=lambda neighbour: -neighbour.wording - neighbour.meaning)

        return [near(*pair) for pair in enumerate(np.split(cosines, np.cumsum(sizes)[:-1]))]

    def alike(self, wordings: list[bytes], vectors: Embeddings, count: int) -> list[Rows]:
        """Return, for each text, the ids of the `count` claims nearest in wording, and as many in meaning."""
        below = np.full(len(wordings), self.last_id + 1)
        self.index.follow(self.connection, self.last_id)
        both = self.by_keys(wordings, below, count), self.index.nearest(vectors, below, count)
        return list(map(np.union1d, *both, strict=True))

    def by_keys(self, sketches: list[bytes], below: Rows, count: int) -> list[Rows]:
        """Return each sketch's claims, by id and under its `below`, that share most of its rare keys."""
        own = key_matrix(sketches)
        keys, places = np.unique(own.indices, return_inverse=True)
        stored = claim_keys.read(self.connection, keys.tolist())
        self.texts_with |= {key: texts for key, (texts, _) in stored.items()}
        lists = [stored[key][1] if key in stored else b"" for key in keys.tolist()]
        listed, sizes = np.frombuffer(b"".join(lists), "<i4").reshape(-1, 2).T
        ids, columns = np.unique(listed, return_inverse=True)
        starts = np.cumsum([0, *map(len, lists)]) // claim_keys.POSTING.size
        postings = csr_array((sizes.astype(np.float32) ** -0.5, columns, starts), (len(keys), len(ids)))
        weights = rarity(self._texts_with(keys), self.last_id)[places] ** 2
        shared = csr_array((weights, places, own.indptr), (len(sketches), len(keys))) @ postings
        return sharing_most(shared, ids, below, count)

    def wordings(self, rows: list[Row]) -> csr_array:
        """Return the TF-IDF matrix of these claims."""
        matrix = key_matrix([row["wording"] for row in rows])
        keys, places = np.unique(matrix.indices, return_inverse=True)
        self.texts_with |= claim_keys.counts(self.connection, set(keys.tolist()) - self.texts_with.keys())
        return tfidf(matrix, self._texts_with(keys)[places], self.last_id)

    def _texts_with(self, keys: Rows) -> Rows:
        return np.array([self.texts_with.get(key, 1) for key in keys.tolist()])

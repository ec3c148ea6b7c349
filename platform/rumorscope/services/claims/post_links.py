"""Links posts that make the same claim. A post is compared only with those that the index lists beside it."""

from collections.abc import Iterable

import numpy as np
import polars as pl
import sqlalchemy as sa
from scipy.sparse import csr_array

from rumorscope.analysis.claims import (
    LINKS,
    candidates,
    close_in_meaning,
    close_in_wording,
    rarity,
    strongest,
    tfidf,
)
from rumorscope.analysis.sketches import key_matrix
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings
from rumorscope.services.claims.indexing import claim_batches
from rumorscope.services.claims.joining import join_stories
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_keys, claim_rows, graph_changes
from rumorscope.store.sql.claim_rows import post_of
from rumorscope.store.sql.tables import claim_links, claims, embeddings


def link_posts(workspace: Workspace) -> int:
    """Find the links of the posts that lack theirs, and say how many posts those were."""
    count = 0
    for rows in claim_batches(workspace, ~claims.c.linked):
        with workspace.sql.transaction() as connection:
            known, links = _Search(connection, workspace.settings.text_encoder).links(rows)
        with workspace.sql.transaction() as connection:
            _store(connection, rows, known, links)
            join_stories(connection, rows)
        count += len(rows)
    return count


class _Search:
    def __init__(self, connection: sa.Connection, encoder: str) -> None:
        self.connection, self.encoder = connection, encoder
        self.last_id = connection.scalar(
            sa.select(sa.func.max(claims.c.id))
        )  # stands for the number of texts
        self.lists: dict[int, tuple[int, bytes]] = {}

    def links(self, rows: list[Row]) -> tuple[list[Row], pl.DataFrame]:
        """These claims and their candidates, and the links from the former as places in that list."""
        by_wording, by_meaning = (self._candidates(rows, kind) for kind in ("wording", "meaning"))
        others = {*by_wording["other"].unique(), *by_meaning["other"].unique()} - {row["id"] for row in rows}
        known = rows + [
            row
            for some in sql.among(claims.c.id, others)
            for row in sql.stream(self.connection, claims.select().where(some))
        ]
        place = pl.all().replace_strict(
            [row["id"] for row in known], range(len(known)), return_dtype=pl.Int64
        )
        wordings = key_matrix([row["wording"] for row in known])
        keys, places = np.unique(wordings.indices, return_inverse=True)
        wordings = tfidf(wordings, self._texts_with(keys)[places], self.last_id)
        links = [close_in_wording(by_wording.select(place), wordings)]
        if by_meaning.height:
            links.append(close_in_meaning(by_meaning.select(place), self._vectors(known), wordings))
        return known, pl.concat(links)

    def _candidates(self, rows: list[Row], kind: str) -> pl.DataFrame:
        sketches = key_matrix([row[kind] for row in rows])
        keys, places = np.unique(sketches.indices, return_inverse=True)
        texts_with = self._texts_with(keys)
        lists = [self.lists[key][1] for key in keys.tolist()]
        ids, sizes = np.frombuffer(b"".join(lists), "<i4").reshape(-1, 2).T
        starts = np.cumsum([0, *map(len, lists)]) // claim_keys.POSTING.size
        postings = csr_array(
            (sizes.astype(np.float32) ** -0.5, ids.copy(), starts), shape=(len(keys), self.last_id + 1)
        )
        weights = rarity(texts_with[places], self.last_id) ** 2 if kind == "wording" else sketches.data
        own = csr_array((weights, places, sketches.indptr), shape=(len(rows), len(keys)))
        return candidates(own, np.array([row["id"] for row in rows]), postings)

    def _texts_with(self, keys: Rows) -> Rows:
        self.lists |= claim_keys.read(
            self.connection, [key for key in keys.tolist() if key not in self.lists]
        )
        return np.array([self.lists[key][0] for key in keys.tolist()])

    def _vectors(self, rows: list[Row]) -> Embeddings:
        """Zeros for a text with no embedding, as when `forget` erased it with another post of that text."""
        query = sa.select(*embeddings.c["text_hash", "vector"]).filter_by(encoder=self.encoder)
        vectors = {
            text_hash: np.frombuffer(vector, "<f4")
            for some in sql.among(embeddings.c.text_hash, {row["text_hash"] for row in rows})
            for text_hash, vector in self.connection.execute(query.where(some))
        }
        absent = np.zeros_like(next(iter(vectors.values()), np.zeros(1, np.float32)))
        return np.stack([vectors.get(row["text_hash"], absent) for row in rows])


def _store(connection: sa.Connection, new: list[Row], known: list[Row], links: pl.DataFrame) -> None:
    """Each link counts for both of its ends, and competes there with the links that the post had."""
    found = [(post_of(known[row]), post_of(known[other]), *rest) for row, other, *rest in links.iter_rows()]
    found += [(other, post, *rest) for post, other, *rest in found]
    sources = {link[0] for link in found} | set(map(post_of, new))
    found += [
        (post_of(row), (row["other_dataset"], row["other_id"]), row["similarity"], row["matched_by"])
        for row in claim_rows.select_posts(connection, claim_links, sources)
    ]
    unread = {link[1] for link in found} - set(map(post_of, known))
    posts = _earliest_first(known + claim_rows.select_posts(connection, claims, unread))
    order = {post: place for place, post in enumerate(posts)}
    numbered = [(order[post], order[other], *rest) for post, other, *rest in found if other in order]
    kept = [
        dict(zip(claim_links.c.keys(), (*posts[row], *posts[other], *rest), strict=True))
        for row, other, *rest in strongest(pl.DataFrame(numbered, LINKS, orient="row")).iter_rows()
    ]
    for group in claim_rows.by_dataset(sources):
        sql.delete_cascades(connection, claim_links, *group)
        graph_changes.note(connection, "claim", *group)
    sql.insert(connection, claim_links, kept)
    connection.execute(claims.update().where(claims.c.id.in_([row["id"] for row in new])).values(linked=True))


def _earliest_first(rows: Iterable[Row]) -> list[claim_rows.Post]:
    ordered = sorted(rows, key=lambda row: (row["posted_at"] is None, row["posted_at"], *post_of(row)))
    return list(map(post_of, ordered))

"""The labelled cascades whose posts are worded most like a given one."""

import numpy as np
import sqlalchemy as sa

from rumorscope.analysis.sketches import key_matrix
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import cascades, claims, datasets, same_cascade

MOST_NEAREST, MOST_SEARCHED = 3, 20_000
LEAST_ALIKE = 0.1  # unrelated posts reach a few percent by their everyday words


def nearest_labelled(workspace: Workspace, dataset: str, news_id: str) -> list[Row]:
    """Return the labelled posts that are worded most like this one, as evidence.

    Only the newest are searched, and only real ones for a real post.
    """
    own = workspace.sql.values(sa.select(claims.c.wording).filter_by(dataset=dataset, news_id=news_id))
    others = workspace.sql.rows(
        sa.select(*cascades.c["dataset", "news_id", "label", "excerpt"], claims.c.wording)
        .join_from(cascades, claims, same_cascade(cascades, claims))
        .join(datasets, datasets.c.name == cascades.c.dataset)
        .where(
            cascades.c.label.is_not(None),
            datasets.c.synthetic == workspace.datasets(dataset)[0]["synthetic"],
            (cascades.c.dataset != dataset) | (cascades.c.news_id != news_id),
        )
        .order_by(cascades.c.posted_at.desc(), cascades.c.dataset, cascades.c.news_id)
        .limit(MOST_SEARCHED)
    )
    if not own or not others:
        return []
    terms = key_matrix([*own, *(row["wording"] for row in others)])
    terms.data = np.log((len(others) + 2) / np.bincount(terms.indices)[terms.indices])
    lengths = np.sqrt(terms.power(2).sum(axis=1)) + 1e-9
    cosines = (terms @ terms[[0]].toarray()[0] / lengths / lengths[0])[1:]
    best = np.argsort(-cosines, kind="stable")[:MOST_NEAREST]
    return [_as_evidence(others[row], float(cosines[row])) for row in best if cosines[row] >= LEAST_ALIKE]


def _as_evidence(post: Row, similarity: float) -> Row:
    return {
        "kind": "neighbour",
        "dataset": post["dataset"],
        "id": post["news_id"],
        "label": post["label"],
        "text": post["excerpt"],
        "similarity": round(similarity, 3),
        "summary": f"A post worded {similarity:.0%} alike is labelled {post['label']}.",
    }

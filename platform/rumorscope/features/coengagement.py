"""User-user edges. Every co-engaging pair would be 310 million on CED, so each account keeps its best few."""

import heapq

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rumorscope.corpus.trees import Rows, rows_of

FEWEST_SHARED = 2  # the search below finds just these pairs


def co_engagement(engagements: pl.DataFrame, most: int = 10) -> pl.DataFrame:
    """Return each `user_id`'s `most` strongest `other_id` among those that share two or more cascades.

    `synchrony` is their mean emotional similarity in the `shared` cascades. `weight` is the product of the
    two, divided by its largest value. Ties go by relative time and content, not by id.
    """
    active = engagements.select("user_id", "news_id", "valence", "first_age").filter(
        pl.col("user_id").is_duplicated()
    )
    # Rounded to integers, whose sums are the same in any order.
    active = active.with_columns((pl.col("valence") * 1e6).round().cast(pl.Int64))
    users = active.group_by("user_id").agg(pl.col("first_age").cast(pl.Int64).sum(), pl.col("valence").sum())
    user_ids, news_ids = users.sort("first_age", "valence", "user_id")["user_id"], active["news_id"].unique()
    cells = (rows_of(active["user_id"], user_ids), rows_of(active["news_id"], news_ids))
    by_user = csr_array((active["valence"].to_numpy(), cells), shape=(len(user_ids), len(news_ids)))
    by_news = by_user.tocsc()

    others, shared, similarity = _strongest(
        (by_user.indptr.astype(np.int64), by_user.indices.astype(np.uint32), by_user.data),
        (by_news.indptr.astype(np.int64), by_news.indices.astype(np.uint32), by_news.data),
        most,
    )
    found = shared > 0
    return pl.DataFrame(
        {
            "user_id": user_ids.gather(found.nonzero()[0]),
            "other_id": user_ids.gather(others[found]),
            "shared": shared[found],
            "synchrony": similarity[found] / shared[found] / 2e6,
            "weight": similarity[found] / similarity.max(initial=1),
        }
    )


Sparse = tuple[Rows, NDArray[np.uint32], NDArray[np.int64]]


@numba.njit(cache=True)
def _strongest(by_user: Sparse, by_news: Sparse, most: int) -> tuple[Rows, Rows, Rows]:
    """Multiply the sparse matrix by its transpose, a row at a time, keeping only each row's best.

    Nearly all pairs meet once. Bits, which fit the processor's cache, find the others before any sum is kept.
    """
    user_starts, user_news, user_valence = by_user
    news_starts, news_users, news_valence = by_news
    count = len(user_starts) - 1
    best, best_shared, best_similarity = np.zeros((3, count, most), np.int64)
    shared, similarity, met = np.zeros((3, count), np.int64)
    once, twice = np.zeros((2, count // 64 + 1), np.int64)
    for user in range(count):
        met_count, cells = 0, range(user_starts[user], user_starts[user + 1])
        for cell in cells:
            for other in news_users[news_starts[user_news[cell]] : news_starts[user_news[cell] + 1]]:
                if once[other >> 6] >> (other & 63) & 1:
                    twice[other >> 6] |= 1 << (other & 63)
                once[other >> 6] |= 1 << (other & 63)
        for cell in cells:
            first, end = news_starts[user_news[cell]], news_starts[user_news[cell] + 1]
            for other_cell, other in enumerate(news_users[first:end], first):
                once[other >> 6] = 0
                if not twice[other >> 6] >> (other & 63) & 1:
                    continue
                if shared[other] == 0:
                    met[met_count] = other
                    met_count += 1
                shared[other] += 1
                similarity[other] += 2_000_000 - abs(user_valence[cell] - news_valence[other_cell])
        strongest = [(0, 0)]  # a heap with the weakest on top; the entry only tells Numba the type
        strongest.clear()
        for other in met[:met_count]:
            if other != user:
                if len(strongest) < most:
                    heapq.heappush(strongest, (similarity[other], -other))
                else:
                    heapq.heappushpop(strongest, (similarity[other], -other))
        for place, (total, negated) in enumerate(sorted(strongest)[::-1]):
            best[user, place], best_shared[user, place] = -negated, shared[-negated]
            best_similarity[user, place] = total
        for other in met[:met_count]:
            shared[other] = similarity[other] = twice[other >> 6] = 0
    return best, best_shared, best_similarity

"""Forests as arrays: `parent[i]` is a row number, or `TOP`. Each walk takes log(depth) array passes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.int64]
TOP = -1


def rows_of(wanted: pl.Series, ids: pl.Series) -> Rows:
    """Return the position of each wanted id among the distinct `ids`, or `TOP` if it is absent."""
    index = ids.to_frame("id").with_row_index("row")
    found = wanted.to_frame("id").join(index, on="id", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(TOP).to_numpy(writable=True)


def cycle_starts(parent: Rows) -> Rows:
    """The lowest row of each cycle."""
    ancestor, lowest = parent.copy(), np.arange(len(parent))
    for _ in range(len(parent).bit_length()):
        climbing = np.flatnonzero(ancestor != TOP)
        lowest[climbing] = np.minimum(lowest[climbing], lowest[ancestor[climbing]])
        ancestor[climbing] = ancestor[ancestor[climbing]]
    # A row that is still climbing after n steps has landed on a cycle.
    return np.unique(lowest[ancestor[ancestor != TOP]])


def climb(parent: Rows) -> tuple[Rows, Rows, Rows]:
    """For each row of a forest: its topmost ancestor, the steps up to it, and its number of descendants."""
    ancestor = parent.copy()
    top = np.where(parent == TOP, np.arange(len(parent)), parent)
    steps = (parent != TOP).astype(np.int64)
    size = np.ones(len(parent), np.int64)
    while (climbing := np.flatnonzero(ancestor != TOP)).size:
        size += np.bincount(ancestor[climbing], size[climbing], len(parent)).astype(np.int64)
        steps, top = steps + steps[top], top[top]
        ancestor[climbing] = ancestor[ancestor[climbing]]
    return top, steps, size - 1


def shape(interactions: pl.DataFrame) -> pl.DataFrame:
    """Add `depth` and `reach`, and move under the root any row that lacks a parent or closes a cycle.

    A parent must be in the same cascade. A cycle is cut at its first row, so pass the rows in time order.
    """
    parent = rows_of(interactions["parent_id"], interactions["id"])
    news_id = interactions["news_id"]
    parent[(news_id.gather(np.maximum(parent, 0)) != news_id).to_numpy()] = TOP
    parent[cycle_starts(parent)] = TOP
    _, steps, descendants = climb(parent)
    moved = (pl.col("depth") == 1) & (pl.col("parent_id") != pl.col("news_id"))
    return interactions.with_columns(depth=steps + 1, reach=descendants).with_columns(
        reattached=pl.col("reattached") | moved,
        parent_id=pl.when(moved).then("news_id").otherwise("parent_id"),
    )

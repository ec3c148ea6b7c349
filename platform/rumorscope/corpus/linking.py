"""Grouping linked posts from two hashes per row, so that a whole data set fits in memory."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def linked_groups(links: pl.DataFrame) -> NDArray[np.int32]:
    """A group number for each row of `id` and `upward`, where one id may have several rows.

    A group holds whole cascades, as they were under any of those rows. A hash collision only joins groups.
    """
    ids, upward = links["id"].to_numpy(), links["upward"].to_numpy()
    ordered = np.sort(ids)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    # Most posts are leaves. Only those that are led to, or stated twice, can join two groups.
    joints = np.union1d(links["upward"].unique().to_numpy(), repeated)
    is_joint = links["id"].is_in(pl.Series(joints).implode()).to_numpy()
    target = np.searchsorted(joints, upward).astype(np.int32)
    edges = (np.searchsorted(joints, ids[is_joint]), target[is_joint])
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(len(joints), len(joints)))
    return connected_components(graph, directed=False)[1][target]

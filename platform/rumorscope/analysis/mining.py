"""Frequent patterns in short sequences over a small alphabet. Each comes with the rows that hold it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rumorscope.corpus.trees import Rows

Pattern = tuple[int, ...]


def prefix_span(items: Rows, lengths: Rows, fewest: int, longest: int) -> Iterator[tuple[Pattern, Rows]]:
    """Yield the subsequences, with gaps allowed, that at least `fewest` rows hold.

    `items` is the rows laid end to end.
    """
    ends = np.cumsum(lengths)
    places = {int(item): np.append(np.flatnonzero(items == item), len(items)) for item in np.unique(items)}

    def grow(prefix: Pattern, rows: Rows, starts: Rows) -> Iterator[tuple[Pattern, Rows]]:
        for item, found in places.items():
            following = found[np.searchsorted(found, starts)]
            if (holds := following < ends[rows]).sum() >= fewest:
                yield (*prefix, item), rows[holds]
                if len(prefix) + 1 < longest:
                    yield from grow((*prefix, item), rows[holds], following[holds] + 1)

    return grow((), np.arange(len(lengths)), ends - lengths)


def apriori(has_item: NDArray[np.bool_], fewest: int) -> Iterator[tuple[Pattern, Rows]]:
    """Yield the sets of columns that at least `fewest` rows have all of.

    A set is counted only if its subsets are frequent.
    """
    level: dict[Pattern, Rows] = {(): np.arange(len(has_item))}
    while level:
        larger = {
            (*items, item): rows[has_item[rows, item]]
            for items, rows in level.items()
            for item in range(max(items, default=-1) + 1, has_item.shape[1])
            if all(subset in level for subset in combinations((*items, item), len(items)))
        }
        level = {items: rows for items, rows in larger.items() if len(rows) >= fewest}
        yield from level.items()

"""Which rows lie within a time window of each row."""

import numpy as np
import polars as pl

from rumorscope.corpus.trees import Rows


def neighbourhoods(groups: pl.Series, seconds: pl.Series, window: float) -> tuple[Rows, Rows]:
    """Return the range [first, end) of rows in each row's group that lie within `window` seconds of it.

    The rows must be sorted by group and time.
    """
    reach = round(window * 1000)
    gaps = (seconds * 1000).round().cast(pl.Int64).diff().fill_null(0).to_numpy()
    # One clock for all groups, on which a new group is always out of reach.
    clock = np.where((groups != groups.shift()).fill_null(True), reach + 1, gaps.clip(0, reach + 1)).cumsum()
    return clock.searchsorted(clock - reach), clock.searchsorted(clock + reach, "right")

"""C-STEER's segmentation as published (eq. 1-6)."""

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.signal import find_peaks

Floats = NDArray[np.float64]


def paper_boundaries(interactions: pl.DataFrame) -> pl.DataFrame:
    cascades = interactions.group_by("news_id").agg("age")
    bursts = np.array([_burst(ages.to_numpy()) for ages in cascades["age"]]).reshape(-1, 2)
    return cascades.select("news_id").with_columns(burst_start=bursts[:, 0], burst_end=bursts[:, 1])


def _burst(ages: Floats) -> tuple[float, float]:
    middles, speeds = _windows(ages)
    count = len(speeds)
    peaks, found = find_peaks(
        speeds, prominence=np.median(speeds[speeds > 0]), width=count // 20, distance=max(1, count // 10)
    )
    if not len(peaks):
        change = middles[np.abs(np.cumsum(speeds - speeds.mean())).argmax()]  # eq. 6
        return change, -np.inf
    peak = peaks[found["prominences"].argmax()]
    start, end = max(0, peak - int(0.2 * count)), min(count - 1, peak + int(0.3 * count))  # eq. 3-4
    last_fast = np.flatnonzero(speeds >= 0.2 * speeds[peak])[-1]  # eq. 5
    return middles[start], middles[max(end, min(count - 1, last_fast + 1))]


@numba.njit(cache=True)
def _windows(ages: Floats) -> tuple[Floats, Floats]:
    """Return the middle and the hourly speed of each window.

    A window's length follows the last speed (eq. 1-2).
    """
    middles, speeds = [], []
    start, speed, first = ages[0], 0.0, 0
    while start <= ages[-1]:
        length = max(600.0, 3600.0 / (1.0 + np.log1p(speed))) if speed else 3600.0
        while ages[first] < start:
            first += 1
        end = first
        while end < len(ages) and ages[end] <= start + length:
            end += 1
        speed = (end - first) / length * 3600.0
        middles.append(start + length / 2)
        speeds.append(speed)
        start += length / 2
    return np.array(middles), np.array(speeds)

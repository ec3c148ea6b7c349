"""C-STEER's segmentation, one cascade at a time in plain SciPy: the reference for tests and timings."""

from math import log1p

import numpy as np
from scipy.signal import find_peaks


def plain_stages(times: list[float]) -> list[str | None]:
    if len(times) < 3:
        return [None] * len(times)
    moments = np.array(times)
    middles, speeds, start = [], [0.0], times[0]
    while start <= times[-1]:
        length = max(600, 3600 / (1 + log1p(speeds[-1])))
        speeds.append(np.count_nonzero((moments >= start) & (moments <= start + length)) / length * 3600)
        middles.append(start + length / 2)
        start += length / 2
    speed, count = np.array(speeds[1:]), len(middles)

    prominence = np.median(speed[speed > 0])
    peaks, found = find_peaks(speed, prominence=prominence, width=count // 20, distance=max(1, count // 10))
    if len(peaks) == 0:
        change = middles[np.argmax(np.abs(np.cumsum(speed - speed.mean())))]
        return ["initiation" if time < change else "decay" for time in times]

    peak = peaks[np.argmax(found["prominences"])]
    first, last = max(0, peak - int(0.2 * count)), min(count - 1, peak + int(0.3 * count))
    while last < count - 1 and speed[last:].max() >= 0.2 * speed[peak]:
        last += 1
    return [
        "initiation" if time < middles[first] else "burst" if time <= middles[last] else "decay"
        for time in times
    ]

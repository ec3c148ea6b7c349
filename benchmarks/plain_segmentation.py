"""C-STEER's stages and features, one cascade at a time in plain SciPy: a reference for tests and timings."""

from collections import defaultdict
from math import log1p

import numpy as np
from scipy.signal import find_peaks
from scipy.stats import entropy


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


def plain_features(
    stages: list[str | None], times: list[float], valences: list[float], users: list[str | None]
) -> dict[str, float | None]:
    """Each stage's four statistics (eq. 7-11), and the change of emotion (eq. 12)."""
    features: dict[str, float | None] = {}
    means = []
    for stage in ("initiation", "burst", "decay"):
        if not (rows := [row for row, its in enumerate(stages) if its == stage]):
            continue
        ages, values = np.take(times, rows), np.take(valences, rows)
        weights = 0.5 + 0.5 * (ages - ages[0]) / np.ptp(ages) if np.ptp(ages) else np.ones(len(rows))
        weights /= weights.sum()
        shares: dict[str | int, float] = defaultdict(float)
        for row, weight in zip(rows, weights, strict=True):
            shares[users[row] or row] += weight
        means.append(mean := weights @ values)
        features |= {
            f"{stage}_mean": mean,
            f"{stage}_std": np.sqrt(weights @ (values - mean) ** 2),
            f"{stage}_negative_ratio": float(weights @ (values < -0.5)),
            f"{stage}_user_entropy": entropy(list(shares.values())),
        }
    return features | {"emotion_change": means[-1] - means[0] if len(means) > 1 else None}

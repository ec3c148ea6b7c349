"""Times `analyze` beside an earlier release: `python -m benchmarks.releases CHECKOUT [ced|pheme]...`.

That release scores with its starter. This one ranks as it does posts with no labels.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.measuring import STARTERS, Measured, data_folder, run

LABELS = {"ced": ("rumor", "non-rumor"), "pheme": ("rumour", "non-rumour")}
ROOTS = ("platform", "workers", "dashboards")


def analyze(checkout: Path, dataset: str, *options: str) -> Measured:
    path = os.pathsep.join(str(checkout.resolve() / root) for root in ROOTS)
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, PYTHONPATH=path):
        return run(Path(home), "analyze", data_folder(dataset), "--limit", 20, *options)


if __name__ == "__main__":
    for dataset in sys.argv[2:] or STARTERS:
        earlier = analyze(Path(sys.argv[1]), dataset, "--model", STARTERS[dataset])
        now = analyze(Path(__file__).parents[1], dataset, *(f"--label={label}=" for label in LABELS[dataset]))
        for what, old, new in (
            ("to the result", earlier.answered, now.answered),
            ("with the graph", earlier.seconds, now.seconds),
        ):
            print(f"{dataset}, {what}: {new:.1f} s against {old:.1f} s, {new / old:.2f} times", flush=True)
        print(f"{dataset}, memory: {now.gigabytes:.1f} GB against {earlier.gigabytes:.1f} GB", flush=True)

"""Print each test of the ranking beside its target: `python -m benchmarks.ranking [PART...]`.

RUMORSCOPE_DATA names the folder of public data sets. Costly states are cached, so a second run is quicker.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

PARTS = ("claims", "stance", "retrieval", "corrections", "stories", "transfer", "desk")

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"{min(unknown)} is not one of {', '.join(PARTS)}")
    print(f"{'Test':<90}{'Measured':>10}{'Target':>10}")
    for part in sys.argv[1:] or PARTS:
        for test, measured, target in import_module(f"benchmarks.ranking.{part}").rows(
            Path(os.environ["RUMORSCOPE_DATA"])
        ):
            print(f"{test:<90}{measured:>10.4g}{target:>10.4g}".replace("nan", "   "), flush=True)

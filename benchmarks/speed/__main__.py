"""Usage: python -m benchmarks.speed [--input NAME]... [--part NAME]... [--keep FOLDER]

Each line is a figure. Ratios are of things that were timed side by side in this run.
"""

import argparse
import os
import platform
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import commands, inputs, library, served, shared
from benchmarks.speed.inputs import report

# `job` fills the workspace that the next three use. `upkeep` changes it, and so comes last.
PARTS = {
    "job": commands.main_job,
    "commands": commands.reading,
    "served": served.pages_and_api,
    "upkeep": commands.upkeep,
    "steps": commands.steps,
    "python": library.in_memory,
    "segmentation": library.segmentation,
    "encoder": library.encoder,
    "workers": shared.workers,
}
EVERYWHERE = ["job", "commands", "served"]
USUAL = {
    "ten": [*EVERYWHERE, "upkeep", "steps", "python", "workers"],
    "pheme": list(PARTS),
    "ced": list(PARTS),
    "simulated": ["job"],
    "tenfold": EVERYWHERE,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", action="append", choices=USUAL)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--keep", type=Path, help="a folder for the workspaces, so that a later run has them")
    given = parser.parse_args()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    jobs = {}
    for name in given.input or USUAL:
        with nullcontext(given.keep) if given.keep else TemporaryDirectory() as folder:
            sample = inputs.prepare(name, Path(folder) / name)
            for part in given.part or USUAL[name]:
                if job := PARTS[part](sample):
                    jobs[name] = job
    for name in jobs.keys() & {"ced", "simulated"} if "tenfold" in jobs else ():
        ratios = (f"{what} {jobs['tenfold'][what] / one:.1f}x" for what, one in jobs[name].items())
        report("tenfold", "CLI", f"against {name}", ", ".join(ratios))


if __name__ == "__main__":
    main()

"""The inputs, from ten rows to ten times CED."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.measuring import STARTERS, data_folder
from rumorscope.corpus.simulation import simulate

CED_CASCADES, CED_MEDIAN = 3387, 228  # with the simulator's tail, this median gives CED's mean size
SEED = 2027


@dataclass(frozen=True)
class Sample:
    name: str
    source: Path
    folder: Path  # for its workspaces and files
    starter: str = "starter-en"

    @property
    def home(self) -> Path:
        return self.folder / "home"


def prepare(name: str, folder: Path) -> Sample:
    folder.mkdir(parents=True, exist_ok=True)
    if name in STARTERS:
        return Sample(name, data_folder(name), folder, STARTERS[name])
    source = folder / "posts"
    if not source.exists():
        source.mkdir()
        if name == "ten":
            rows = pl.concat(simulate(2, SEED, 40)).filter(pl.col("id").str.contains(r"^n[01](-[0-3])?$"))
            rows.drop("planted_stage").write_csv(source / "posts.csv")
        else:
            size = CED_CASCADES * (10 if name == "tenfold" else 1)
            for number, rows in enumerate(simulate(size, SEED, CED_MEDIAN)):
                rows.drop("planted_stage").write_ndjson(source / f"{number:03}.jsonl")
    return Sample(name, source, folder)


def report(name: str, interface: str, feature: str, figure: object) -> None:
    print(f"{name:<10}{interface:<8}{feature:<36}{figure}", flush=True)

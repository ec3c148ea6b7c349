"""Through the command line. Each figure includes the start of a process."""

import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import RUMORSCOPE, Measured, environment, run, timed
from benchmarks.speed.inputs import Sample, report


def main_job(sample: Sample) -> dict[str, float]:
    """Raw files to stored verdicts, with the starter model, in a new embedded workspace."""
    shutil.rmtree(sample.home, ignore_errors=True)
    files = sorted(sample.source.rglob("[!.]*.json"))
    baseline = median([_parse(files) for _ in range(6)][1:])
    job = run(sample.home, "analyze", sample.source, "--dataset", sample.name, "--model", sample.starter)
    say = partial(report, sample.name, "CLI")
    say("size", "{news:,} cascades, {interactions:,} interactions".format(**job.result["load"]))
    say("analyze: to stored verdicts", f"{job.answered:.1f} s, {job.answered_gigabytes:.2f} GB")
    say("analyze: with the graph", job)
    if files:
        say(
            "json.load",
            f"{baseline:.2f} s: {job.answered / baseline:.0f}x, {job.seconds / baseline:.0f}x with the graph",
        )
    return {
        "time to verdicts": job.answered,
        "memory to verdicts": job.answered_gigabytes,
        "time": job.seconds,
        "memory": job.gigabytes,
    }


def reading(sample: Sample) -> None:
    for arguments in (["--help"], ["verdicts", "--limit", "20"], ["query", "riskiest"]):
        start = partial(subprocess.run, env=environment(sample.home), capture_output=True, check=True)
        seconds = median(timed(partial(start, [*RUMORSCOPE, *arguments]))[1] for _ in range(5))
        imports = start([sys.executable, "-X", "importtime", *RUMORSCOPE[1:], *arguments]).stderr.split()
        report(
            sample.name,
            "CLI",
            arguments[0],
            f"{seconds:.2f} s, {'with' if b'torch' in imports else 'no'} torch",
        )
    timing = partial(_timing, sample, sample.home)
    timing("show", run(sample.home, "verdicts", "--limit", 1).result[0]["id"])
    timing("export", "verdicts", sample.folder / "verdicts.csv", "--force")
    timing("patterns", "--dataset", sample.name)
    timing("score", "--model", sample.starter, title="score, with nothing to do")
    (reply := sample.folder / "one.csv").write_text(
        f"id,time,text\n{time.time_ns()},2026-06-01,Is it true?\n"
    )
    timing("load", reply, "--dataset", sample.name, title="load one more post")


def upkeep(sample: Sample) -> None:
    timing = partial(_timing, sample, sample.home)
    timing("load", sample.source, "--dataset", sample.name, title="load the same again")
    timing("claims")
    timing("coordination", "--dataset", sample.name)
    if sample.name != "ten":
        timing("train", "--dataset", sample.name)
        timing("evaluate", "--dataset", sample.name, "--detector", "tfidf", title="evaluate tfidf")
    (archive := sample.folder / "backup.zip").unlink(missing_ok=True)
    timing("backup", archive)
    _timing(sample, sample.folder / "restored", "restore", archive)
    shutil.rmtree(sample.folder / "restored")
    timing("forget", "--cascade", run(sample.home, "verdicts", "--limit", 1).result[0]["id"])


def steps(sample: Sample) -> None:
    """The main job as three commands, each of which leaves the graph up to date."""
    timing = partial(_timing, sample, home := sample.folder / "steps")
    timing("load", sample.source)
    timing("enrich")
    timing("score")
    shutil.rmtree(home)


def _timing(sample: Sample, home: Path, *arguments: object, title: str = "") -> Measured:
    report(sample.name, "CLI", title or str(arguments[0]), measured := run(home, *arguments))
    return measured


def _parse(files: list[Path]) -> float:
    started = time.perf_counter()
    for file in files:
        with file.open(encoding="utf-8") as opened:
            json.load(opened)
    return time.perf_counter() - started

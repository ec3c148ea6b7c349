"""What decides a detector's scores beside the data, so that a cached score is never that of older code."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from xxhash import xxh3_128_hexdigest

from rumorscope.detectors import Detector

DECISIVE_CODE = ("affect", "corpus", "detectors", "features", "evaluation/noise.py", "evaluation/trials.py")


@cache
def code_digest(kind: type[Detector]) -> str:
    """Hash our own code and, for an outside detector, each package that its classes come from."""
    classes = [base for part in kind.code() if isinstance(part, type) for base in part.__mro__]
    packages = {base.__module__.partition(".")[0] for base in classes} - sys.stdlib_module_names
    texts = [kind.reference, *(part for part in kind.code() if isinstance(part, str))]
    return xxh3_128_hexdigest(repr([*texts, *map(_package_digest, sorted(packages))]).encode())


def file_times(settings: dict[str, Any]) -> list[float]:
    """Return when the files that the settings name, such as a lexicon or a model's folder, last changed."""
    times = []
    for value in settings.values():
        with suppress(OSError, RuntimeError, ValueError):  # most text names no file
            if value and isinstance(value, str):
                path = Path(value).expanduser()
                times += [file.stat().st_mtime for file in (path, *sorted(path.glob("*"))) if file.exists()]
    return times


@cache
def _package_digest(name: str) -> str:
    """Hash a package's files.

    A lone module counts together with those beside it, and code with no file gets a digest for this process
    alone.
    """
    module = sys.modules.get(name)
    if name == "rumorscope":
        roots = [Path(__file__).parents[1] / part for part in DECISIVE_CODE]
        files = [file for root in roots for file in (root, *root.rglob("*")) if file.suffix != ".pyc"]
    elif folders := getattr(module, "__path__", None):
        files = [file for folder in folders for file in Path(folder).rglob("*.py")]
    elif file := getattr(module, "__file__", None):
        files = list(Path(file).parent.glob("*.py"))
    else:
        return uuid4().hex
    return xxh3_128_hexdigest(b"".join(file.read_bytes() for file in sorted(files) if file.is_file()))

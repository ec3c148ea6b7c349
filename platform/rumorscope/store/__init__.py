"""Where things are kept: SQL, which holds the record, and the graph, which follows it."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def bundled(folder: str) -> Path:
    """Locate `cypher` or `migrations`: inside the installed wheel, or at the root of a checkout."""
    in_wheel = _PACKAGE / f"_{folder}"
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1] / folder

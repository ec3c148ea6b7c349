"""The model-written examples in `written/`."""

import re
import tomllib
from pathlib import Path

import polars as pl

FOLDER = Path(__file__).with_name("written")


def written(pattern: str) -> pl.DataFrame:
    """The `text`, `label` and `language` of the examples in the files that match the pattern."""
    rows = [
        (text.strip(), label, language)
        for path in sorted(FOLDER.glob(f"{pattern}.toml"))
        for language, groups in tomllib.loads(path.read_text("utf-8")).items()
        for label, texts in groups.items()
        for text in re.split(r"[|\n]", texts.strip())
    ]
    return pl.DataFrame(rows, schema=["text", "label", "language"], orient="row")

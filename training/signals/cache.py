"""Sentence embeddings kept on disk, so that recipes and benchmarks encode each text once."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from rumorscope.features.text import Embeddings, encode

FOLDER = Path(tempfile.gettempdir()) / "rumorscope-signals"
TEXTS_AT_ONCE = 2048


def cached_encode(encoder: str, texts: list[str]) -> Embeddings:
    """Encode texts as `Extractors.encode` does, with a cache on disk that survives interruptions."""
    FOLDER.mkdir(exist_ok=True)
    with closing(sqlite3.connect(FOLDER / "embeddings.sqlite", timeout=600)) as store:
        store.execute(
            "CREATE TABLE IF NOT EXISTS vectors (encoder, text, vector, PRIMARY KEY (encoder, text))"
        )

        def stored(text: str) -> tuple[bytes] | None:
            query = "SELECT vector FROM vectors WHERE encoder = ? AND text = ?"
            return store.execute(query, (encoder, text)).fetchone()

        missing = sorted({text for text in texts if not stored(text)}, key=len)
        for start in range(0, len(missing), TEXTS_AT_ONCE):
            batch = missing[start : start + TEXTS_AT_ONCE]
            rows = zip([encoder] * len(batch), batch, map(bytes, encode(encoder, batch)), strict=True)
            with store:
                store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        return np.stack([np.frombuffer(row[0], np.float32) for row in map(stored, texts) if row])

"""Frames kept on disk, so that work on a large input holds one group of rows at a time."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from rumorscope.corpus.tables import conform, filled

BYTES_IN_MEMORY = 2**22


class Spill:
    """Groups of frames, held in memory for the first few megabytes and on disk after that.

    The temporary file has no name, so a killed process leaves nothing behind.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows, self._bytes = folder, 0, 0.0
        self.groups: dict[int, list[pl.DataFrame | tuple[int, int, pl.Schema]]] = defaultdict(list)

    def append(self, rows: pl.DataFrame, group: int = 0) -> None:
        if rows.is_empty():
            return
        self.rows += rows.height
        self._bytes += rows.estimated_size()
        if self._bytes <= BYTES_IN_MEMORY:
            self.groups[group].append(rows)
        else:
            start = self._file.seek(0, os.SEEK_END)
            size = self._file.write(
                filled(rows)
                .write_ipc(None, compression="lz4", compat_level=pl.CompatLevel.oldest())
                .getbuffer()
            )
            self.groups[group].append((start, size, rows.schema))

    def add(self, rows: pl.DataFrame, groups: pl.Series) -> None:
        """Append each row to its own group."""
        parts = filled(rows).with_columns(group=groups).partition_by("group", as_dict=True, include_key=False)
        for (group,), part in parts.items():
            self.append(conform(part, rows.schema), group)

    def parts(self, group: int = 0) -> Iterator[pl.DataFrame]:
        """Yield the group's frames in the order in which they were added."""
        for part in self.groups.get(group, []):
            if isinstance(part, tuple):
                start, size, schema = part
                self._file.seek(start)
                part = conform(pl.read_ipc(self._file.read(size)), schema)
            yield part

    def take(self, group: int = 0) -> pl.DataFrame:
        return pl.concat(self.parts(group), rechunk=True)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile(dir=self.folder)  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, file.close)
        return file

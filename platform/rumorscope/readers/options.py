"""What a user may tell a reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # our field -> the file's column, or "" for none
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's label -> ours, or "" for none
    timezone: str | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    replace: bool = False  # the rows stand in for stored posts of the same ids, whatever those say
    remembered: Mapping[str, str] = field(default_factory=dict)  # like `columns`, but no file need have them
    # A table's name, as "file.xlsx (Sheet)" -> its column -> our field, or "" to ignore that column.
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    table_reader: Callable[..., Any] | None = None  # takes the plain tables in the place of `table.read`

"""What a user may tell a reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field

BATCH_ROWS = 200_000


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # our field -> the file's column
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's label -> ours
    timezone: str | None = None
    dayfirst: bool | None = None
    encoding: str | None = None

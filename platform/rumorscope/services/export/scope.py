"""What an export covers, and under which names."""

from dataclasses import dataclass

from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.services.workspace import Workspace


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    dataset: str | None
    news_id: str
    names: dict[str, Pseudonyms]  # for each data set in scope

"""What an export covers, and under which names."""

from dataclasses import dataclass

from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.services.review.ranked import Filters
from rumorscope.services.workspace import Workspace


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    filters: Filters  # for `verdicts`; the other exports heed only its data set
    news_id: str
    story: int
    names: dict[str, Pseudonyms]  # for each data set in scope

    @property
    def dataset(self) -> str | None:
        return self.filters.dataset

"""What an export covers, and under which names."""

from dataclasses import dataclass

from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.services.review.ranked import Filters
from rumorscope.services.workspace import Workspace


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    filters: Filters  # for `verdicts` and `stories`; the other exports heed only its data set and story
    news_id: str
    names: dict[str, Pseudonyms]  # for each data set in scope

    @property
    def dataset(self) -> str | None:
        return self.filters.dataset

    @property
    def story(self) -> int:
        """Zero if no story is named."""
        return self.filters.story or 0

    def across_platforms(self, text: str | None) -> str | None:
        """Pseudonymise a story's title or reasons, which may quote a post of any data set."""
        return next((names.text(text) for names in self.names.values()), text)

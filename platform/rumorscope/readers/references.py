"""Whether one column holds the ids of other rows."""

import re
from functools import cached_property
from statistics import median

from rumorscope.readers.values import ADDRESS, Column, shape

NO_PARENT = ("0", "-1", "root")
ID_IN_ADDRESS = r"^https?://[^?#]*/([^/?#]+)/?(?:[?#].*)?$"
PARENTS = ("parent_id", "repost_of", "quote_of")
LINK_FIELDS = ("repost_of", "quote_of", "news_id", "parent_id")  # a name's hints count in this order


class Reference:
    """The evidence that the column `pointer` holds values of the id column `ids`.

    By sampled row, `others` has the values that differ from the row's own id, and `hits` those of them that
    are another row's id.
    """

    def __init__(self, pointer: Column, ids: Column) -> None:
        self.pointer, self.ids = pointer, ids
        self.hint = next((field for field in LINK_FIELDS if pointer.hints(field)), None)
        # Some tools name a parent by its address.
        by_address = self.hint in PARENTS and pointer.holds(ADDRESS) and not ids.holds(ADDRESS)
        stated = {
            row: re.sub(ID_IN_ADDRESS, r"\1", value) if by_address else value
            for row, value in pointer.sampled.items()
            if value not in NO_PARENT or value in ids.row_of
        }
        self.others = {row: value for row, value in stated.items() if value != ids.values[row]}
        self.hits = {row: value for row, value in self.others.items() if value in ids.row_of}
        self.names_itself = len(self.others) < len(stated)

    @cached_property
    def is_flat(self) -> bool:
        """Whether the rows that it names have no parent themselves, like the roots of threads."""
        leads_to = ((self.pointer.values[self.ids.row_of[value]], value) for value in self.hits.values())
        return all(onward in (None, value, *NO_PARENT) for onward, value in leads_to)

    @cached_property
    def is_possible(self) -> bool:
        if not self.hits:
            return False
        if not self.ids.is_numbering:
            return self.looks_alike or self.pointer.filled < 1 or len(self.hits) * 2 >= len(self.others)
        if len(self.hits) * 4 < len(self.others):
            return False
        if self.names_itself:
            return self.is_flat and len(set(self.pointer.sample)) > 1
        return self.pointer.filled < 1 or (bool(self._ratios) and max(self._ratios) < 1)

    @cached_property
    def is_certain(self) -> bool:
        """Whether the column is surely a link.

        Small numbers may also be counts or codes. They pass only if most are ids of rows a little further up.
        """
        if not self.is_possible or self.hint or not self.ids.is_numbering:
            return self.is_possible
        is_telling = len(set(self.hits.values())) > 3 or all(len(value) > 2 for value in self.hits.values())
        is_whole = len(self.hits) * 4 >= len(self.others) * 3 and len(self._ratios) == len(self.hits)
        return is_telling and is_whole and max(self._ratios) < 1 and median(self._ratios) > 0.3

    @cached_property
    def looks_alike(self) -> bool:
        """Whether its values are shaped like the ids, and so may name posts that are not in the file."""
        is_shaped = set(map(shape, self.others.values())) <= self.ids.shapes
        has_digits = all(any(map(str.isdigit, value)) for value in self.others.values())
        return bool(self.others and is_shaped and has_digits) and not self.ids.is_numbering

    @cached_property
    def _ratios(self) -> list[float]:
        pairs = ((value, self.ids.values[row] or "") for row, value in self.hits.items())
        return [int(to) / max(int(own), 1) for to, own in pairs if to.isdecimal() and own.isdecimal()]

    def adds_to(self, links: list[Column]) -> bool:
        """Whether it names a parent for a row that has none in these columns."""
        return any(all(link.values[row] in (None, *NO_PARENT) for link in links) for row in self.others)

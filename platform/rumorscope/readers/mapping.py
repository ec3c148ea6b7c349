"""Assigning a table's columns to fields: as the user says, then by name, then by value."""

import shlex
from collections.abc import Container, Iterable, Sequence
from typing import NoReturn

from rumorscope.errors import InputError
from rumorscope.readers.columns import ALIASES, KIND_WORDS, LAYOUTS, key
from rumorscope.readers.grids import Grid
from rumorscope.readers.labels import CODE, is_verdict
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.references import LINK_FIELDS
from rumorscope.readers.values import ADDRESS, CLOCK, FLAG, NESTED, NUMBER, Column


class Mapping:
    """The state of that assignment.

    `found` maps fields to their columns, and `free` holds the unassigned columns. `given` has the fields that
    the user assigned, and `off` those that the user turned off.
    """

    def __init__(self, file: str, grid: Grid, options: ReadOptions, earlier_ids: Container[str]) -> None:
        self.file, self.options = file, options
        self.earlier_ids, self.mentioned = earlier_ids, grid.mentioned
        columns = map(Column, reversed(grid.names), reversed(grid.columns), strict=True)
        self.free = dict(reversed({column.key: column for column in columns if column.key}.items()))
        self.found: dict[str, Column] = {}
        self.off: set[str] = set()
        self.notes: list[str] = []
        for given in (options.columns, options.remembered):
            stated = {field: name for field, name in given.items() if self.lacks(field)}
            self.off |= {field for field, name in stated.items() if not name}
            self.found |= {
                field: self.free[key(name)] for field, name in stated.items() if key(name) in self.free
            }
            self.free = {
                name: column for name, column in self.free.items() if column not in self.found.values()
            }
        self.given = set(self.found)
        self._take_by_name()
        # No name is a usual one, so any column may be anything.
        self.is_opaque = self.given == self.found.keys()

    @property
    def columns(self) -> dict[str, str]:
        return {field: self.found[field].name for field in ALIASES if field in self.found}

    @property
    def left(self) -> list[Column]:
        return [column for column in list(self.free.values())[:200] if column.sample]

    def lacks(self, field: str) -> bool:
        return field not in self.found and field not in self.off

    def take(self, field: str, column: Column) -> None:
        self.release(field)
        self.found[field] = self.free.pop(column.key)

    def release(self, field: str) -> None:
        if column := self.found.pop(field, None):
            self.free[column.key] = column

    def take_only(self, field: str, what: str, columns: Sequence[Column]) -> None:
        """Assign the only candidate to `field`. Several candidates with different values are refused."""
        differing = [column for column in columns[1:] if not column.agrees_with(columns[0])]
        if differing:
            self.refuse(field, what, [columns[0], *differing])
        if columns:
            self.take(field, columns[0])

    def refuse(self, field: str, what: str, columns: Sequence[Column]) -> NoReturn:
        names = " or in ".join(repr(column.name) for column in columns[:4])
        flags = " or ".join(flag(field, column.name) for column in columns[:4])
        raise InputError(
            f"{self.file}: {what} may be in {names}. Say which with {flags}, "
            f"or give {flag(field)} if there is none."
        )

    def _take_by_name(self) -> None:
        for layout in LAYOUTS:
            if all(key(name) in self.free and self.lacks(field) for field, name in layout.items()):
                self.found |= {field: self.free.pop(key(name)) for field, name in layout.items()}
        for field, aliases in ALIASES.items():
            named = [self.free[alias] for alias in aliases if alias in self.free]
            if field == "news_id" and "postid" in self.free and self._answers_post_id():
                named.append(self.free["postid"])
            if field in self.off and named:
                del self.free[named[0].key]
            elif self.lacks(field) and (
                column := next((column for column in named if self._fits(field, column)), None)
            ):
                self.take(field, column)

    def _answers_post_id(self) -> bool:
        """Whether `post_id` names the post that a row answers, as it does in a table of comments."""
        is_plain_id = "id" in self.found and self.found["id"].key == "id"
        return not is_plain_id or self.free["postid"].cells.is_duplicated().any()

    def _fits(self, field: str, column: Column) -> bool:
        """Whether a column's values suit the field that its name suggests."""
        if field in ("id", "user_id", *LINK_FIELDS):
            return column.key == key(field) or not column.holds(FLAG, NESTED)
        if not column.sample and field not in ("time", "date", "text"):
            return True
        match field:
            case "time":
                return bool(column.times.count() or column.share(CLOCK))
            case "date":
                return "time" in self.found and self.found["time"].share(CLOCK) > 0
            case "text":
                is_other = column.key != "text" and column.holds(FLAG, NUMBER, NESTED, ADDRESS)
                return bool(column.sample) and not is_other
            case "kind":
                return column.key == "kind" or holds_kinds(column)
            case "label":
                return column.key == "label" or self._holds_labels(column)
            case "is_repost" | "deleted":
                return column.holds(rf"{FLAG}|[01]")
            case "forwarded_from":  # and not the ids of the originals
                return "id" not in self.found or not column.share_in(self.found["id"].row_of)
            case "stated_reposts" | "stated_replies" | "stated_likes":
                return column.holds(NUMBER)
            case "links" | "media" | "address":
                return column.share(r"(?s).*https?://.*") > 0
            case "counted_at" | "edited_at":
                return column.is_dated or column.is_epoch
        return True

    def _holds_labels(self, column: Column) -> bool:
        """Whether a column holds labels, rather than the notes that a desk may keep under `Verdict`."""
        explained = {raw.lower() for raw in self.options.labels}
        odd = [word for word in column.vocabulary if not (is_verdict(word) or CODE.fullmatch(word))]
        is_scheme = column.key != "verdict" and min(column.vocabulary.values(), default=0) > 1
        if not odd or is_scheme or explained & {value.lower() for value in column.sample}:
            return True
        self.notes.append(
            f"The column {column.name!r} was not read as labels, as it holds {odd[0][:30]!r}. "
            f"If it has them, give {flag('label', column.name)}."
        )
        return False


def flag(field: str, name: str = "") -> str:
    return f"--column {field}={name and shlex.quote(name)}"


def holds_kinds(column: Column) -> bool:
    """Whether a column holds kinds of post. Unknown words may occur too, such as `photo` beside `retweet`."""
    kinds = {KIND_WORDS[word] for word in column.vocabulary if word in KIND_WORDS} - {None}
    if column.vocabulary.keys() <= KIND_WORDS.keys():
        return bool(kinds) or column.key in ALIASES["kind"]
    return bool(kinds - {"reply"}) and len(column.vocabulary) <= 12 and column.length < 1


def preferring(columns: Iterable[Column], role: str) -> list[Column]:
    """Keep the columns whose names hint at the role, or all of them if none does."""
    columns = list(columns)
    return [column for column in columns if column.hints(role)] or columns

"""Guessing columns from their values, where their names are unknown. An ambiguous table is refused."""

from collections.abc import Container

from rumorscope.readers.columns import ALIASES, POST_CELL
from rumorscope.readers.grids import Grid
from rumorscope.readers.guessing_links import check_leftovers, find_id, find_links
from rumorscope.readers.labels import is_verdict
from rumorscope.readers.mapping import Mapping, flag, holds_kinds, preferring
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.references import LINK_FIELDS, PARENTS, Reference
from rumorscope.readers.rows import PROFILE
from rumorscope.readers.values import ADDRESS, CLOCK, FLAG, NESTED, NUMBER, Column

SENTENCE = 2.5  # words, which is more than most names have


def mapping_of(file: str, grid: Grid, options: ReadOptions, earlier_ids: Container[str] = ()) -> Mapping:
    """Work out which column holds which field. `earlier_ids` are the ids in the file's earlier sheets."""
    table = Mapping(file, grid, options, earlier_ids)
    _find_listed_news(table)
    if lists_accounts(table.found) and all(column.hints("biography") for column in _texts(table)):
        return table
    if table.is_opaque and not _may_hold_posts(table, grid):
        return table
    for find in (_find_time, _find_kind, _find_text, find_id, find_links, _find_author):
        find(table)
    check_leftovers(table)
    return table


def lists_accounts(fields: Container[str]) -> bool:
    """Whether a table with these fields lists accounts rather than posts."""

    def has(*wanted: str) -> bool:
        return any(field in fields for field in wanted)

    return has(*PROFILE) and has("id", "user_id") and not has("text", "title", "label", "kind", *LINK_FIELDS)


def _may_hold_posts(table: Mapping, grid: Grid) -> bool:
    """Whether a table with unknown column names may hold posts, since folders hold other tables too.

    It needs text and times, or a column that the user named.
    """
    if any(map(POST_CELL.match, grid.names)):
        return False
    is_timed = any(column.is_dated or column.is_epoch or column.is_serial for column in table.left)
    return bool(table.given) or (is_timed and bool(_texts(table)))


def _find_listed_news(table: Mapping) -> None:
    """Use `news_id` as the id in a table that lists news and no responses."""
    found = table.found
    is_news = found.keys() & {"title", "text", "label"} and not found.keys() & {"id", "parent_id", "kind"}
    ids = found.get("news_id")
    if is_news and ids and ids.cells.n_unique() >= 0.9 * len(ids.cells):
        found["id"] = found.pop("news_id")


def _find_time(table: Mapping) -> None:
    if "time" in table.off or {"time", "date"} <= table.found.keys() | table.off:
        return
    named = table.found.get("time")
    if named and not named.share(CLOCK) and (named.share(r".*(\d:\d\d|\d{9}).*") or "time" in table.given):
        return
    others = [column for column in table.left if not column.hints("account", "other_time", *PARENTS)]
    dated = [column for column in others if column.is_dated] or [
        column for column in others if column.is_epoch or column.is_serial
    ]
    if named and named.share(CLOCK):
        table.take_only("date", "the day", preferring(dated, "time"))
        return
    if not named:
        dated = preferring(dated, "time")
        exact = [column for column in dated if column.share(r".*\d:\d\d.*")]
        if exact and all(_is_same_day(exact[0], column) for column in dated):
            dated = exact[:1] if all(exact[0].times.equals(column.times) for column in exact) else exact
        table.take_only("time", "the time", dated)
    if not (day := table.found.get("time")):
        # Its rows are rejected, with the reason.
        table.take_only(
            "time", "the time", [column for column in table.left if column.key in ALIASES["time"]][:1]
        )
    elif day.share(r"[^:]+([ T]00:00(:00)?)?") == 1 and not day.is_epoch:
        clocks = [column for column in others if column.holds(CLOCK) and "duration" not in column.key]
        if clocks:
            table.found["date"] = table.found.pop("time")
            table.take_only("time", "the time of day", clocks)


def _is_same_day(column: Column, other: Column) -> bool:
    return (
        len(column.times) == len(other.times)
        and ((column.times - other.times).dt.total_hours().abs() < 48).all()
    )


def _find_kind(table: Mapping) -> None:
    if table.lacks("kind"):
        table.take_only("kind", "the kind of post", [column for column in table.left if holds_kinds(column)])
    if table.is_opaque and table.lacks("label"):
        labels = [
            column
            for column in table.left
            if all(map(is_verdict, column.vocabulary)) and not column.holds(FLAG)
        ]
        table.take_only("label", "the label", labels)


def _texts(table: Mapping) -> list[Column]:
    """Return the columns that may hold the posts' text, the longest first."""
    written = [
        column
        for column in table.left
        if column.length or (column.hints("text") and column.holds(r"[^\W\d]+"))
    ]
    written = [column for column in written if not column.hints("account", "user_id") or column.length > 8]
    written = preferring((column for column in written if not column.hints("remark")), "text")
    written = [column for column in written if not column.hints("repost_of", "quote_of")] or written
    written.sort(key=lambda column: -column.length)
    return [column for column in written if column.length >= SENTENCE] or [
        column for column in written if column.length * 2 >= written[0].length
    ]


def _find_text(table: Mapping) -> None:
    named = table.found.get("text")
    if "text" in table.given | table.off or (named and named.key == "text"):
        return
    if not named:
        if "title" not in table.found:
            table.take_only("text", "the text", _texts(table))
        if table.lacks("text"):  # it may be filled further down
            empty = [
                column
                for column in table.free.values()
                if column.key in ALIASES["text"] and not column.sample
            ]
            table.take_only("text", "the text", empty)
        return
    longer = [
        column for column in _texts(table) if column.length >= SENTENCE and column.key not in ALIASES["text"]
    ]
    if longer and not named.length:
        table.take_only("text", "the text", longer)
    elif fuller := [column for column in longer if column.filled > 1.5 * named.filled]:
        table.refuse("text", "the text", [named, *fuller])


def _find_author(table: Mapping) -> None:
    if not table.lacks("user_id") or not table.found.keys() & {"text", "title", *LINK_FIELDS}:
        return
    others = [column for column in table.left if not column.hints(*PARENTS, "mention", "count", "other_time")]
    names = [
        column
        for column in others
        if column.filled >= 0.6
        and column.length < 2 * SENTENCE
        and not (column.holds(FLAG, NESTED, CLOCK) or column.is_dated)
    ]
    hinted = [column for column in names if column.hints("account", "user_id")]
    hinted = [column for column in hinted if column.key.endswith("id")] or [
        column
        for column in hinted
        if not column.holds(ADDRESS) and (len(hinted) == 1 or not column.holds(NUMBER))
    ]
    if hinted:
        table.take("user_id", max(hinted, key=lambda column: (column.is_identifier, len(set(column.sample)))))
        return
    if "name" in table.found and table.found["name"].length < SENTENCE:
        table.found["user_id"] = table.found["name"]
        return
    names = [column for column in names if not column.holds(ADDRESS)]
    if table.is_opaque and len(names) == 1 and _differs_from_parents(table, names[0]):
        table.take("user_id", names[0])
    elif table.is_opaque and names and not any(column.hints("id", "text") for column in table.found.values()):
        table.refuse("user_id", "the author", names)
    elif wordy := [column for column in names if not column.holds(NUMBER)]:
        table.notes.append(
            f"No column was read as the author. If one is, give {flag('user_id', wordy[0].name)}."
        )


def _differs_from_parents(table: Mapping, column: Column) -> bool:
    """Whether most responses differ from their parent in this column.

    Authors do, while a topic or a platform stays the same down a thread.
    """
    links = [table.found[field] for field in LINK_FIELDS if field in table.found]
    if column.is_numbering or "id" not in table.found:
        return False
    ids = table.found["id"]
    pairs = [(row, ids.row_of[value]) for link in links for row, value in Reference(link, ids).hits.items()]
    return sum(column.values[row] != column.values[parent] for row, parent in pairs) * 2 > len(pairs)

"""Finds by their values the columns that names did not give away. Where two readings fit, it refuses."""

from collections.abc import Container

from rumorscope.errors import InputError
from rumorscope.readers.columns import ALIASES, POST_CELL
from rumorscope.readers.grids import Grid
from rumorscope.readers.labels import is_verdict
from rumorscope.readers.mapping import Mapping, flag, holds_kinds, preferring
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.references import LINK_FIELDS, NO_PARENT, Reference
from rumorscope.readers.rows import PROFILE
from rumorscope.readers.values import ADDRESS, CLOCK, FLAG, NESTED, NUMBER, Column

PARENTS = ("parent_id", "repost_of", "quote_of")
SENTENCE = 2.5  # words, which is more than most names have


def mapping_of(file: str, grid: Grid, options: ReadOptions, earlier_ids: Container[str] = ()) -> Mapping:
    """`earlier_ids` are those of the file's other sheets."""
    table = Mapping(file, grid, options, earlier_ids)
    _find_listed_news(table)
    if lists_accounts(table.found) and not _texts(table):
        return table
    if table.is_opaque and not _may_hold_posts(table, grid):
        return table
    for find in (_find_time, _find_kind, _find_text, _find_id, _check_links, _find_links, _find_author):
        find(table)
    if table.is_opaque:
        _check_leftovers(table)
    return table


def lists_accounts(fields: Container[str]) -> bool:
    def has(*wanted: str) -> bool:
        return any(field in fields for field in wanted)

    return has(*PROFILE) and has("id", "user_id") and not has("text", "title", "label", "kind", *LINK_FIELDS)


def _may_hold_posts(table: Mapping, grid: Grid) -> bool:
    """Under unknown names, only writing with dates is taken for posts. Folders hold other tables too."""
    if any(map(POST_CELL.match, grid.names)):
        return False
    is_timed = any(column.is_dated or column.is_epoch for column in table.left)
    return bool(table.given) or (is_timed and bool(_texts(table)))


def _find_listed_news(table: Mapping) -> None:
    """In a table of news alone, `news_id` is the row's own."""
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
    dated = [column for column in others if column.is_dated] or [one for one in others if one.is_epoch]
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
        table.take_only("time", "the time", [one for one in table.left if one.key in ALIASES["time"]][:1])
    elif day.share(r"[^:]+([ T]00:00(:00)?)?") == 1 and not day.is_epoch:
        clocks = [column for column in others if column.holds(CLOCK) and "duration" not in column.key]
        if clocks:
            table.found["date"] = table.found.pop("time")
            table.take_only("time", "the time of day", clocks)


def _is_same_day(one: Column, other: Column) -> bool:
    return (
        len(one.times) == len(other.times) and ((one.times - other.times).dt.total_hours().abs() < 48).all()
    )


def _find_kind(table: Mapping) -> None:
    if table.lacks("kind"):
        table.take_only("kind", "the kind of post", [column for column in table.left if holds_kinds(column)])
    if table.is_opaque and table.lacks("label"):
        labels = [one for one in table.left if all(map(is_verdict, one.vocabulary)) and not one.holds(FLAG)]
        table.take_only("label", "the label", labels)


def _texts(table: Mapping) -> list[Column]:
    """The columns that may be the posts' writing, the longest first."""
    written = [one for one in table.left if one.length or (one.hints("text") and one.holds(r"[^\W\d]+"))]
    written = [column for column in written if not column.hints("account", "user_id") or column.length > 8]
    written = preferring((one for one in written if not one.hints("remark")), "text")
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
            empty = [one for one in table.free.values() if one.key in ALIASES["text"] and not one.sample]
            table.take_only("text", "the text", empty)
        return
    longer = [one for one in _texts(table) if one.length >= SENTENCE and one.key not in ALIASES["text"]]
    if longer and not named.length:
        table.take_only("text", "the text", longer)
    elif fuller := [column for column in longer if column.filled > 1.5 * named.filled]:
        table.refuse("text", "the text", [named, *fuller])


def _pointers(table: Mapping) -> list[Column]:
    return [one for one in table.left if not one.hints("account", "user_id", "count") and one.is_identifier]


def _find_id(table: Mapping) -> None:
    """The id is the column that others refer to, even beside a row number that is named `id`."""
    if "id" in table.given | table.off:
        return
    named, free = table.found.get("id"), _pointers(table)
    pointers = [table.found[field] for field in LINK_FIELDS if field in table.found]
    candidates = [one for one in free if one.is_distinct and not (named and one.key == "postid")]
    if named:
        if not candidates or any(Reference(pointer, named).hits for pointer in pointers):
            return
        # A column of links under an unknown name does not outweigh a column named as the id.
        pointers += free if named.is_numbering else []
        candidates = [column for column in candidates if not column.is_numbering]
    else:
        pointers += free
    referred = [ids for ids in candidates if any(Reference(one, ids).is_possible for one in pointers)]
    if not referred and not named:
        inward = [one for one in candidates if one.share_in(table.earlier_ids) < 0.5] or candidates
        referred = [column for column in inward if column.hints("id")]
        if table.is_opaque and not referred:
            referred = [column for column in inward if column.shapes and not column.holds(ADDRESS)]
    table.take_only("id", "the posts' ids", referred)


def _check_links(table: Mapping) -> None:
    """Lets go of columns that are named like links, and hold accounts or topics."""
    found = table.found
    if not (ids := found.get("id")):
        return
    for field in set(PARENTS) & found.keys() - table.given:
        column = found[field]
        stated = [value for value in column.sample if value not in NO_PARENT]
        if column.key == field.replace("_", "") or not stated:
            continue
        accounts = {value for name in ("user_id", "name") if name in found for value in found[name].row_of}
        is_wordy = ids.holds(r".*\d.*") and not any(any(map(str.isdigit, value)) for value in stated)
        is_account = is_wordy or all(value.lstrip("@") in accounts for value in stated)
        if is_account and not Reference(column, ids).hits:
            del found[field]


def _is_topic(table: Mapping) -> bool:
    """Whether `Thread` names subjects, each of several posts that have their own replies."""
    threads, ids, parents = (table.found.get(field) for field in ("news_id", "id", "parent_id"))
    if not (threads and ids and parents) or "news_id" in table.given:
        return False
    is_named = threads.key in ("thread", "cascade") and not threads.holds(r"\d{6,}")
    if not (is_named or (threads.key in ("threadid", "cascadeid") and not threads.shapes)):
        return False
    if threads.share_in(ids.row_of) or threads.share_in(table.earlier_ids):
        return False
    tops = [name for name, parent in zip(threads.values, parents.values, strict=True) if name and not parent]
    return len(set(tops)) < len(tops)


def _find_links(table: Mapping) -> None:
    found = table.found
    if not (ids := found.get("id")):
        return
    references = [Reference(column, ids) for column in _pointers(table)]
    certain = [
        one
        for one in references
        if one.is_certain
        or (one.hint and one.looks_alike)
        or ((one.hint or not one.pointer.is_numbering) and one.pointer.share_in(table.earlier_ids) >= 0.5)
    ]
    # Where a parent and a thread are both unnamed, the parent goes deeper and takes more values.
    certain.sort(key=lambda one: (not one.hint, one.is_flat, -len(set(one.others.values()))))
    for reference in certain:
        _take_link(table, reference)
    doubtful = [one.pointer for one in references if one.is_possible and one not in certain]
    if doubtful and table.lacks("parent_id") and (table.is_opaque or not found.keys() & LINK_FIELDS):
        table.refuse("parent_id", "the ids of the posts that are answered", doubtful)
    if _is_topic(table):
        topics = found.pop("news_id")
        if table.lacks("event"):
            found["event"] = topics


def _take_link(table: Mapping, reference: Reference) -> None:
    column, found = reference.pointer, table.found
    parents = [found[field] for field in PARENTS if field in found]
    is_new = reference.adds_to(parents)
    answers = found.get("parent_id")
    is_thread = reference.is_flat and (
        reference.names_itself or (answers and not Reference(answers, reference.ids).adds_to([column]))
    )
    texts = [found["text"].values[row] or "" for row in reference.others] if "text" in found else []
    is_repost = texts and all(text.startswith("RT @") for text in texts)
    field = reference.hint or ("news_id" if is_thread else "repost_of" if is_repost else "parent_id")
    if field in table.off or (not reference.hint and "parent_id" in table.off):
        return
    if any(column.agrees_with(found[taken]) for taken in LINK_FIELDS if taken in found):
        return
    if field not in found:
        table.take(field, column)
    elif (is_new or table.is_opaque) and not table.off & set(LINK_FIELDS):
        spare = [field for field in LINK_FIELDS if field not in found] or [field]
        raise InputError(
            f"{table.file}: both {found[field].name!r} and {column.name!r} hold the ids of other posts. "
            f"Say what each is, as in {flag(field, found[field].name)} {flag(spare[0], column.name)}. "
            f"With {flag(spare[0])}, the second is left out."
        )


def _find_author(table: Mapping) -> None:
    if not table.lacks("user_id") or not table.found.keys() & {"text", "title", *LINK_FIELDS}:
        return
    others = [column for column in table.left if not column.hints(*PARENTS, "mention", "count", "other_time")]
    names = [
        column
        for column in others
        if column.filled >= 0.5
        and column.length < 2 * SENTENCE
        and not (column.holds(FLAG, NESTED, CLOCK) or column.is_dated)
    ]
    hinted = [column for column in names if column.hints("account", "user_id")]
    hinted = [one for one in hinted if one.key.endswith("id")] or [
        one for one in hinted if not one.holds(ADDRESS) and (len(hinted) == 1 or not one.holds(NUMBER))
    ]
    if hinted:
        table.take("user_id", max(hinted, key=lambda column: (column.is_identifier, len(set(column.sample)))))
        return
    names = [column for column in names if not column.holds(ADDRESS)]
    if table.is_opaque and len(names) == 1 and _differs_from_parents(table, names[0]):
        table.take("user_id", names[0])
    elif table.is_opaque and names:
        table.refuse("user_id", "the author", names)
    elif wordy := [column for column in names if not column.holds(NUMBER)]:
        table.notes.append(
            f"No column was read as the author. If one is, give {flag('user_id', wordy[0].name)}."
        )


def _differs_from_parents(table: Mapping, column: Column) -> bool:
    """Authors answer each other, where a topic or a platform stays the same down a thread."""
    links = [table.found[field] for field in LINK_FIELDS if field in table.found]
    if column.is_numbering or "id" not in table.found:
        return False
    ids = table.found["id"]
    pairs = [(row, ids.row_of[value]) for link in links for row, value in Reference(link, ids).hits.items()]
    return sum(column.values[row] != column.values[parent] for row, parent in pairs) * 2 > len(pairs)


def _check_leftovers(table: Mapping) -> None:
    """Parents that are all absent from the file refer to no row, and still make their rows responses."""
    if "id" in table.found and not table.off & set(LINK_FIELDS):
        links = [table.found[field] for field in LINK_FIELDS if field in table.found]
        references = [Reference(column, table.found["id"]) for column in _pointers(table)]
        if alike := [one.pointer for one in references if one.looks_alike and one.adds_to(links)]:
            field = next((field for field in PARENTS if field not in table.found), "parent_id")
            table.refuse(field, "the ids of the posts that are answered or reposted", alike)

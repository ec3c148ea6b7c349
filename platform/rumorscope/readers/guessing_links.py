"""Finds by their values a table's ids, and the columns that refer to them."""

import re

from rumorscope.errors import InputError
from rumorscope.readers.columns import KIND_WORDS
from rumorscope.readers.mapping import Mapping, flag
from rumorscope.readers.references import LINK_FIELDS, NO_PARENT, PARENTS, Reference
from rumorscope.readers.values import ADDRESS, NESTED, Column

COMMENTED_ON = ("videoid", "noteid", "awemeid")  # what a table of comments calls their post


def _pointers(table: Mapping) -> list[Column]:
    return [one for one in table.left if not one.hints("account", "user_id", "count") and one.is_identifier]


def find_id(table: Mapping) -> None:
    """The id is the column that others refer to, even beside a row number that is named `id`."""
    if "id" in table.given | table.off:
        return
    _check_named_id(table)
    _find_typed_parents(table)
    found, free = table.found, _pointers(table)
    named, pointers = found.get("id"), [found[field] for field in LINK_FIELDS if field in found]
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
    table.take_only("id", "the posts' ids", referred or ([] if named else _unreferred_ids(table, candidates)))
    # Some tools give a post no id but its address.
    for column in (found[field] for field in ("address", "url") if field in found and table.lacks("id")):
        if column.is_distinct and any(Reference(pointer, column).hits for pointer in pointers):
            found["id"] = column


def _check_named_id(table: Mapping) -> None:
    """An id that posts with different words share is something else, if another column has one for each."""
    ids, text = table.found.get("id"), table.found.get("text")
    if not ids or not text or ids.is_distinct:
        return
    others = [column for column in _pointers(table) if column.may_hold_ids and column.is_distinct]
    if any(Reference(ids, column).hits for column in others):
        table.release("id")
    elif others and len({(one, text.values[row]) for row, one in ids.sampled.items()}) > 1.2 * len(
        set(ids.sample)
    ):
        table.refuse("id", "the posts' ids", [ids, *others])


def _find_typed_parents(table: Mapping) -> None:
    """A column of codes that is filled for just the rows that are typed as responses holds their parents."""
    kinds = table.found.get("kind")
    if not kinds or table.found.keys() & LINK_FIELDS or table.off & set(LINK_FIELDS):
        return
    is_response = [bool(KIND_WORDS.get((word or "").lower())) for word in kinds.values]
    aligned = [
        column
        for column in _pointers(table)
        if column.shapes and not column.holds(ADDRESS) and list(map(bool, column.values)) == is_response
    ]
    if len(aligned) == 1 and not all(is_response):
        table.take("parent_id", aligned[0])


def _unreferred_ids(table: Mapping, candidates: list[Column]) -> list[Column]:
    """Where no row refers to another, the id is known by another sheet, by name, or as the only one."""
    own = [column for column in candidates if column.share_in(table.earlier_ids) < 0.5]
    codes = [column for column in own if column.may_hold_ids]
    answers_earlier = any(one.may_hold_ids and one.share_in(table.earlier_ids) for one in table.left)
    if ids := [column for column in codes if column.share_in(table.mentioned)]:
        return ids
    if ids := [column for column in own or candidates if column.hints("id")]:
        return ids
    if table.is_opaque or answers_earlier:
        return [column for column in own or candidates if column.shapes and not column.holds(ADDRESS)]
    return []


def _check_named_links(table: Mapping, ids: Column) -> None:
    """Lets go of columns that are named like links, and hold accounts or nothing."""
    found = table.found
    threads = found.get("news_id")
    if threads and "news_id" not in table.given and set(threads.sample) == {"0"} and "0" not in ids.row_of:
        del found["news_id"]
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
    rows = ((row, ids.row_of[parent]) for row, parent in Reference(parents, ids).hits.items())
    return len(set(tops)) < len(tops) or any(
        threads.values[row] != threads.values[above] for row, above in rows
    )


def find_links(table: Mapping) -> None:
    found = table.found
    if not (ids := found.get("id")):
        return
    _check_named_links(table, ids)
    if ids.key in ("commentid", "cid") and table.lacks("news_id"):
        table.take_only("news_id", "the post", [one for one in table.left if one.key in COMMENTED_ON][:1])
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


def check_leftovers(table: Mapping) -> None:
    """Refuses a table with an unused column that may hold links, as its responses would become posts."""
    if not (ids := table.found.get("id")) or table.off & set(LINK_FIELDS):
        return
    links = [table.found[field] for field in (*LINK_FIELDS, "references") if field in table.found]
    references = [Reference(column, ids) for column in _pointers(table)]
    # Parents that are all absent from the file refer to no row.
    alike = [
        one.pointer
        for one in references
        if (table.is_opaque and one.looks_alike)
        or (one.hint in PARENTS and one.pointer.may_hold_ids and not links)
        if one.adds_to(links)
    ]
    field = next((field for field in PARENTS if field not in table.found), "parent_id")
    if alike:
        table.refuse(field, "the ids of the posts that are answered or reposted", alike)
    for column in () if links else table.left:
        if column.holds(NESTED) and _mentions_others(column, ids):
            raise InputError(
                f"{table.file}: the cells of {column.name!r} hold other posts' ids among more. Give each "
                f"parent's id a column of its own, or read the rows as posts with {flag(field)}."
            )
    suspects = [one.pointer.name for one in references if one.hint == "parent_id" or one.looks_alike]
    if suspects and not links:
        table.notes.append(f"No row was read as a response. If some are, give {flag(field, suspects[0])}.")


def _mentions_others(column: Column, ids: Column) -> bool:
    found = ((row, word) for row, cell in column.sampled.items() for word in re.findall(r"\w{8,}", cell))
    return any(word in ids.row_of and word != ids.values[row] for row, word in found)

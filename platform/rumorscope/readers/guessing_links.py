"""Guessing a table's id column, and the columns that refer to it, from their values."""

import re

from rumorscope.errors import InputError
from rumorscope.readers.columns import KIND_WORDS
from rumorscope.readers.mapping import Mapping, flag
from rumorscope.readers.references import LINK_FIELDS, NO_PARENT, PARENTS, Reference
from rumorscope.readers.values import ADDRESS, NESTED, Column

COMMENTED_ON = ("videoid", "noteid", "awemeid")  # what a table of comments calls their post


def _pointers(table: Mapping) -> list[Column]:
    """Return the unassigned columns that could hold ids of posts."""
    return [
        column
        for column in table.left
        if not column.hints("account", "user_id", "count") and column.is_identifier
    ]


def find_id(table: Mapping) -> None:
    """Choose the id column. A column that others refer to wins, even over a row number named `id`."""
    if "id" in table.given | table.off:
        return
    _check_named_id(table)
    _find_typed_parents(table)
    found, free = table.found, _pointers(table)
    named, pointers = found.get("id"), [found[field] for field in LINK_FIELDS if field in found]
    candidates = [column for column in free if column.is_distinct and not (named and column.key == "postid")]
    if named:
        if not candidates or any(Reference(pointer, named).hits for pointer in pointers):
            return
        # A column of links under an unknown name does not outweigh a column named as the id.
        pointers += free if named.is_numbering else []
        candidates = [column for column in candidates if not column.is_numbering]
    else:
        pointers += free
    referred = [ids for ids in candidates if any(Reference(pointer, ids).is_possible for pointer in pointers)]
    table.take_only("id", "the posts' ids", referred or ([] if named else _unreferred_ids(table, candidates)))
    # Some tools give a post no id but its address.
    for column in (found[field] for field in ("address", "url") if field in found and table.lacks("id")):
        if column.is_distinct and any(Reference(pointer, column).hits for pointer in pointers):
            found["id"] = column


def _check_named_id(table: Mapping) -> None:
    """Check a column named as the id whose values repeat, where another column has an id for each row.

    It is released if it refers to that column. The table is refused if different texts share its values.
    """
    ids, text = table.found.get("id"), table.found.get("text")
    if not ids or not text or ids.is_distinct:
        return
    others = [column for column in _pointers(table) if column.may_hold_ids and column.is_distinct]
    if any(Reference(ids, column).hits for column in others):
        table.release("id")
    elif others:
        versions = {(post_id, text.values[row]) for row, post_id in ids.sampled.items()}
        if len(versions) > 1.2 * len(set(ids.sample)):
            table.refuse("id", "the posts' ids", [ids, *others])


def _find_typed_parents(table: Mapping) -> None:
    """Take as `parent_id` the one column of codes that is filled for exactly the rows typed as responses."""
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
    """Return the candidates for the id where no row refers to another.

    Those that a later sheet mentions come first, then those named like an id, then any column of codes.
    """
    own = [column for column in candidates if column.share_in(table.earlier_ids) < 0.5]
    codes = [column for column in own if column.may_hold_ids]
    answers_earlier = any(column.may_hold_ids and column.share_in(table.earlier_ids) for column in table.left)
    if ids := [column for column in codes if column.share_in(table.mentioned)]:
        return ids
    if ids := [column for column in own or candidates if column.hints("id")]:
        return ids
    if table.is_opaque or answers_earlier:
        return [column for column in own or candidates if column.shapes and not column.holds(ADDRESS)]
    return []


def _check_named_links(table: Mapping, ids: Column) -> None:
    """Unassign the columns that are named like links but hold accounts, or only zeros."""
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
    """Whether the `Thread` column names topics that span several cascades, rather than each row's root."""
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
    """Assign the columns that refer to other rows: parent, repost, quote and thread."""
    found = table.found
    if not (ids := found.get("id")):
        return
    _check_named_links(table, ids)
    if ids.key in ("commentid", "cid") and table.lacks("news_id"):
        table.take_only(
            "news_id", "the post", [column for column in table.left if column.key in COMMENTED_ON][:1]
        )
    references = [Reference(column, ids) for column in _pointers(table)]
    certain = [
        link
        for link in references
        if link.is_certain
        or (link.hint and link.looks_alike)
        or ((link.hint or not link.pointer.is_numbering) and link.pointer.share_in(table.earlier_ids) >= 0.5)
    ]
    # Where a parent and a thread are both unnamed, the parent goes deeper and takes more values.
    certain.sort(key=lambda link: (not link.hint, link.is_flat, -len(set(link.others.values()))))
    for reference in certain:
        _take_link(table, reference)
    doubtful = [link.pointer for link in references if link.is_possible and link not in certain]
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
    """Refuse a table with an unused column that may hold links, as its responses would be read as posts."""
    if not (ids := table.found.get("id")) or table.off & set(LINK_FIELDS):
        return
    links = [table.found[field] for field in (*LINK_FIELDS, "references") if field in table.found]
    references = [Reference(column, ids) for column in _pointers(table)]
    # Parents that are all absent from the file refer to no row.
    alike = [
        link.pointer
        for link in references
        if (table.is_opaque and link.looks_alike)
        or (link.hint in PARENTS and link.pointer.may_hold_ids and not links)
        if link.adds_to(links)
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
    suspects = [link.pointer.name for link in references if link.hint == "parent_id" or link.looks_alike]
    if suspects and not links:
        table.notes.append(f"No row was read as a response. If some are, give {flag(field, suspects[0])}.")


def _mentions_others(column: Column, ids: Column) -> bool:
    found = ((row, word) for row, cell in column.sampled.items() for word in re.findall(r"\w{8,}", cell))
    return any(word in ids.row_of and word != ids.values[row] for row, word in found)

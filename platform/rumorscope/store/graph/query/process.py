"""The process that `bounded.py` starts: requests on standard input, and for each its rows or an error out.

It imports only the engine, so that it starts quickly. Both engines' values come out in one plain form.
It is killed after an error or a cut answer, since Neo4j's driver would wait for the rows that nobody wants.
"""

import faulthandler
import os
import pickle
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

import psutil

from rumorscope.errors import InputError, RumorscopeError, Unavailable

Request = dict[str, Any]
Table = tuple[list[str], list[list[Any]]]

LARGEST_ANSWER = 100 * 2**20
LONGEST_ERROR = 600
GRACE_SECONDS = 2
FEWEST_HOPS, MOST_HOPS = 1000, 60_000


def open_ladybug(file: Any, pool: int, writing: bool = False) -> Any:
    """Ladybug reserves addresses for its pool and its largest size, so under `ulimit -v` both shrink."""
    import ladybug

    sizes = {"buffer_pool_size": pool}
    process = psutil.Process()
    if (
        hasattr(psutil, "RLIMIT_AS")
        and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY
    ):
        third = max(limit - process.memory_info().vms, 2**28) // 3
        sizes = {"buffer_pool_size": min(pool, third), "max_db_size": 2 ** (third.bit_length() - 1)}
    # With compression, 0.22 reads some numbers that were appended to a column as zero.
    return ladybug.Database(file, read_only=not writing, compression=False, **sizes)


def ladybug_error(file: Any, error: Exception) -> Unavailable:
    is_short = any(
        sign in str(error).lower() for sign in ("mmap", "bad_alloc", "buffer manager", "max_db_size")
    )
    advice = (
        "It needs more memory: raise `ulimit -v`, or use Neo4j"
        if is_short
        else "If it is damaged, run `rumorscope rebuild`"
    )
    return Unavailable(f"The graph {file} cannot be used ({error}). {advice}.")


def from_ladybug(request: Request) -> Table:
    import ladybug

    try:
        database = open_ladybug(request["file"], request["megabytes"] * 2**20 * 3 // 4)
    except RuntimeError as error:
        raise ladybug_error(request["file"], error) from None
    connection = ladybug.Connection(database)
    # By default `*` silently stops at 30 hops. Now a walk up a chain meets the row limit first.
    hops = min(max(request["rows"] + 1, FEWEST_HOPS), MOST_HOPS)
    connection.execute(f"CALL var_length_extend_max_depth={hops}")
    try:
        result = connection.execute(request["statement"], request["parameters"])
        columns, rows = result.get_column_names(), plain(result.get_n(request["rows"] + 1))
    except RuntimeError as error:
        raise InputError(f"Ladybug cannot answer the query: {str(error)[:LONGEST_ERROR]}") from None
    for opened in (result, connection, database):
        opened.close()
    return columns, rows


@cache
def _driver(**options: Any) -> Any:
    import neo4j

    return neo4j.GraphDatabase.driver(**options)


def from_neo4j(request: Request) -> Table:
    sys.modules.update(dict.fromkeys(["numpy", "pandas", "polars", "pyarrow"]))  # type: ignore[arg-type]
    import neo4j  # which would otherwise spend a second on importing those

    wanted = request["rows"] + 1
    session = _driver(**request["driver"]).session(
        database=request["database"],
        default_access_mode=neo4j.READ_ACCESS,
        fetch_size=wanted,
        bookmarks=neo4j.Bookmarks.from_raw_values(request["bookmarks"]),
    )
    try:
        transaction = session.begin_transaction(timeout=request["seconds"])
        result = transaction.run(request["statement"], request["parameters"])
        columns, rows = list(result.keys()), plain(result.fetch(wanted))
        if len(rows) < wanted:
            session.close()
        return columns, rows
    except neo4j.exceptions.DriverError as error:
        raise Unavailable(f"Neo4j does not answer: {error}") from None
    except neo4j.exceptions.Neo4jError as error:
        raise InputError(f"Neo4j cannot answer the query: {error.message}") from None


def plain(value: Any) -> Any:
    """A node has `_id` and `_label`; an edge `_label`, `_source` and `_target`; a path `_nodes`, `_edges`."""
    match value:
        case None | str() | int() | float():
            return value
        case datetime():
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        case date():
            return value
        case timedelta():
            return value.total_seconds()
        case Decimal():
            return int(value) if value == int(value) and abs(value) < 2**63 else float(value)
        case {"_NODES": nodes, "_RELS": edges}:
            return {"_nodes": plain(nodes), "_edges": plain(edges)}
        case {"_SRC": source, "_DST": target, "_LABEL": label}:
            return _element(value, _label=label, _source=_offset(source), _target=_offset(target))
        case {"_ID": place, "_LABEL": label}:
            return _element(value, _label=label, _id=_offset(place))
        case dict():
            return {str(name): plain(item) for name, item in value.items()}
    match type(value).__name__:  # by name, since Neo4j's driver may not be installed
        case "list" | "Record":
            return [plain(item) for item in value]
        case "Node":
            return _element(value, _label=min(value.labels, default=None), _id=value.element_id)
        case "Path":
            return {"_nodes": plain(list(value.nodes)), "_edges": plain(list(value.relationships))}
        case "Date" | "DateTime":
            return plain(value.to_native())
    if hasattr(value, "start_node"):
        source, target = (node.element_id for node in value.nodes)
        return _element(value, _label=value.type, _source=source, _target=target)
    return str(value)


def _element(properties: Any, **identity: Any) -> dict[str, Any]:
    stated = {name: item for name, item in properties.items() if item is not None and name[0] != "_"}
    return identity | plain(stated)


def _offset(place: dict[str, int]) -> str:
    return f"{place['table']}:{place['offset']}"


def _reply(request: Request) -> bytes:
    try:
        reply = pickle.dumps({"ladybug": from_ladybug, "neo4j": from_neo4j}[request["engine"]](request))
        if len(reply) > LARGEST_ANSWER:
            raise InputError(f"The answer is over {LARGEST_ANSWER // 2**20} MB. Ask for less.")
    except RumorscopeError as error:
        return pickle.dumps(error)
    return reply


def main() -> None:
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        # Ends this process in time even if its parent has been killed.
        faulthandler.dump_traceback_later(request["seconds"] + GRACE_SECONDS, exit=True)
        sys.stdout.buffer.write(_reply(request))
        sys.stdout.flush()
        faulthandler.cancel_dump_traceback_later()
    os._exit(0)  # without waiting for an engine's open result


if __name__ == "__main__":
    main()

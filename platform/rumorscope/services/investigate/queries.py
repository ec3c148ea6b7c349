"""Investigations: the files in `cypher/investigate/`, users' saved queries, and free Cypher.

Each passes the same guard and runs under the same limits. A query may start with a comment that describes
it, then a comment `$NAME: TYPE [= DEFAULT]` for each parameter.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from threading import BoundedSemaphore
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from rumorscope.errors import InputError
from rumorscope.services import current_graph
from rumorscope.services.claims.stories.listing import current_id
from rumorscope.services.workspace import Workspace
from rumorscope.store import bundled, sql
from rumorscope.store.graph.query import guard
from rumorscope.store.graph.query.bounded import Answer, Limits
from rumorscope.store.sql.tables import saved_queries

PARAMETER = re.compile(r"^// *\$(?P<name>\w+): *(?P<type>\w+)(?: *= *(?P<default>.*?))?[ \r]*$", re.MULTILINE)
DESCRIPTION = re.compile(r"\s*// *([^$\s][^\r\n]*)")
NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
TYPES: dict[str, Any] = {
    "integer": Annotated[int, Field(ge=0, lt=2**31)],
    "number": FiniteFloat,
    "text": Annotated[str, Field(max_length=10_000)],
    "story": Annotated[
        int, Field(ge=0, lt=2**31)
    ],  # an id, which becomes the key of the story that it leads to
}
MOST_ROWS, MOST_SECONDS = 1_000_000, 3600
RUNNING = BoundedSemaphore(4)  # each is a process, with memory of its own


def named_queries(workspace: Workspace) -> list[dict[str, Any]]:
    """The library, and then the queries saved in the workspace."""
    saved = workspace.sql.rows(saved_queries.select().order_by("name"))
    return [
        *_library(workspace).values(),
        *(_described(row["name"], row["text"], saved=True) for row in saved),
    ]


def _library(workspace: Workspace) -> dict[str, dict[str, Any]]:
    return _library_for("neo4j" if workspace.settings.graph_url else "ladybug")


@cache
def _library_for(engine: str) -> dict[str, dict[str, Any]]:
    """A query that the engines have no common words for is in a folder of each."""
    folder = bundled("cypher") / "investigate"
    files = sorted((*folder.glob("*.cypher"), *folder.glob(f"{engine}/*.cypher")), key=lambda file: file.name)
    return {file.stem: _described(file.stem, file.read_text(encoding="utf-8"), saved=False) for file in files}


def find_query(workspace: Workspace, name: str) -> dict[str, Any]:
    queries = {query["name"]: query for query in named_queries(workspace)}
    if name not in queries:
        raise InputError(f"There is no query {name!r}: choose one of {', '.join(queries)}")
    return queries[name]


def run_query(
    workspace: Workspace,
    name: str,
    given: Mapping[str, Any],
    rows: int | None = None,
    seconds: float | None = None,
) -> Answer:
    return run_cypher(workspace, find_query(workspace, name)["cypher"], given, rows, seconds)


def story_key(workspace: Workspace, story: int) -> str:
    """The graph's key for the story to which this id leads."""
    with workspace.sql.transaction() as connection:
        return str(current_id(connection, story))


def run_cypher(
    workspace: Workspace,
    text: str,
    given: Mapping[str, Any] | None = None,
    rows: int | None = None,
    seconds: float | None = None,
) -> Answer:
    """`rows` and `seconds` replace the limits in the settings."""
    checked, settings = guard.check(text), workspace.settings
    limits = Limits(
        settings.query_rows if rows is None else rows,
        settings.query_seconds if seconds is None else seconds,
        settings.query_megabytes,
    )
    if not (0 < limits.rows <= MOST_ROWS and 0 < limits.seconds <= MOST_SECONDS):
        raise InputError(f"A query's limits are 1 to {MOST_ROWS:,} rows, and up to {MOST_SECONDS:,} seconds")
    values = _values(workspace, text, given or {})
    # Ladybug would otherwise make every row before it gave the first.
    statement = checked.statement + (f"\nLIMIT {limits.rows + 1}" if checked.takes_limit else "")
    graph = current_graph(workspace)
    with RUNNING:
        return graph.ask(statement, values, limits)


def for_neo4j_tools(workspace: Workspace, text: str, given: Mapping[str, Any]) -> str:
    """The query after a `:param` line, as Neo4j Browser and cypher-shell take it."""
    pairs = [
        f"{name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in _values(workspace, text, given).items()
    ]
    return f":param {{{', '.join(pairs)}}};\n{text}" if pairs else text


def save_query(workspace: Workspace, name: str, text: str) -> dict[str, Any]:
    """Replaces a saved query of that name."""
    if not NAME.fullmatch(name):
        raise InputError("A query's name takes up to 64 lower-case letters, digits and hyphens")
    if name in _library(workspace):
        raise InputError(f"{name} is one of Rumorscope's own queries: choose another name")
    query = _described(name, text, saved=True)
    for parameter in query["parameters"]:
        if parameter["default"] is not None:
            _value(parameter, parameter["default"])
    with workspace.lock("queries"):
        workspace.sql.execute(
            saved_queries.delete().filter_by(name=name), saved_queries.insert().values(name=name, text=text)
        )
    return query


def delete_query(workspace: Workspace, name: str) -> None:
    if not find_query(workspace, name)["saved"]:
        raise InputError(f"{name} is one of Rumorscope's own queries, and cannot be deleted")
    workspace.sql.execute(saved_queries.delete().filter_by(name=name))


def erase_ids(connection: sa.Connection, ids: list[str]) -> None:
    """Takes the ids of erased accounts or cascades out of the saved queries' strings and defaults."""
    for row in list(sql.stream(connection, saved_queries.select())):
        text = row["text"]
        for one in map(re.escape, ids):
            text = re.sub(rf"(?m)(?<=['\":]){one}(?=['\"])|(?<=text = ){one}(?=\s*$)", "forgotten", text)
        connection.execute(saved_queries.update().filter_by(name=row["name"]).values(text=text))


def _described(name: str, text: str, saved: bool) -> dict[str, Any]:
    found = DESCRIPTION.match(text)
    description = found[1] if found else ""
    return {
        "name": name,
        "description": description,
        "parameters": parameters_of(text),
        "cypher": text,
        "saved": saved,
    }


def parameters_of(text: str) -> list[dict[str, Any]]:
    """One that is not declared is text. One with no default must be given."""
    declared = {match["name"]: match.groupdict() for match in PARAMETER.finditer(text)}
    for name in guard.check(text).parameters:
        declared.setdefault(name, {"name": name, "type": "text", "default": None})
    for parameter in declared.values():
        if parameter["type"] not in TYPES:
            raise InputError(f"The type of ${parameter['name']} must be one of {', '.join(TYPES)}")
        parameter["default"] = parameter["default"] and parameter["default"].strip("'\"")
    return list(declared.values())


def _values(workspace: Workspace, text: str, given: Mapping[str, Any]) -> dict[str, Any]:
    parameters = {parameter["name"]: parameter for parameter in parameters_of(text)}
    if unknown := given.keys() - parameters.keys():
        raise InputError(
            f"This query has no parameter {min(unknown)!r}. It has: {', '.join(parameters) or 'none'}"
        )
    values = {name: _value(one, given.get(name, one["default"])) for name, one in parameters.items()}
    return values | {
        name: story_key(workspace, value)
        for name, value in values.items()
        if parameters[name]["type"] == "story"
    }


def _value(parameter: dict[str, Any], given: Any) -> Any:
    if given is None:
        raise InputError(f"This query needs --param {parameter['name']}=...")
    try:
        return TypeAdapter(TYPES[parameter["type"]]).validate_python(given)
    except ValidationError as error:
        raise InputError(
            f"--param {parameter['name']}={str(given)[:80]}: {error.errors()[0]['msg']}"
        ) from None

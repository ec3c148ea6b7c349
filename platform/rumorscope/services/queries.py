"""Named investigations: the files in `cypher/investigate/`.

A file starts with a comment that describes it, then a comment `$NAME: TYPE [= DEFAULT]` for each parameter.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store import bundled
from rumorscope.store.graph import cypher

PARAMETER = re.compile(r"^// \$(?P<name>\w+): (?P<type>\w+)(?: = (?P<default>.*))?$", re.MULTILINE)
TYPES: dict[str, Any] = {"integer": Annotated[int, Field(ge=0, lt=2**31)], "number": FiniteFloat, "text": str}


def named_queries() -> list[dict[str, Any]]:
    return [
        {
            "name": file.stem,
            "description": text.splitlines()[0].removeprefix("// "),
            "parameters": [match.groupdict() for match in PARAMETER.finditer(text)],
        }
        for file in sorted((bundled("cypher") / "investigate").glob("*.cypher"))
        for text in cypher(f"investigate/{file.stem}")
    ]


def run_query(workspace: Workspace, name: str, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    queries = {query["name"]: query["parameters"] for query in named_queries()}
    if name not in queries:
        raise InputError(f"There is no query {name!r}: choose one of {', '.join(queries)}")
    parameters = {parameter["name"]: parameter for parameter in queries[name]}
    if unknown := given.keys() - parameters.keys():
        raise InputError(
            f"{name} has no parameter {min(unknown)!r}. It has: {', '.join(parameters) or 'none'}"
        )
    values = {
        key: _value(parameter, given.get(key, parameter["default"])) for key, parameter in parameters.items()
    }
    with workspace.graph.reading() as session:
        return session.read(f"investigate/{name}", **values).to_dicts()


def _value(parameter: dict[str, Any], given: Any) -> Any:
    if given is None:
        raise InputError(f"This query needs --param {parameter['name']}=...")
    try:
        return TypeAdapter(TYPES[parameter["type"]]).validate_python(given)
    except ValidationError as error:
        raise InputError(f"--param {parameter['name']}={given}: {error.errors()[0]['msg']}") from None

"""Prints docs/reference.md, from the commands' own help."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from rumorscope.cli import app

INTRODUCTION = """# Command reference

`make docs` writes this page from the commands' own help. [Commands](commands.md) has the exit codes, the
JSON and the settings. What ends in `...` can be repeated."""


def sections(group: Any, path: str) -> Iterator[str]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from sections(command, f"{path} {name}")
            continue
        yield f"## {path} {name}\n\n{command.help}"
        if rows := [f"| `{spelling(one)}` | {meaning(one)} |" for one in command.params]:
            yield "\n".join(["| Takes | Means |", "|---|---|", *rows])


def spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    more = "..." if parameter.multiple or parameter.nargs == -1 else ""
    if parameter.param_type_name == "argument":
        return f"{value}{more}" if parameter.required else f"[{value}{more}]"
    flags = " / ".join(parameter.opts + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {value}{more}"


def meaning(parameter: Any) -> str:
    sentences = [parameter.help or ""]
    if parameter.required and parameter.param_type_name == "option":
        sentences.append("Required.")
    elif parameter.default is not None and parameter.default is not False:
        sentences.append(f"Default: {'on' if parameter.default is True else parameter.default}.")
    return " ".join(sentences).strip().replace("|", r"\|")


def reference() -> str:
    return "\n\n".join([INTRODUCTION, *sections(get_command(app), "rumorscope")])


if __name__ == "__main__":
    print(reference())

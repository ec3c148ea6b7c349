"""Neo4j, Postgres and Valkey on this machine, with no Docker."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rumorscope_workers.stack.control import Stack

__all__ = ["Stack"]


def __getattr__(name: str) -> Any:
    # Every CLI call imports this package to mount its commands, so it loads nothing until asked.
    if name != "Stack":
        raise AttributeError(name)
    from rumorscope_workers.stack.control import Stack

    return Stack

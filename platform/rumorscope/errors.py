"""Errors that a user can act on. The CLI prints them without a traceback."""


class RumorscopeError(Exception):
    exit_code = 1


class InputError(RumorscopeError, ValueError):
    """A file, flag or setting is wrong. The message names the cause and, where there is one, the fix."""

    exit_code = 2


class NotFound(InputError):
    """There is no such cascade, story or watch."""


class NotAllowed(InputError):
    """The member's role does not allow it."""


class Unavailable(RumorscopeError):
    """A server, a worker or a pretrained model cannot be had at present."""


class StoreDown(Unavailable):
    """A server did not answer. It may be restarting, so the work is worth another try."""


def check_format(what: str, found: int, known: int) -> None:
    if found > known:
        raise InputError(
            f"{what} has format {found}, and this Rumorscope reads up to {known}. "
            "Nothing was changed: upgrade Rumorscope."
        )

"""Naming a server without giving away its password."""

from urllib.parse import urlsplit

from rumorscope.errors import InputError


def without_secrets(setting: str, url: str) -> str:
    """Return a URL without its credentials and query.

    A URL that would be misread is refused, since a driver's error could then quote part of the password.
    """
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port else ""
        is_whole = bool(parts.hostname) and parts.netloc.count("@") == url.count("@") <= 1
    except ValueError:
        is_whole = False
    if not is_whole:
        raise InputError(
            f"{setting} is not like SCHEME://USER:PASSWORD@HOST:PORT. "
            "In a password, write @ as %40, / as %2F, ? as %3F and # as %23."
        )
    return f"{parts.scheme}://{parts.hostname}{port}{parts.path}"

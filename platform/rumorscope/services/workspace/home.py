"""The home: a private folder on this host, with the embedded stores and copies of what SQL holds."""

import stat
from contextlib import suppress
from pathlib import Path

from rumorscope.errors import InputError, check_format
from rumorscope.store.files import atomically

HOME_FORMAT = 1
FOLDERS = ("cache", "graph", "locks", "rejected")


def prepare_home(home: Path) -> None:
    marker = home / "format"
    try:
        if marker.exists():
            check_format(f"The workspace {home}", int(marker.read_text()), HOME_FORMAT)
        else:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomically(marker) as partial:
                partial.write_text(f"{HOME_FORMAT}\n")
        for name in FOLDERS:
            (home / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"RUMORSCOPE_HOME: {home} cannot be used: {error.strerror}") from None
    make_private(home, *(home / name for name in FOLDERS))


def make_private(*paths: Path) -> None:
    """Take away all access but the owner's. A folder that is everyone's, as /tmp is, is left alone."""
    for path in paths:
        with suppress(OSError):  # it is another user's, or gone
            mode = path.stat().st_mode
            if mode & 0o077 and not mode & stat.S_ISVTX:
                path.chmod(stat.S_IMODE(mode) & ~0o077)

"""Who may use the dashboard and the API. Only hashes of passwords, sessions and tokens are stored."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from hashlib import sha256

import sqlalchemy as sa
from werkzeug.security import check_password_hash, generate_password_hash

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import credentials, members, now, visits

ROLES = VIEWER, REVIEWER, ADMIN = "viewer", "reviewer", "admin"  # each may do all that those before it may
PASSWORD, SESSION, TOKEN = "password", "session", "token"
NAME = re.compile(r"\w[\w.@-]{0,63}")
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 1000
SESSION_LIFE = timedelta(days=14)
HAS_PASSWORD = sa.exists().where(credentials.c.member == members.c.name, credentials.c.kind == PASSWORD)


@dataclass(frozen=True)
class Member:
    name: str
    role: str

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def list_members(workspace: Workspace) -> list[Row]:
    return workspace.sql.rows(sa.select(members, HAS_PASSWORD.label("has_password")).order_by("name"))


def has_admin(workspace: Workspace) -> bool:
    """Whether the team has an admin who can sign in."""
    return any(member["role"] == ADMIN and member["has_password"] for member in list_members(workspace))


def set_member(workspace: Workspace, name: str, role: str | None = None, password: str | None = None) -> None:
    """Add or change a member. A new password ends the member's sessions."""
    if not NAME.fullmatch(name := _folded(name)):
        raise InputError("A member's name takes up to 64 letters, digits, dots, hyphens and @")
    if role not in (None, *ROLES):
        raise InputError(f"--role {role}: choose one of {', '.join(ROLES)}")
    if password is not None and not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"A password takes {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters")
    roles = {member["name"]: member["role"] for member in list_members(workspace)}
    changes: list[sa.Executable] = [
        members.delete().filter_by(name=name),
        members.insert().values(name=name, role=role or roles.get(name, VIEWER)),
    ]
    if password is not None:
        changes += [
            credentials.delete().where(credentials.c.member == name, credentials.c.kind != TOKEN),
            credentials.insert().values(member=name, kind=PASSWORD, digest=generate_password_hash(password)),
        ]
    _keeping_an_admin(workspace, name, *changes)


def remove_member(workspace: Workspace, name: str) -> None:
    """Remove a member, with their sessions and tokens. Their reviews stay."""
    name = known(workspace, name)
    _keeping_an_admin(
        workspace,
        name,
        members.delete().filter_by(name=name),
        *(table.delete().filter_by(member=name) for table in (credentials, visits)),
    )


def _keeping_an_admin(workspace: Workspace, name: str, *changes: sa.Executable) -> None:
    """Make the changes, unless the team would lose its last admin, or the last who can sign in."""
    admins = sa.select(members.c.name).filter_by(role=ADMIN)
    kinds = admins, admins.where(HAS_PASSWORD)
    with workspace.sql.exclusive() as connection:
        needed = [kind for kind in kinds if connection.scalar(kind)]
        for change in changes:
            connection.execute(change)
        if not all(connection.scalar(kind) for kind in needed):
            raise InputError(f"{name} is the team's last admin. Make another, with a password, first.")


def sign_in(workspace: Workspace, name: str, password: str) -> str | None:
    """Check a password, and return a new session's secret or None.

    An unknown name takes as long to refuse as a wrong password.
    """
    query = sa.select(credentials.c.digest).filter_by(member=(name := _folded(name)), kind=PASSWORD)
    stored = workspace.sql.values(query) if NAME.fullmatch(name) else []
    if not check_password_hash(stored[0] if stored else _decoy(), password) or not stored:
        return None
    workspace.sql.execute(credentials.delete().where(credentials.c.expires_at < now()))
    return _issue(workspace, member=name, kind=SESSION, expires_at=now() + SESSION_LIFE)["token"]


def sign_out(workspace: Workspace, secret: str) -> None:
    workspace.sql.execute(credentials.delete().filter_by(kind=SESSION, digest=_digest(secret)))


def holder_of(workspace: Workspace, kind: str, secret: str) -> Member | None:
    found = workspace.sql.rows(
        members.select()
        .join(credentials, credentials.c.member == members.c.name)
        .where(credentials.c.kind == kind, credentials.c.digest == _digest(secret))
        .where(credentials.c.expires_at.is_(None) | (credentials.c.expires_at > now()))
    )
    return Member(**found[0]) if found else None


def add_token(workspace: Workspace, member: str, label: str | None = None) -> Row:
    """Issue an API token that acts as the member, in their role at the time of use. It is shown only once."""
    return _issue(workspace, member=known(workspace, member), kind=TOKEN, label=label)


def list_tokens(workspace: Workspace) -> list[Row]:
    columns = credentials.c["id", "member", "label", "created_at"]
    return workspace.sql.rows(sa.select(*columns).filter_by(kind=TOKEN).order_by("id"))


def revoke_token(workspace: Workspace, number: int) -> None:
    if number not in (token["id"] for token in list_tokens(workspace)):
        raise InputError(f"There is no token {number}. `rumorscope tokens list` lists them.")
    workspace.sql.execute(credentials.delete().filter_by(id=number))


def _issue(workspace: Workspace, **fields: object) -> Row:
    secret = f"rs_{secrets.token_urlsafe(32)}"
    issuing = credentials.insert().values(digest=_digest(secret), **fields).returning(credentials.c.id)
    return {"id": workspace.sql.values(issuing)[0], "token": secret}


def known(workspace: Workspace, name: str) -> str:
    """Return a member's stored name, refusing an unknown one."""
    if _folded(name) not in (member["name"] for member in list_members(workspace)):
        raise InputError(f"There is no member {name!r}. `rumorscope members add` adds one.")
    return _folded(name)


def _folded(name: str) -> str:
    return name.strip().casefold()


def _digest(secret: str) -> str:
    """Hash a session or token. With 256 random bits, it needs no slow hash."""
    return sha256(secret.encode()).hexdigest()


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex())

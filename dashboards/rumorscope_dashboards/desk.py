"""What every request works with."""

import secrets
from dataclasses import dataclass, field
from typing import cast

from flask import current_app, g
from werkzeug.local import LocalProxy

from rumorscope.services import Workspace
from rumorscope.services.admin.access import Member
from rumorscope.services.jobs.runs import Runner


@dataclass(frozen=True)
class Desk:
    workspace: Workspace
    runner: Runner
    host: str = "127.0.0.1"
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)  # of the link

    @property
    def public_origin(self) -> str:
        return (self.workspace.settings.public_url or "").rstrip("/").lower()

    @property
    def largest_upload(self) -> int:
        return self.workspace.settings.upload_megabytes * 2**20


desk = cast(Desk, LocalProxy(lambda: current_app.extensions["desk"]))
member = cast(Member, LocalProxy(lambda: g.member))

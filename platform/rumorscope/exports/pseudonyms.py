"""Pseudonyms for accounts: the same in every export of a workspace, and irreversible without its key."""

import hmac
import re
from dataclasses import dataclass

# Each alternative ends with the part that names someone.
NAMED = re.compile(
    r"""(?P<did> did:(?:plc|web):[\w.-]+ )
    | (?P<address> (?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,} )
    | [@＠] (?P<mention> [\w·-]+ (?:(?:\.[a-z0-9-]+)*\.[a-z]{2,}(?![a-z]))? (?:@[a-z0-9.-]*[a-z])? )
    | (?<![a-z0-9]) (?:
        u(?:ser)? | (?<!pic\.)(?:twitter|x|facebook|instagram)\.com | weibo\.(?:com|cn)(?:/[un])? | t\.me
        | bsky\.app/profile | users | (?<=/)p(?=/[\w.-]+/\d+$)
      ) / (?P<page> did:\w+:[\w.-]+ | [\w%-]+(?:\.[\w-]+)* )""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Pseudonyms:
    """Replaces the accounts' names on one platform by keyed hashes. With no key, every name stays."""

    key: bytes | None
    platform: str

    def account(self, account: str | None) -> str | None:
        return account and self._hashed(account)

    def text(self, text: str | None) -> str | None:
        """Replace mentions, mail addresses and the names in links to profiles."""

        def replaced(found: re.Match[str]) -> str:
            name = found[str(found.lastgroup)]
            return found[0].removesuffix(name) + self._hashed(name.lower())

        return NAMED.sub(replaced, text) if text and self.key else text

    def post(self, post_id: str, author: str | None = None) -> str:
        """Replace the account within a post's id. Bluesky, the fediverse and others build ids from it."""
        post_id = self.text(post_id) or post_id
        if not author or author == post_id or author not in post_id:
            return post_id
        return re.sub(rf"(?<![^\W_]){re.escape(author)}(?![^\W_])", lambda _: self._hashed(author), post_id)

    def _hashed(self, name: str) -> str:
        if self.key is None:
            return name
        return "account-" + hmac.digest(self.key, f"{self.platform}:{name}".encode(), "sha256").hex()[:16]

"""What a watch looks for and where, as a user types it. Importing this costs little."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from rumorscope.errors import InputError
from rumorscope.folding import words_of

SOURCES = BLUESKY, MASTODON, FACT_CHECKS = ("bluesky", "mastodon", "fact-checks")
MOST_TERMS, LONGEST_TERM, LONGEST_ADDRESS = 1000, 300, 2000
LONGEST_PAUSE = 7 * 86_400
SECRET_PARAMETER = re.compile("key|token|secret|auth|sig|pass|credential", re.IGNORECASE)
HOST = r"(?:[\w-]+\.)+[\w-]+"
ACCOUNTS = {
    BLUESKY: (rf"did:[a-z]+:[\w.:%-]+|{HOST}", "a handle such as ana.bsky.social, or a DID"),
    MASTODON: (r"[\w.-]+(?:@[\w.:-]+)?", "a name such as ana or ana@mastodon.social"),
}
UNUSED = {
    BLUESKY: ("feed", "token", "every"),
    MASTODON: ("domains", "feed"),
    FACT_CHECKS: ("tags", "accounts"),
}


@dataclass(frozen=True)
class Options:
    words: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    server: str | None = None  # it stands in for every address of the source
    feed: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    every: float | None = None  # seconds between two askings

    def checked(self, source: str) -> Self:
        """Return the options in their plain spelling, or say what the source cannot do with them."""
        if source not in SOURCES:
            raise InputError(f"--source {source[:40]}: expected one of {', '.join(SOURCES)}")
        for name in UNUSED[source]:
            if getattr(self, name):
                raise InputError(f"A watch of {source} takes no --{name.removesuffix('s')}.")
        if self.every is not None and not 0.1 <= self.every <= LONGEST_PAUSE:
            raise InputError("--every: expected a time between 0.1 seconds and 7 days")
        token = (self.token or "").strip()
        if not re.fullmatch(r"[!-~]{0,2000}", token):
            raise InputError("--token holds a space, or a character that no token has.")
        words = [word.strip() for word in self.words]
        are_tags = [word for word in words if source == MASTODON or (source == BLUESKY and word[:1] == "#")]
        return replace(
            self,
            words=_terms("word", (word for word in words if word not in are_tags), _word),
            tags=_terms("tag", [*self.tags, *are_tags], _tag),
            domains=_terms("domain", self.domains, _domain),
            accounts=_terms("account", self.accounts, lambda account: _account(source, account)),
            languages=_terms("language", self.languages, _language),
            server=server_address(self.server) if self.server else None,
            feed=_web_address("--feed", self.feed).geturl() if self.feed else None,
            token=token or None,
        )._completed(source)

    def _completed(self, source: str) -> Self:
        if source == BLUESKY and not any(
            (self.words, self.tags, self.domains, self.accounts, self.languages)
        ):
            raise InputError("Say what to look for, with --word, --tag, --domain, --account or --language.")
        if source == MASTODON and not self.server:
            raise InputError("Name the Mastodon server to ask, with --server.")
        if source == MASTODON and not (self.tags or self.accounts):
            raise InputError("Say what to look for, with --tag or --account.")
        if source != FACT_CHECKS:
            return self
        if self.server and not any((self.feed, self.token, self.words, self.domains)):
            return replace(self, server=None, feed=self.server)
        if self.feed and any((self.token, self.words, self.domains, self.languages, self.server)):
            raise InputError("A --feed is taken whole. Add another watch to search Google's fact-checks.")
        if not self.feed and not (self.token and (self.words or self.domains)):
            raise InputError("Name a --feed, or give your Google key as --token with a --word or a --domain.")
        return self


def server_address(typed: str) -> str:
    address = _web_address("--server", re.sub("^ws(?=s?://)", "http", typed.strip()))
    if address.query or "@" in address.netloc:
        raise InputError("--server takes no password and no query. Give a token with --token.")
    return address.geturl().rstrip("/")


def without_secrets(feed: str) -> str:
    """Return a feed's address without its password, and without the parameters that may be keys."""
    address = urlsplit(feed)
    parameters = parse_qsl(address.query, keep_blank_values=True)
    plain = [pair for pair in parameters if not SECRET_PARAMETER.search(pair[0])]
    query = address.query if plain == parameters else urlencode(plain)
    return address._replace(netloc=address.netloc.rpartition("@")[2], query=query).geturl()


def _web_address(flag: str, typed: str) -> SplitResult:
    """Parse an HTTP address. The error leaves the address out, since it may hold a key."""
    typed = typed.strip()
    try:
        address = urlsplit(typed if "://" in typed else f"https://{typed}")
        is_web = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_web = False
    if not is_web or len(typed) > LONGEST_ADDRESS or not typed.isprintable() or " " in typed:
        raise InputError(f"{flag}: expected an address such as https://example.org")
    return address._replace(fragment="")


def _terms(flag: str, typed: Iterable[str], plain: Callable[[str], str]) -> list[str]:
    terms = [term.strip() for term in typed if term.strip()]
    if len(terms) > MOST_TERMS or any(len(term) > LONGEST_TERM or "\0" in term for term in terms):
        raise InputError(f"--{flag}: a watch takes up to {MOST_TERMS:,}, of {LONGEST_TERM} characters each")
    return list(dict.fromkeys(map(plain, terms)))


def _word(typed: str) -> str:
    if not words_of(typed):
        raise InputError(f"--word {typed}: it has no letter or digit")
    return typed


def _tag(typed: str) -> str:
    if not words_of(tag := typed.lstrip("#＃")) or re.search(r"[\s/?#]", tag):
        raise InputError(f"--tag {typed}: a tag is one word, and Mastodon is searched by tags alone")
    return tag


def _domain(typed: str) -> str:
    host = (_web_address("--domain", typed).hostname or "").removeprefix("www.")
    if not re.fullmatch(HOST, host):
        raise InputError(f"--domain {typed}: expected a name such as example.org")
    return host


def _account(source: str, typed: str) -> str:
    """Check and normalise an account, which may be given by the address of its page."""
    account = re.sub(r"^https://bsky\.app/profile/", "", typed.rstrip("/"))
    account = re.sub(r"^https?://([^/]+)/@([^@/]+)$", r"\2@\1", account).lstrip("@")
    pattern, expected = ACCOUNTS[source]
    if not re.fullmatch(pattern, account):
        raise InputError(f"--account {typed}: expected {expected}")
    return account if account.startswith("did:") else account.lower()


def _language(typed: str) -> str:
    if not (found := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", typed.lower())):
        raise InputError(f"--language {typed}: expected a code such as en or pt")
    return found[1]

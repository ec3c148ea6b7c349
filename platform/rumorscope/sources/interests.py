"""Whether a Bluesky post is one that a watch looks for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from rumorscope.folding import words_of
from rumorscope.sources.options import Options


class Interests:
    """Any word, tag, domain or account is enough. Languages narrow those or, alone, choose by themselves."""

    def __init__(self, options: Options, accounts: Iterable[str]) -> None:
        self.accounts, self.languages = set(accounts), set(options.languages)
        self.tags = {tuple(words_of(tag)) for tag in options.tags}
        self.domains = tuple(f".{domain}" for domain in options.domains)
        self.phrases: dict[str, list[str]] = defaultdict(list)  # by their first word
        for words in map(words_of, options.words):
            self.phrases[words[0]].append(f" {' '.join(words)} ")
        self.by_language_alone = not any((options.words, options.tags, options.domains, options.accounts))

    def match(self, author: str, post: dict[str, Any]) -> bool:
        if self.languages:
            stated = {code.partition("-")[0].lower() for code in post.get("langs") or ()}
            if self.languages.isdisjoint(stated) and (stated or self.by_language_alone):
                return False
        return (
            self.by_language_alone
            or author in self.accounts
            or bool(self.phrases and self._has_phrase(post["text"]))
            or bool(self.tags and any(tuple(words_of(tag)) in self.tags for tag in _tags(post)))
            or bool(self.domains and any(f".{host}".endswith(self.domains) for host in _hosts(post)))
        )

    def _has_phrase(self, text: str) -> bool:
        words = words_of(text)
        if self.phrases.keys().isdisjoint(words):
            return False
        spaced = f" {' '.join(words)} "
        return any(
            phrase in spaced for first in self.phrases.keys() & words for phrase in self.phrases[first]
        )


def _features(post: dict[str, Any], name: str) -> Iterator[str]:
    return (one[name] for facet in post.get("facets") or () for one in facet["features"] if name in one)


def _tags(post: dict[str, Any]) -> Iterator[str]:
    """Some apps mark no tags, so those in the text count too."""
    yield from _features(post, "tag")
    yield from post.get("tags") or ()
    if "#" in post["text"]:
        yield from (word for word in post["text"].split() if word.startswith("#"))


def _hosts(post: dict[str, Any]) -> Iterator[str | None]:
    embed = post.get("embed") or {}
    card = (embed.get("media") or embed).get("external")
    return (urlsplit(link).hostname for link in (*_features(post, "uri"), *([card["uri"]] if card else ())))

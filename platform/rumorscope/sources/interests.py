"""Whether a Bluesky post is one that a watch looks for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from rumorscope.folding import LONGEST_WORD, folded, words_of
from rumorscope.sources.options import Options

HASHTAG, HOST = re.compile(r"(?<!\S)#(\w+)"), re.compile(r"\w+://(?:[^/?#@]*@)?([^/?#:]*)")
SPACING = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))


class Interests:
    """A watch's filter for posts.

    Any word, tag, domain or account is enough. Languages narrow those or, alone, choose by themselves.
    """

    def __init__(self, options: Options, accounts: Iterable[str]) -> None:
        self.accounts, self.languages = set(accounts), set(options.languages)
        self.tags = set(map(folded, options.tags))
        self.domains = tuple(f".{domain}" for domain in options.domains)
        self.phrases: dict[str, list[str]] = defaultdict(list)  # by their first word
        for words in map(words_of, options.words):
            self.phrases[words[0]].append(f" {' '.join(words)} ")
        # Words in ASCII have a quicker test, which rules most posts out.
        is_ascii = all(word.isascii() and len(word) < LONGEST_WORD for word in self.phrases)
        self._ascii_starts = {word.encode() for word in self.phrases} if is_ascii else None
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
            or bool((self.tags or self.domains) and self._has_tag_or_link(post))
        )

    def _has_phrase(self, text: str) -> bool:
        if self._ascii_starts is not None:
            pieces = folded(text).encode("ascii", "replace").translate(SPACING).split()
            if self._ascii_starts.isdisjoint(pieces):
                return False
        words = words_of(text)
        spaced = f" {' '.join(words)} "
        return any(
            phrase in spaced for first in self.phrases.keys() & words for phrase in self.phrases[first]
        )

    def _has_tag_or_link(self, post: dict[str, Any]) -> bool:
        features = [feature for facet in post.get("facets") or () for feature in facet["features"]]
        if card := (embed := post.get("embed")) and (embed.get("media") or embed).get("external"):
            features.append(card)
        tags = [*(post.get("tags") or ())]
        for feature in features:
            if "tag" in feature:
                tags.append(feature["tag"])
            elif (host := HOST.match(feature.get("uri", ""))) and f".{host[1].lower()}".endswith(
                self.domains
            ):
                return True
        if "#" in post["text"]:  # some apps mark no tags
            tags += HASHTAG.findall(post["text"])
        return not self.tags.isdisjoint(map(folded, tags))

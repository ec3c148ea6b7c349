"""Text as search sees it: words without case or accents. Importing this costs nothing."""

import re
import unicodedata
from urllib.parse import urlsplit

LONGEST_TEXT, LONGEST_WORD, LONGEST_ADDRESS = 100_000, 60, 500
# Accents, and the vowel points of Hebrew and Arabic, which most writers leave out.
MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640]")
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ʼ": "'"}
# Thai, kana and Han have no spaces, so each character is a word and a word of theirs is a phrase.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def folded(text: str) -> str:
    """Return the text without case or accents."""
    if text.isascii():
        return text.lower()
    bare = MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in PLAIN_LETTERS.items():  # several times quicker than `translate`
        bare = bare.replace(letter, plain)
    return bare


def words_of(text: str) -> list[str]:
    composed = unicodedata.normalize("NFC", folded(text[:LONGEST_TEXT]))
    return [word[:LONGEST_WORD] for word in WORD.findall(composed)]


def bare_address(address: str) -> str | None:
    """A web address without its scheme, `www.`, query or final slash. None for any other text."""
    try:
        parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
    except ValueError:
        return None
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)+", parts.hostname or "") or not re.fullmatch(r"/\S+", parts.path):
        return None
    return f"{(parts.hostname or '').removeprefix('www.')}{parts.path.rstrip('/')}"[:LONGEST_ADDRESS]

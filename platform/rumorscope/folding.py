"""Text as search sees it: words without case or accents. Importing this costs nothing."""

import re
import unicodedata
from urllib.parse import urlsplit

LONGEST_TEXT, LONGEST_WORD, LONGEST_ADDRESS = 100_000, 60, 500
# Accents, and the vowel points of Hebrew and Arabic, which most writers leave out.
MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640]")
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ʼ": "'"})
# Thai, kana and Han have no spaces, so each character is a word and a word of theirs is a phrase.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def words_of(text: str) -> list[str]:
    folded = MARKS.sub("", unicodedata.normalize("NFKD", text[:LONGEST_TEXT]).casefold()).translate(
        PLAIN_LETTERS
    )
    return [word[:LONGEST_WORD] for word in WORD.findall(unicodedata.normalize("NFC", folded))]


def bare_address(address: str) -> str | None:
    """A web address without its scheme, `www.`, query or final slash. None for any other text."""
    try:
        parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
    except ValueError:
        return None
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)+", parts.hostname or "") or not re.fullmatch(r"/\S+", parts.path):
        return None
    return f"{(parts.hostname or '').removeprefix('www.')}{parts.path.rstrip('/')}"[:LONGEST_ADDRESS]

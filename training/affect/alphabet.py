"""The table that takes each character to its plain form before hashing."""

import unicodedata

import numpy as np
from opencc import OpenCC

# Apostrophes go, so that "don't", "don’t" and "dont" are one word. So do emoji style selectors.
_DROPPED = "'’‘`\ufe0e\ufe0f"


def fold_table() -> np.ndarray:
    """Map characters to lower case, half width, simplified Han, 0 for digits, and one space and quote."""
    simplify = OpenCC("t2s").convert
    table = np.arange(1 << 16, dtype=np.uint16)
    for code in range(len(table)):
        letter = chr(code)
        category = unicodedata.category(letter)
        if letter.isspace() or category in ("Cc", "Cs"):
            table[code] = ord(" ")
        elif letter in _DROPPED or category == "Cf":
            table[code] = 0
        elif category == "Nd":
            table[code] = ord("0")
        else:
            plain = '"' if letter in "“”" else simplify(unicodedata.normalize("NFKC", letter).lower())
            if len(plain) == 1 and ord(plain) < len(table):
                table[code] = ord(plain)
    return table

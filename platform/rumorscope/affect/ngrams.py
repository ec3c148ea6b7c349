"""Texts as bags of hashed n-grams. Training and scoring both read text through this file.

A token is a word of an alphabet, or any other single character: a Han character, an emoji, a mark.
Numba's cache does not notice a change to a kernel in another file, so all kernels are here.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

LANGUAGES = ("en", "zh")
LONGEST_CUE = 8  # tokens

_CHINESE = LANGUAGES.index("zh")
_SKIP, _SPACE = 0, 32
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_GRAM, _PIECE, _FIRST, _LAST, _CLOSING = 1, 3, 5, 7, 9  # plus the language: each has rows of its own
_CUE = 11
_NEGATED = 16  # added to the kind of what follows a negator: "not happy" shares nothing with "happy"
_NEGATORS = "not no never cannot dont doesnt didnt isnt wasnt arent werent aint wont wouldnt couldnt 不 没"
_NEGATION_REACH = (3, 2)  # tokens, for each language
_ENDING = 8  # tokens; a Chinese post tends to end on its feeling


class Bags(NamedTuple):
    """Text `i` owns `keys[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    keys: np.ndarray


class Tokens(NamedTuple):
    """Text `i` owns tokens `starts[i]:starts[i + 1]`; token `j` is `letters[edges[j]:edges[j + 1]]`."""

    starts: np.ndarray
    edges: np.ndarray
    letters: np.ndarray
    hashes: np.ndarray
    language: np.ndarray


class Index(NamedTuple):
    """Sorted keys, and where each run of keys with the same top bits starts."""

    keys: np.ndarray
    runs: np.ndarray
    shift: int

    @classmethod
    def of(cls, keys: np.ndarray) -> Index:
        bits = max(len(keys).bit_length(), 16)
        shift = 8 * keys.itemsize - bits
        counts = np.bincount((keys >> shift).astype(np.intp), minlength=1 << bits)
        return cls(keys, np.append(0, counts.cumsum()).astype(np.int32), shift)


def tokenize(texts: pl.Series, fold: np.ndarray) -> Tokens:
    """Split texts into hashed tokens, and tell each text's language.

    `fold` maps a code point below 65,536 to its plain form: 32 for a space, 0 to drop it.
    """
    array = texts.rechunk().to_arrow().cast(pa.large_string())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return Tokens(*_tokenize(np.frombuffer(data, np.uint8).copy(), bounds.copy(), fold))


def ngrams(tokens: Tokens) -> Bags:
    """Hash each text's runs of 0 to 3 tokens, its start and end, and its word pieces of 3 to 5 letters."""
    return Bags(*_ngrams(*tokens, _negators()))


def phrase_keys(tokens: Tokens, *, as_cues: bool) -> np.ndarray:
    """Hash each whole text: to one row of cue keys, or to a row of n-gram keys for each language."""
    kinds = [_CUE] if as_cues else [_GRAM + language for language in range(len(LANGUAGES))]
    return np.stack([_phrase_keys(tokens.starts, tokens.hashes, kind) for kind in kinds])


def locate(keys: np.ndarray, index: Index) -> np.ndarray:
    """The row of each key in the index, or -1."""
    return _locate(keys, *index)


def weigh(bags: Bags, index: Index, weights: np.ndarray, rarity: np.ndarray, damping: float) -> np.ndarray:
    """Sum of the rows of a text's distinct known n-grams, over sqrt(damping + sum of rarity squared)."""
    return _weigh(bags.starts, locate(bags.keys, index), weights, rarity, damping)


def match_cues(tokens: Tokens, index: Index, weights: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """For each text and column, the strongest weight among its cues.

    A cue inside a longer one does not count: 真的假的 (true or false?) hides 假的 (false).
    The weight is scaled by the share of the text that cues cover, to the power `fade` [language, column].
    """
    strongest, share = _match_cues(tokens.starts, tokens.hashes, *index, weights)
    return strongest * share[:, None] ** fade[tokens.language]


@cache
def _negators() -> np.ndarray:
    return tokenize(pl.Series([_NEGATORS]), np.empty(0, np.uint16)).hashes


@njit(cache=True, inline="always")
def _mix(state: np.uint64, value: int | np.uint64) -> np.uint64:
    state = (state ^ np.uint64(value)) * _PRIME
    return state ^ (state >> np.uint64(29))


@njit(cache=True, inline="always")
def _key(state: np.uint64, kind: int) -> np.uint32:
    return np.uint32(_mix(state, kind) >> np.uint64(32))


@njit(cache=True, inline="always")
def _in_word(letter: int) -> bool:
    return 97 <= letter <= 122 or 48 <= letter <= 57 or 0xDF <= letter < 0x2000


@njit(cache=True, inline="always")
def _is_han(letter: int) -> bool:
    return 0x3400 <= letter <= 0x9FFF


@njit(cache=True, inline="always")
def row_of(key: np.uint32, keys: np.ndarray, runs: np.ndarray, shift: int) -> int:
    """The key's row in an `Index`, or -1."""
    run = np.int64(key >> shift)
    for row in range(runs[run], runs[run + 1]):
        if keys[row] == key:
            return row
    return -1


@njit(cache=True, nogil=True)
def _tokenize(data: np.ndarray, bounds: np.ndarray, fold: np.ndarray) -> tuple[np.ndarray, ...]:
    size = bounds[-1] - bounds[0]
    starts, language = np.zeros(len(bounds), np.int64), np.zeros(len(bounds) - 1, np.int64)
    edges, letters, hashes = np.zeros(size + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.uint64)
    count = used = 0
    for text in range(len(bounds) - 1):
        at, previous, repeats, han, words = bounds[text], _SPACE, 0, 0, 0
        while at < bounds[text + 1]:
            letter: Any = np.int64(data[at])
            width = 1 if letter < 0x80 else 2 if letter < 0xE0 else 3 if letter < 0xF0 else 4
            if width > 1:
                letter &= 0xFF >> (width + 1)
                for following in range(at + 1, at + width):
                    letter = letter << 6 | data[following] & 0x3F
            at += width
            if letter < len(fold):
                letter = fold[letter]
            if letter == _SKIP or 0x1F3FB <= letter <= 0x1F3FF:  # skin tones
                continue
            repeats = repeats + 1 if letter == previous else 0
            if letter != _SPACE and repeats < 3:  # "sooooo" is "sooo"
                if not (_in_word(letter) and _in_word(previous)):
                    hashes[count] = _SEED
                    count += 1
                    han += _is_han(letter)
                    words += 97 <= letter <= 122
                hashes[count - 1] = _mix(hashes[count - 1], letter)
                letters[used] = letter
                used += 1
                edges[count] = used
            previous = letter
        starts[text + 1] = count
        language[text] = han > 0 and han >= words
    return starts, edges[: count + 1], letters[:used], hashes[:count], language


@njit(cache=True, nogil=True)
def _ngrams(
    starts: np.ndarray,
    edges: np.ndarray,
    letters: np.ndarray,
    hashes: np.ndarray,
    language: np.ndarray,
    negators: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    keys = np.empty(3 * len(letters) + 5 * len(hashes) + 3 * len(starts), np.uint32)
    bounds = np.zeros(len(starts), np.int64)
    count = 0
    for text in range(len(language)):
        first, end, side = starts[text], starts[text + 1], language[text]
        if first < end:
            keys[count] = _key(hashes[first], _FIRST + side)
            keys[count + 1] = _key(_SEED, _GRAM + side)  # weighs most in a short text
            count += 2
        negated_to = -1
        for token in range(first, end):
            left, right = edges[token], edges[token + 1]
            if not (_in_word(letters[left]) or _is_han(letters[left])):
                negated_to = -1
            sense = side + _NEGATED * (token <= negated_to)
            if hashes[token] in negators:
                negated_to = token + _NEGATION_REACH[side]
            if token == end - 1:
                keys[count] = _key(hashes[token], _LAST + sense)
                count += 1
            state = _SEED
            for following in range(token, min(token + 3, end)):
                state = _mix(state, hashes[following])
                keys[count] = _key(state, _GRAM + sense)
                count += 1
                if side == _CHINESE and end - token <= _ENDING and following - token < 2:
                    keys[count] = _key(state, _CLOSING + sense)
                    count += 1
            if right - left < 3:
                continue
            for begin in range(left - 1, right - 1):  # the word has a space on each side
                state = _SEED
                for at in range(begin, min(begin + 5, right + 1)):
                    state = _mix(state, letters[at] if left <= at < right else _SPACE)
                    if at - begin >= 2:
                        keys[count] = _key(state, _PIECE + sense)
                        count += 1
        bounds[text + 1] = count
    return bounds, keys[:count]


@njit(cache=True)
def _phrase_keys(starts: np.ndarray, hashes: np.ndarray, kind: int) -> np.ndarray:
    keys = np.empty(len(starts) - 1, np.uint32)
    for text in range(len(keys)):
        state = _SEED
        for token in range(starts[text], starts[text + 1]):
            state = _mix(state, hashes[token])
        keys[text] = _key(state, kind)
    return keys


@njit(cache=True, nogil=True)
def _locate(wanted: np.ndarray, keys: np.ndarray, runs: np.ndarray, shift: int) -> np.ndarray:
    rows = np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        rows[at] = row_of(wanted[at], keys, runs, shift)
    return rows


@njit(cache=True, nogil=True)
def _weigh(
    starts: np.ndarray, rows: np.ndarray, weights: np.ndarray, rarity: np.ndarray, damping: float
) -> np.ndarray:
    sums = np.zeros((len(starts) - 1, weights.shape[1]), np.float32)
    seen = np.zeros(len(weights), np.bool_)
    for text in range(len(sums)):
        norm = damping
        for row in rows[starts[text] : starts[text + 1]]:
            if row >= 0 and not seen[row]:
                seen[row] = True
                norm += np.float64(rarity[row]) ** 2
                for column in range(weights.shape[1]):
                    sums[text, column] += weights[row, column]
        for row in rows[starts[text] : starts[text + 1]]:
            seen[row] = False
        sums[text] /= np.sqrt(norm)
    return sums


@njit(cache=True, nogil=True)
def _match_cues(
    starts: np.ndarray,
    hashes: np.ndarray,
    keys: np.ndarray,
    runs: np.ndarray,
    shift: int,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    strongest = np.zeros((len(starts) - 1, weights.shape[1]), np.float32)
    share = np.zeros(len(strongest), np.float64)
    for text in range(len(strongest)):
        end, covered_to = starts[text + 1], -1
        for token in range(starts[text], end):
            state, longest = _SEED, -1
            for following in range(token, min(token + LONGEST_CUE, end)):
                state = _mix(state, hashes[following])
                row = row_of(_key(state, _CUE), keys, runs, shift)
                if row >= 0 and following > covered_to:
                    share[text] += (following - max(covered_to, token - 1)) / (end - starts[text])
                    longest, covered_to = row, following
            if longest >= 0:
                for column in range(weights.shape[1]):
                    strongest[text, column] = max(strongest[text, column], weights[longest, column])
    return strongest, share

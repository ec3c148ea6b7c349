"""Cuts texts into pieces of the encoder's vocabulary, many times faster than its tokenizer does.

It takes the longest piece that fits, in folded letters. A piece is known by its hash alone.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit
from safetensors.numpy import load_file

from rumorscope.affect.ngrams import Index, row_of

WEIGHTS = Path(__file__).with_name("pieces.safetensors")
LONGEST_PIECE = 12  # characters
_DROPPED, _SPACE, _FIRST_UNSPACED, _LONGEST_UNSPACED = 0, 32, 0x3000, 4
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


class Cuts(NamedTuple):
    """Text `i` is made of the pieces numbered `rows[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    rows: np.ndarray


class Pieces:
    """`fold` maps a code point below 65,536 to its plain form, and `keys` are the pieces' sorted hashes."""

    def __init__(self, fold: np.ndarray, keys: np.ndarray) -> None:
        self.fold, self.keys, self._index = fold, keys, Index.of(keys)

    def cut(self, texts: pl.Series, most: int) -> Cuts:
        """The first pieces of each text. Characters that are in no piece are skipped."""
        letters, bounds = _folded(*_code_points(" " + texts.str.head(most * LONGEST_PIECE)), self.fold)
        return Cuts(*_cut(letters, bounds, *self._index, most))


@cache
def shipped_pieces() -> Pieces:
    return Pieces(**load_file(WEIGHTS))


def piece_keys(spellings: pl.Series, fold: np.ndarray) -> np.ndarray:
    """The hash of each piece. One that opens a word is spelt with a space before it."""
    return _whole_keys(*_folded(*_code_points(spellings), fold))


def _code_points(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    codes = np.frombuffer(texts.str.join().item().encode("utf-32-le"), np.uint32)
    return codes, np.append(0, texts.str.len_chars().to_numpy().cumsum(dtype=np.int64))


@njit(cache=True, nogil=True)
def _folded(codes: np.ndarray, bounds: np.ndarray, fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    letters, ends = np.empty(len(codes), np.uint32), np.zeros_like(bounds)
    count = 0
    for text in range(len(bounds) - 1):
        for code in codes[bounds[text] : bounds[text + 1]]:
            letters[count] = fold[code] if code < len(fold) else code
            count += letters[count] != _DROPPED
        ends[text + 1] = count
    return letters, ends


@njit(cache=True)
def _mix(state: np.uint64, letter: np.uint32) -> np.uint64:
    state = (state ^ np.uint64(letter)) * _PRIME
    return state ^ (state >> np.uint64(29))


@njit(cache=True)
def _key(state: np.uint64) -> np.uint32:
    return np.uint32(state >> np.uint64(32))


@njit(cache=True)
def _whole_keys(letters: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    keys = np.empty(len(bounds) - 1, np.uint32)
    for text in range(len(keys)):
        state = _SEED
        for letter in letters[bounds[text] : bounds[text + 1]]:
            state = _mix(state, letter)
        keys[text] = _key(state)
    return keys


@njit(cache=True, nogil=True)
def _cut(
    letters: np.ndarray, bounds: np.ndarray, keys: np.ndarray, runs: np.ndarray, shift: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    starts, rows = np.zeros_like(bounds), np.empty(len(letters), np.int32)
    prefixes = np.empty(LONGEST_PIECE, np.uint32)
    count = 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        while at < end and count - starts[text] < most:
            longest = _LONGEST_UNSPACED if letters[at] >= _FIRST_UNSPACED else LONGEST_PIECE
            state, length = _SEED, 0
            for letter in letters[at : min(at + longest, end)]:
                if length and letter == _SPACE:
                    break
                state = _mix(state, letter)
                prefixes[length] = _key(state)
                length += 1
            row = row_of(prefixes[length - 1], keys, runs, shift)
            while row < 0 and length > 1:
                length -= 1
                row = row_of(prefixes[length - 1], keys, runs, shift)
            rows[count] = row
            count += row >= 0
            at += length
        starts[text + 1] = count
    return starts, rows[:count]

"""Splits delimited text into cells and interns them, in two passes.

A table parser would pad ragged rows, and allocate a string for every cell before interning it.
"""

import secrets
from typing import NamedTuple

import numpy as np

from miner.data.csr_kernels import remap_ids
from miner.data.ragged_array import decode_strings
from miner.data.vocabulary import Vocabulary
from miner.ingest.raw_table import SparseCells
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel

_LINE_FEED, _QUOTE, _SPACE = b'\n" '
_WORD_BYTES = 8
_CELLS_PER_SLOT = 16  # sizes the first hash table
_GROWTH_FACTOR = 4  # applied each time that the table overflows
_TABLE_FULL = -1
# Random, so that no input can force collisions.
_HASH_MULTIPLIER = secrets.randbits(62) | 1 << 62 | 1


class TokenizerInput(NamedTuple):
    characters: np.ndarray
    words: I64  # stride 1: `words[i]` is the eight bytes from offset i
    delimiter: int
    hash_multiplier: int


class InternTable(NamedTuple):
    """An open-addressing hash table of distinct cell texts. It is at most half full."""

    slots: I64  # shape (slots, 2): the key, and the text's id plus one (0 if empty)
    offsets: I64  # into `characters`, indexed by text id
    characters: np.ndarray


@kernel
def find_cell_ends(text: TokenizerInput, ends: U32) -> int:
    """Write the offsets of unquoted delimiters and line feeds to `ends`, and return their count.

    `ends` is uint32, with one entry more than the text has bytes.
    """
    end_count = 0
    is_unquoted = True
    for i, character in enumerate(text.characters):
        is_unquoted ^= character == _QUOTE
        ends[ix(end_count)] = i
        end_count += is_unquoted & ((character == text.delimiter) | (character == _LINE_FEED))
    return end_count


@inline_kernel
def compute_key(text: TokenizerInput, start: int, size: int) -> int:
    """Return the hash key of the `size` bytes at `start`.

    A text shorter than a word is its own key, since it contains no NUL. Other keys are negative.
    """
    key = 0
    for i in range(start, start + size - _WORD_BYTES + 1, _WORD_BYTES):
        key = (key ^ key >> 29 ^ text.words[ix(i)]) * text.hash_multiplier
    tail_size = size & _WORD_BYTES - 1
    key ^= text.words[ix(start + size - tail_size)] & (1 << 8 * tail_size) - 1
    return key | -(size >= _WORD_BYTES) << 63


@inline_kernel
def equals_interned(
    text: TokenizerInput, start: int, size: int, table: InternTable, text_id: int
) -> bool:
    """Return whether the `size` bytes at `start` equal the interned text `text_id`."""
    offset = table.offsets[ix(text_id)]
    difference_bits = 0
    if table.offsets[ix(text_id + 1)] - offset != size:
        return False
    for i in range(size):
        difference_bits |= text.characters[ix(start + i)] ^ table.characters[ix(offset + i)]
    return difference_bits == 0


@inline_kernel
def intern_text(
    text: TokenizerInput, start: int, size: int, table: InternTable, text_count: int
) -> int:
    """Return the id of the `size` bytes at `start`. A new text gets the id `text_count`."""
    slots = table.slots
    key = compute_key(text, start, size)
    slot = ((key ^ key >> 31) * text.hash_multiplier >> 32 & 0xFFFF_FFFF) * len(slots) >> 32
    while slots[ix(slot), 1]:
        text_id = slots[ix(slot), 1] - 1
        if slots[ix(slot), 0] == key and (
            key >= 0 or equals_interned(text, start, size, table, text_id)
        ):
            return text_id
        slot = slot + 1 if slot + 1 < len(slots) else 0
    slots[ix(slot), 0] = key
    slots[ix(slot), 1] = text_count + 1
    offset = table.offsets[ix(text_count)]
    for i in range(size):
        table.characters[ix(offset + i)] = text.characters[ix(start + i)]
    table.offsets[ix(text_count + 1)] = offset + size
    return text_count


@kernel
def intern_cells(
    text: TokenizerInput, ends: U32, table: InternTable, positions: U32
) -> tuple[int, int, int]:
    """Intern the non-empty cells. Return the numbers of cells, distinct texts and rows.

    Each cell's text id overwrites `ends` (uint32), because touching new memory is slow. `positions`
    (uint32, shape (2, len(ends))) receives each cell's row and column. The cell count is
    `_TABLE_FULL` if `table` overflows.
    """
    cell_count = text_count = row = column = start = 0
    for end in ends:
        size = np.int64(end) - start
        is_filled = size > 2 * (text.characters[ix(start)] == _QUOTE)
        if is_filled:
            if text_count + 1 == len(table.offsets):
                return _TABLE_FULL, 0, 0
            text_id = intern_text(text, start, size, table, text_count)
            positions[0, ix(cell_count)] = row
            positions[1, ix(cell_count)] = column
            ends[ix(cell_count)] = text_id
            cell_count = cell_count + 1
            text_count = max(text_count, text_id + 1)
        ends_row = text.characters[end] == _LINE_FEED
        is_cell = is_filled | (text.delimiter != _SPACE)
        column = (column + is_cell) * (
            not ends_row
        )  # without a branch, which would be mispredicted
        row = row + ends_row
        start = np.int64(end) + 1
    return cell_count, text_count, row


def split_cells(content: bytes, delimiter: str, vocabulary: Vocabulary) -> SparseCells:
    """Tokenize complete rows with RFC 4180 quoting. A run of spaces counts as one delimiter."""
    words = np.ndarray(len(content) + 1, "<i8", content + bytes(_WORD_BYTES), strides=(1,))
    text = TokenizerInput(np.frombuffer(content, np.uint8), words, ord(delimiter), _HASH_MULTIPLIER)
    codes = np.empty(len(content) + 1, np.uint32)
    characters = np.empty(len(content), np.uint8)
    capacity = 0
    cell_count = _TABLE_FULL
    while cell_count == _TABLE_FULL:
        end_count = find_cell_ends(text, codes)
        capacity = capacity * _GROWTH_FACTOR or end_count // _CELLS_PER_SLOT + 1
        table = InternTable(
            np.zeros((2 * capacity, 2), int), np.zeros(capacity + 1, int), characters
        )
        positions = np.empty((2, end_count), np.uint32)
        cell_count, text_count, row_count = intern_cells(text, codes[:end_count], table, positions)
    texts = decode_strings(characters, table.offsets[: text_count + 1])
    if _QUOTE in content:
        texts = texts.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
    codes.resize(cell_count, refcheck=False)  # No view of `codes` remains.
    remap_ids(codes, vocabulary.encode(texts).copy(), codes)
    return SparseCells(positions[0, :cell_count], positions[1, :cell_count], codes, row_count)

"""Finds the rows that a flag, a status or a date of cancellation marks as void."""

from typing import NamedTuple

import numpy as np
import polars as pl

from miner.ingest.cell_parsers import TRUE_WORDS
from miner.ingest.detection.roles import VoidColumn
from miner.runtime.array_types import U32, BoolArray

_VOID_PATTERN = r"^void(?:ed)?$"
_CANCELLED_PATTERN = (
    r"^(?:wc-)?(?:cancel(?:l?ed|ad[oa])?|storn(?:o|iert)|ann?ul(?:[eé]e?|ad[oa]|lat[oa])|"
    r"geannuleerd)$"
)
_TRUE_PATTERN = rf"^(?:{'|'.join(sorted(TRUE_WORDS))}|j|sim|-?1(?:\.0)?)$|^\d+[-/.]\w+[-/.]\d"


class VoidRows(NamedTuple):
    mask: BoolArray
    # Marked by another word than `void`, as a credit note that cancels a sale may be.
    is_cancellation: BoolArray


def _match_cells(texts: pl.Series, values: pl.Series, pattern: str) -> BoolArray:
    """Return a mask of the `texts` that match. `values` are the distinct texts."""
    matches = values.filter(values.str.strip_chars().str.to_lowercase().str.contains(pattern))
    if matches.is_empty():
        return np.zeros(len(texts), bool)
    return texts.is_in(matches.implode()).fill_null(False).to_numpy()


def _pack_lines(transactions: U32, items: U32) -> np.ndarray:
    return transactions.astype(np.uint64) << np.uint64(32) | items


class VoidRowFinder:
    def __init__(self, columns: list[VoidColumn]) -> None:
        self._columns = columns
        self._void_transactions = np.empty(0, np.uint32)  # voided as a whole by their first line
        self.first_marked_column: int | None = None

    def find_rows(
        self, texts: dict[int, pl.Series], is_data: BoolArray, transactions: U32 | None = None
    ) -> VoidRows:
        """Return the block's void rows. Without `transactions`, each row stands for itself."""
        mask = np.zeros(len(is_data), bool)
        is_cancellation = mask.copy()
        for index, is_flag, is_per_transaction in self._columns:
            values = texts[index].unique()
            pattern = f"{_CANCELLED_PATTERN}|{_TRUE_PATTERN}" if is_flag else _CANCELLED_PATTERN
            is_marked = is_data & _match_cells(texts[index], values, f"{pattern}|{_VOID_PATTERN}")
            if not is_marked.any():
                continue
            is_cancellation |= _match_cells(texts[index], values, pattern)
            mask |= is_marked
            if self.first_marked_column is None:
                self.first_marked_column = index
            if is_per_transaction and transactions is not None:
                self._void_transactions = np.append(
                    self._void_transactions, transactions[is_marked]
                )
        if transactions is not None and len(self._void_transactions):
            mask |= is_data & np.isin(transactions, self._void_transactions)
        return VoidRows(mask, is_cancellation)


def find_reversals(void: VoidRows, transactions: U32, items: U32, signs: np.ndarray) -> BoolArray:
    """Return a mask of the void rows that are returns, because they reverse a sale that stays.

    `signs` has the sign of each row's quantity, and 0 for a row that is no line.
    """
    is_negative = void.mask & (signs < 0)
    if not is_negative.any():
        return is_negative
    lines = _pack_lines(transactions, items)
    is_void_sale = void.mask & (signs > 0)
    has_sale = np.isin(lines, lines[signs > 0])
    # Where the sales themselves are marked, a marked credit note has nothing left to reverse.
    is_credit_note = ~has_sale & void.is_cancellation & (not is_void_sale.any())
    return is_negative & (is_credit_note | (has_sale & ~np.isin(lines, lines[is_void_sale])))

"""Records a column's first value in each transaction, and which transactions have several."""

import numpy as np
import polars as pl

from miner.data.attributes import Attribute
from miner.data.label_normalization import make_search_key
from miner.data.vocabulary import BLANK_CODE, Vocabulary
from miner.ingest.keys import ensure_capacity
from miner.ingest.metadata.block_rows import BlockRows
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.jit import kernel

# A column is dropped once it varies in this many transactions, and in half of them. It then
# describes lines, and interning all of its cells would cost more than interning the items.
_MAX_MIXED_COUNT = 1000
_PROBE_ROW_COUNT = 30_000  # of the first block, after which that limit is checked early


@kernel
def record_first_values(
    transactions: U32, codes: U32, first_codes: U32, differs: BoolArray
) -> None:
    """Record each transaction's first code, and mark the rows that have another.

    `transactions`, `codes` (uint32) and `differs` (bool) are indexed by row. `first_codes` (uint32)
    is indexed by transaction, and is updated in place.
    """
    for i in range(len(codes)):
        transaction = transactions[i]
        code = codes[i]
        if first_codes[transaction] == BLANK_CODE:
            first_codes[transaction] = code
        differs[i] = code != BLANK_CODE and code != first_codes[transaction]


def _hash_search_keys(texts: pl.Series) -> np.ndarray:
    return make_search_key(texts).hash().to_numpy()


class AttributeBuilder:
    def __init__(self, column: int, *, is_required: bool) -> None:
        self.column = column
        self._is_required = is_required
        self._vocabulary = Vocabulary()
        self._first_codes = np.zeros(0, np.uint32)
        self._is_mixed = np.zeros(0, bool)
        self._mixed_count = 0
        self._transaction_count = 0

    @property
    def is_dropped(self) -> bool:
        max_count = max(_MAX_MIXED_COUNT, self._transaction_count / 2)
        return not self._is_required and self._mixed_count > max_count

    def add_block(self, rows: BlockRows) -> None:
        changed_rows = rows.find_changed_rows([self.column])
        for chunk in np.split(changed_rows, [] if self._transaction_count else [_PROBE_ROW_COUNT]):
            if len(chunk) and not self.is_dropped:
                texts = rows.columns[self.column].gather(chunk).str.strip_chars()
                transactions = rows.transactions[chunk]
                self._reserve(int(transactions.max()) + 1)
                codes = np.require(self._vocabulary.encode(texts), np.uint32, "W")
                differs = np.empty(len(codes), bool)
                record_first_values(transactions, codes, self._first_codes, differs)
                if differs.any():
                    self._mark_mixed(transactions[differs], codes[differs])

    def _mark_mixed(self, transactions: U32, codes: U32) -> None:
        """Mark each transaction whose value differs from its first after normalization."""
        hashes = self._vocabulary.map_codes(_hash_search_keys, codes)
        first_hashes = self._vocabulary.map_codes(
            _hash_search_keys, self._first_codes[transactions]
        )
        self._is_mixed[transactions[hashes != first_hashes]] = True
        self._mixed_count = int(np.count_nonzero(self._is_mixed))

    def _reserve(self, transaction_count: int) -> None:
        self._transaction_count = max(self._transaction_count, transaction_count)
        self._first_codes = ensure_capacity(self._first_codes, transaction_count)
        self._is_mixed = ensure_capacity(self._is_mixed, transaction_count)

    def list_values(self) -> pl.Series:
        """Return the distinct texts of all rows, also of those that are in no transaction."""
        return self._vocabulary.get_texts()

    def build_attribute(self, transactions: I64) -> Attribute | None:
        """Return the attribute of `transactions`, or None if it has lists or nested values."""
        self._reserve(int(transactions.max(initial=0)) + 1)
        mixed_rows = np.flatnonzero(self._is_mixed[transactions])
        codes = self._first_codes[transactions]
        texts = self._vocabulary.get_texts()
        normalized_texts = texts.str.normalize("NFC")
        if not normalized_texts.equals(texts):
            codes = self._vocabulary.encode(normalized_texts)[codes]
        attribute = Attribute.from_codes(self._vocabulary.get_texts(), codes, mixed_rows)
        return None if attribute.values.str.contains("^[\0\x01]").any() else attribute

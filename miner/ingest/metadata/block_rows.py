"""The rows of one block with their transactions, as the metadata builders receive them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from miner.ingest.keys import compute_change_mask
from miner.runtime.array_types import I64, U32, BoolArray


class BlockRows(NamedTuple):
    columns: dict[int, pl.Series]
    transactions: U32  # each row's transaction index
    has_transaction: BoolArray
    starts_run: BoolArray  # whether the previous row is in another transaction, or in none
    first_row_number: int  # in the file, from 1

    @classmethod
    def from_columns(
        cls,
        columns: dict[int, pl.Series],
        transactions: U32,
        has_transaction: BoolArray,
        first_row_number: int,
    ) -> BlockRows:
        starts_run = np.ones(len(transactions), bool)
        starts_run[1:] = (transactions[1:] != transactions[:-1]) | ~has_transaction[:-1]
        return cls(columns, transactions, has_transaction, starts_run, first_row_number)

    def find_changed_rows(self, columns: list[int]) -> I64:
        """Return the rows that differ from the previous row in their transaction or `columns`."""
        differs = compute_change_mask([self.columns[column] for column in columns])
        return np.flatnonzero((differs | self.starts_run) & self.has_transaction)

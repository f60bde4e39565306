"""`Transactions`: baskets of item ids in CSR form, the input of the mining engine."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
lazy import pandas as pd

from miner.data.csr_kernels import copy_rows, sum_row_amounts, validate_and_count
from miner.data.encoding import MAX_OCCURRENCES, EncodedTransactions, encode_baskets
from miner.data.label_lookup import (
    MAX_NEAR_MATCH_CANDIDATES,
    LabelNormalizer,
    find_near_matches,
    make_unknown_item_error,
)
from miner.data.label_normalization import make_search_key
from miner.data.line_values import LineValues, make_missing_values_error
from miner.data.note import Note
from miner.data.pandas_interop import convert_to_pandas
from miner.data.ragged_array import RaggedArray, RowIndexer
from miner.data.read_warnings import ReadWarnings
from miner.errors import InvalidParametersError
from miner.runtime.array_types import I64, U32, IntegerArray
from miner.runtime.cgroup_limits import get_usable_cpu_count
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.threads import ThreadPool

_MIN_OCCURRENCES_PER_THREAD = 300_000


class Transactions:
    """Transaction t is `items[starts[t]:starts[t + 1]]`: increasing ids that index `labels`.

    Kernels size their buffers from these arrays and do not check bounds. The constructor therefore
    validates the arrays and derives the counts, and the properties are read-only.
    """

    def __init__(
        self, labels: Sequence[str] | pl.Series, starts: Any, items: Any, *, copy: bool = True
    ) -> None:
        """Validate the arrays. `labels` must be sorted; `copy=False` transfers ownership."""
        self._labels = pl.Series("item", labels, pl.String)
        if self._labels.has_nulls() or not (self._labels[1:] > self._labels[:-1]).all():
            raise InvalidParametersError("The labels of transactions must be sorted and distinct.")
        self._starts = _convert_to_uint32(starts, copy=copy)
        self._items = _convert_to_uint32(items, copy=copy)
        self._item_counts, self._max_length = _validate_arrays(
            self._starts, self._items, len(self._labels)
        )
        self.options: dict[str, Any] = {}  # the effective reading options
        self.notes: list[Note] = []  # warnings about skipped or merged input

    @staticmethod
    def from_encoded(encoded: EncodedTransactions) -> Transactions:
        return Transactions(encoded.labels, encoded.starts, encoded.items, copy=False)

    @staticmethod
    def from_baskets(baskets: Iterable[Iterable[object]]) -> Transactions:
        """Encode baskets of labels. A label that is not a string is converted with `str`."""
        notes = ReadWarnings()
        transactions = Transactions.from_encoded(encode_baskets(baskets, notes))
        notes.inspect_transactions(transactions.labels, transactions.starts)
        transactions.notes = notes.to_list()
        return transactions

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} transactions, {self.item_count:,} items>"

    @property
    def labels(self) -> pl.Series:
        return self._labels.clone()

    @property
    def starts(self) -> U32:
        return _make_read_only_view(self._starts)

    @property
    def items(self) -> U32:
        return _make_read_only_view(self._items)

    @property
    def item_counts(self) -> I64:
        return _make_read_only_view(self._item_counts)

    @property
    def max_length(self) -> int:
        return self._max_length

    @property
    def transaction_count(self) -> int:
        return len(self)

    @property
    def item_count(self) -> int:
        return len(self._labels)

    @property
    def occurrence_count(self) -> int:
        return len(self._items)

    @property
    def baskets(self) -> RaggedArray:
        return RaggedArray(self.starts, self.items)  # type: ignore[arg-type]

    @property
    def names(self) -> pl.Series | None:
        """The item names, indexed by id and null where missing; None without a catalogue."""
        return None

    def get_display_names(self, ids: U32) -> pl.Series | None:
        """Return the names of `ids`, falling back to their labels; None without a catalogue."""
        names = self.names
        if names is None:
            return None
        return names.gather(ids).fill_null(self._labels.gather(ids))

    @property
    def ancestors(self) -> RaggedArray | None:
        """The groups that contain each item id; None unless several levels are selected."""
        return None

    def get_stored_ids(self, ids: U32) -> U32:
        """Map `ids` to the ids that the stored dataset has for these items or groups."""
        return ids

    def get_line_values(self, context: ExecutionContext) -> tuple[LineValues, I64]:
        """Return the value of each entry of `items`, and the total of each transaction."""
        raise make_missing_values_error(None)

    def get_writable_arrays(self) -> tuple[U32, U32]:
        """Return writable `starts` and `items`, since Numba recompiles for read-only arrays."""
        return self._starts, self._items

    def take(self, rows: I64) -> Transactions:
        """Return the transactions at `rows`. Items keep their ids, so an item's count may be 0."""
        subset = Transactions(self._labels, *take_rows(self._starts, self._items, rows), copy=False)
        subset.options = self.options
        subset.notes = self.notes
        return subset

    def decode_rows(self, rows: RowIndexer) -> list[list[str]]:
        """Return the transactions at `rows` as lists of labels."""
        return self.baskets[rows].to_string_lists(self._labels).to_list()

    def get_extra_columns(self) -> dict[str, pl.Series]:
        """Return the columns that `to_polars` has besides `items`."""
        return {}

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each transaction, with its labels in the column `items`."""
        baskets = RaggedArray(self._starts, self._items.copy())  # type: ignore[arg-type]
        return pl.DataFrame(
            {"items": baskets.to_enum_lists(pl.Enum(self._labels))} | self.get_extra_columns()
        )

    def to_pandas(self) -> pd.DataFrame:
        """Return the columns of `to_polars` as a pandas frame, with lists of strings as `items`."""
        return convert_to_pandas({"items": self.baskets}, self._labels, self.get_extra_columns())

    def resolve_item_ids(self, labels: Sequence[str], parameter: str) -> U32:
        """Return the sorted, distinct ids of `labels`, or raise an error that names `parameter`."""
        ids = LabelNormalizer.from_options(self.options).find_indices(self._labels, labels)
        if None in ids:
            label = labels[ids.index(None)]
            self._check_level(label, parameter)
            most_frequent_ids = np.argsort(-self._item_counts)[:MAX_NEAR_MATCH_CANDIDATES]
            near_matches = find_near_matches(label, self._labels.gather(most_frequent_ids))
            raise make_unknown_item_error(label, parameter, near_matches)
        return np.unique(np.array(ids, np.uint32))

    def get_counts_excluding(self, excluded: Sequence[str]) -> I64:
        """Return a copy of `item_counts` with 0 for the labels in `excluded`."""
        counts = self.item_counts.copy()
        counts[self.resolve_item_ids(excluded, "exclude")] = 0
        return counts

    def find_column_item_ids(self, name: str) -> U32:
        """Return the ids of a column's or level's items `name=...`; none if `name` is an item."""
        if LabelNormalizer.from_options(self.options).find_indices(self._labels, [name]) != [None]:
            return np.empty(0, np.uint32)
        has_prefix = self._labels.str.starts_with(f"{name}=")
        if not has_prefix.any():
            prefix = make_search_key(pl.Series([f"{name.strip()}="]))[0]
            has_prefix = make_search_key(self._labels).str.starts_with(prefix)
        return has_prefix.arg_true().to_numpy().astype(np.uint32)

    def _check_level(self, label: str, parameter: str) -> None:
        """Raise if `label`, which is not among `labels`, exists on another level."""


def take_rows(starts: U32, values: IntegerArray, rows: I64) -> tuple[U32, Any]:
    """Return the CSR offsets and values of `rows`."""
    source_starts = starts[:-1].take(rows)
    target_starts = np.zeros(len(rows) + 1, np.uint32)
    lengths = starts[1:].take(rows) - source_starts
    occurrence_count = lengths.sum(dtype=np.int64)
    if occurrence_count > MAX_OCCURRENCES:
        raise InvalidParametersError(
            f"The selection has {occurrence_count:,} item occurrences; the limit is "
            f"{MAX_OCCURRENCES:,}."
        )
    np.cumsum(lengths, out=target_starts[1:])
    target = np.empty(target_starts[-1], values.dtype)
    pool, bounds = partition_rows(len(rows), len(target))

    def copy_partition(index: int) -> None:
        start_row = bounds[index]
        end_row = bounds[index + 1]
        copy_rows(
            values, source_starts[start_row:end_row], target_starts[start_row : end_row + 1], target
        )

    pool.run_indexed(copy_partition, pool.size)
    return target_starts, target


def compute_row_sums(starts: U32, amounts: I64) -> I64:
    """Return the sum of `amounts` in each CSR row."""
    sums = np.empty(len(starts) - 1, np.int64)
    amounts = np.require(amounts, None, "W")
    pool, bounds = partition_rows(len(sums), len(amounts))

    def sum_partition(index: int) -> None:
        sum_row_amounts(starts[bounds[index] :], amounts, sums[bounds[index] : bounds[index + 1]])

    pool.run_indexed(sum_partition, pool.size)
    return sums


def partition_rows(row_count: int, occurrence_count: int) -> tuple[ThreadPool, list[int]]:
    """Return a thread pool sized for `occurrence_count`, and the row bounds of each thread."""
    thread_count = min(get_usable_cpu_count(), 1 + occurrence_count // _MIN_OCCURRENCES_PER_THREAD)
    return ThreadPool(thread_count), [
        row_count * index // thread_count for index in range(thread_count + 1)
    ]


def _make_read_only_view(array: Any) -> Any:
    return np.asarray(array.data.toreadonly())


def _convert_to_uint32(values: Any, *, copy: bool) -> U32:
    array = np.asarray(values)
    is_in_range = array.dtype == np.uint32 or not array.size
    is_in_range = is_in_range or (
        array.dtype.kind in "iu" and array.min() >= 0 and array.max() < 2**32
    )
    if array.ndim != 1 or not is_in_range:
        raise InvalidParametersError(
            "starts and items must be one-dimensional arrays of unsigned 32-bit integers."
        )
    return np.array(array, np.uint32) if copy else np.require(array, np.uint32, ["C", "W"])


def _validate_arrays(starts: U32, items: U32, label_count: int) -> tuple[I64, int]:
    """Validate the arrays. Return the count of each item and the maximum transaction length."""
    max_lengths = [-1]
    if len(starts) and starts[0] == 0 and starts[-1] == len(items):
        pool, bounds = partition_rows(
            len(starts) - 1, len(items) - 8 * min(label_count, len(items) // 8)
        )
        counts = np.zeros((pool.size, label_count), np.uint32)
        max_lengths = [-1] * pool.size

        def count_partition(index: int) -> None:
            max_lengths[index] = validate_and_count(
                starts[bounds[index] : bounds[index + 1] + 1], items, counts[index]
            )

        pool.run_indexed(count_partition, pool.size)
    if min(max_lengths) < 0:
        raise InvalidParametersError(
            "Invalid transaction arrays: starts must be non-decreasing from 0 to len(items), and "
            "each transaction must hold strictly increasing indices into labels. Use "
            "Transactions.from_baskets."
        )
    return counts.sum(axis=0, dtype=np.int64), max(max_lengths)

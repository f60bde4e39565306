"""Columnar result tables: the base class, itemsets and rules."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import polars as pl
lazy import pandas as pd

from miner.data.pandas_interop import convert_to_pandas
from miner.data.ragged_array import RaggedArray, RowIndexer
from miner.results.columns import Column, ColumnType, get_display_column_name
from miner.results.measures import COMPUTED_MEASURES, Measure, RuleCounts
from miner.runtime.array_types import F64, U32, IntegerArray
from miner.runtime.cgroup_limits import get_usable_cpu_count
from miner.runtime.threads import ThreadPool

_MIN_ROWS_PER_THREAD = 30_000
_ALL_ROWS = slice(None)

VALUE_COLUMN = Column(
    "value",
    ColumnType.FLOAT,
    enabled_by=("value", "min_value"),
    description="The value of the row's own items, in the transactions that contain them all.",
)
BASKET_VALUE_COLUMN = Column(
    "basket_value",
    ColumnType.FLOAT,
    enabled_by=("value", "min_value"),
    description="The total value of those transactions.",
)
_WEIGHT_COLUMN = Column(
    "weight",
    ColumnType.FLOAT,
    enabled_by=("per_item",),
    description="With `per_item`: the rule's contribution to a `score`.",
)


@dataclass(frozen=True)
class ResultTable:
    """The base of all result tables. A subclass annotates each stored field with a `Column`.

    List columns hold indices into `labels`.
    """

    # Stored in the result file's header, and in the job's SQL columns of the same names.
    HEADER_FIELDS: ClassVar[tuple[str, ...]] = ("transaction_count",)
    # Whether float columns may hold NaN, which is output as null.
    HAS_NULLS: ClassVar[bool] = False

    transaction_count: int
    labels: pl.Series  # sorted
    item_ids: U32  # the dataset's id for each label
    names: pl.Series | None = field(default=None, kw_only=True)  # the display name of each label

    @classmethod
    @functools.cache
    def get_column_declarations(cls) -> Mapping[str, Column]:
        """Return the declared columns by field name, in output order."""
        return {
            table_field.name: annotation
            for table_field in fields(cls)
            for annotation in getattr(table_field.type, "__metadata__", ())
            if isinstance(annotation, Column)
        }

    def get_stored_columns(self) -> dict[str, Any]:
        """Return the arrays by field name, without optional columns that are absent."""
        arrays = {name: getattr(self, name) for name in self.get_column_declarations()}
        return {name: array for name, array in arrays.items() if array is not None}

    def get_optional_columns(self) -> dict[str, Any]:
        """Return the optional columns that are present, by field name."""
        declarations = self.get_column_declarations()
        arrays = self.get_stored_columns()
        return {name: array for name, array in arrays.items() if declarations[name].is_optional}

    def get_list_columns(self) -> dict[str, RaggedArray]:
        """Return the item lists by column name."""
        return {
            column.name: getattr(self, field_name)
            for field_name, column in self.get_column_declarations().items()
            if column.type is ColumnType.ITEM_LIST
        }

    def get_name_columns(self) -> dict[str, RaggedArray]:
        """Return the item lists to decode with `names`, by the name of their output column."""
        if self.names is None:
            return {}
        lists = self.get_list_columns()
        return {get_display_column_name(name): column for name, column in lists.items()}

    def compute_columns(self, rows: RowIndexer) -> dict[str, F64]:
        """Return every column that a declaration names in `computed`."""
        return {}

    def compute_column(self, name: str, rows: RowIndexer = _ALL_ROWS) -> np.ndarray:
        """Return one stored or computed scalar column, or the values of a sort key."""
        for field_name, column in self.get_column_declarations().items():
            if column.name == name:
                return getattr(self, field_name)[rows]
        return self.compute_columns(rows)[name]

    def compute_scalar_arrays(self, rows: RowIndexer = _ALL_ROWS) -> dict[str, np.ndarray]:
        """Return all stored and computed scalar columns by name, in output order."""
        computed = self.compute_columns(rows)
        arrays: dict[str, np.ndarray] = {}
        for field_name, column in self.get_column_declarations().items():
            array = getattr(self, field_name)
            if array is not None and column.type is not ColumnType.ITEM_LIST:
                dtype = np.int64 if column.type is ColumnType.COUNT else np.float64
                arrays[column.name] = np.asarray(array[rows], dtype)
            for name in column.computed:
                arrays[name] = computed[name]
        return arrays

    def get_scalar_columns(self) -> dict[str, pl.Series]:
        arrays = self.compute_scalar_arrays()
        return {
            name: pl.Series(array, nan_to_null=self.HAS_NULLS) for name, array in arrays.items()
        }

    def __len__(self) -> int:
        first_field_name = next(iter(self.get_column_declarations()))
        return len(getattr(self, first_field_name))

    def __getitem__(self, rows: RowIndexer) -> Self:
        columns = self.get_stored_columns()
        return replace(self, **{name: column[rows] for name, column in columns.items()})

    def to_polars(self) -> pl.DataFrame:
        """Return a frame whose labels are an Enum."""
        # Polars validates each item against the Enum on one thread, so the rows are partitioned.
        row_count = len(self)
        pool = ThreadPool(min(get_usable_cpu_count(), 1 + row_count // _MIN_ROWS_PER_THREAD))
        frames = [pl.DataFrame()] * pool.size
        label_dtype = pl.Enum(self.labels)
        names = self.labels[:0] if self.names is None else self.names
        name_dtype = pl.Enum(names.unique().sort())  # Items can share a name.
        name_ids = names.cast(name_dtype).to_physical().to_numpy()
        offsets = next(iter(self.get_list_columns().values())).offsets
        partition_offsets = np.arange(pool.size) * offsets[-1] // pool.size
        bounds = [*np.searchsorted(offsets, partition_offsets), row_count]

        def convert_partition(index: int) -> None:
            partition = self[bounds[index] : bounds[index + 1]]
            label_lists = {
                name: column.to_enum_lists(label_dtype)
                for name, column in partition.get_list_columns().items()
            }
            name_lists = {
                name: RaggedArray(column.offsets, name_ids[column.values]).to_enum_lists(name_dtype)
                for name, column in partition.get_name_columns().items()
            }
            frames[index] = pl.DataFrame(label_lists | partition.get_scalar_columns() | name_lists)

        pool.run_indexed(convert_partition, pool.size)
        return pl.concat(frames)

    def to_pandas(self) -> pd.DataFrame:
        frame = convert_to_pandas(self.get_list_columns(), self.labels, self.get_scalar_columns())
        if self.names is None:
            return frame
        return frame.join(convert_to_pandas(self.get_name_columns(), self.names, {}))

    def to_string_polars(self) -> pl.DataFrame:
        """Return a frame whose labels are strings, which suits a few rows or a file."""
        columns = {
            name: column.to_string_lists(self.labels)
            for name, column in self.get_list_columns().items()
        }
        columns |= self.get_scalar_columns()
        if self.names is not None:
            for name, column in self.get_name_columns().items():
                columns[name] = column.to_string_lists(self.names)
        return pl.DataFrame(columns)

    def to_rows(self) -> list[dict[str, Any]]:
        return self.to_string_polars().to_dicts()


@dataclass(frozen=True)
class ItemsetTable(ResultTable):
    items: Annotated[RaggedArray, Column("items", ColumnType.ITEM_LIST)]
    counts: Annotated[IntegerArray, Column("count", ColumnType.COUNT, computed=("support",))]
    values: Annotated[F64 | None, VALUE_COLUMN] = field(default=None, kw_only=True)
    basket_values: Annotated[F64 | None, BASKET_VALUE_COLUMN] = field(default=None, kw_only=True)

    def compute_columns(self, rows: RowIndexer) -> dict[str, F64]:
        return {"support": self.counts[rows] / self.transaction_count}

    def compute_column(self, name: str, rows: RowIndexer = _ALL_ROWS) -> np.ndarray:
        if name == "size":
            return self.items.compute_lengths()[rows]
        return super().compute_column(name, rows)


@dataclass(frozen=True)
class RuleTable(ResultTable):
    HAS_NULLS = True

    antecedents: Annotated[RaggedArray, Column("antecedent", ColumnType.ITEM_LIST)]
    consequents: Annotated[RaggedArray, Column("consequent", ColumnType.ITEM_LIST)]
    counts: Annotated[IntegerArray, Column("count", ColumnType.COUNT)]
    antecedent_counts: Annotated[IntegerArray, Column("antecedent_count", ColumnType.COUNT)]
    consequent_counts: Annotated[
        IntegerArray, Column("consequent_count", ColumnType.COUNT, computed=COMPUTED_MEASURES)
    ]
    p_values: Annotated[F64, Column("p_value", ColumnType.FLOAT)]
    improvements: Annotated[F64, Column("improvement", ColumnType.FLOAT)]  # NaN unless requested
    values: Annotated[F64 | None, VALUE_COLUMN] = field(default=None, kw_only=True)
    basket_values: Annotated[F64 | None, BASKET_VALUE_COLUMN] = field(default=None, kw_only=True)
    weights: Annotated[F64 | None, _WEIGHT_COLUMN] = field(default=None, kw_only=True)

    def _get_counts(self, rows: RowIndexer) -> RuleCounts:
        return RuleCounts(
            self.transaction_count,
            self.antecedent_counts[rows],
            self.consequent_counts[rows],
            self.counts[rows],
        )

    def compute_measures(self, *names: Measure, rows: RowIndexer = _ALL_ROWS) -> list[F64]:
        """Return one array for each of the stored or computed measures in `names`."""
        stored = {"p_value": self.p_values, "improvement": self.improvements}
        counts = self._get_counts(rows)
        return [
            stored[name][rows] if name in stored else counts.compute_measure(name) for name in names
        ]

    def compute_columns(self, rows: RowIndexer) -> dict[str, F64]:
        measures = self._get_counts(rows).compute_measures(*COMPUTED_MEASURES)
        return dict(zip(COMPUTED_MEASURES, measures, strict=True))

    def compute_column(self, name: str, rows: RowIndexer = _ALL_ROWS) -> np.ndarray:
        if name in COMPUTED_MEASURES:
            return self._get_counts(rows).compute_measure(name)
        return super().compute_column(name, rows)

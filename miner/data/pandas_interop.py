"""Converts results to pandas, an optional dependency, without PyArrow."""

from collections.abc import Mapping
from types import ModuleType

import polars as pl
lazy import pandas as pd

from miner.data.ragged_array import RaggedArray


def create_pandas_frame(columns: Mapping[str, object]) -> pd.DataFrame:
    return _import_pandas().DataFrame(columns)


def _import_pandas() -> ModuleType:
    try:
        return pd  # Resolves the lazy import.
    except ImportError:
        raise ImportError("to_pandas needs pandas. Install it, or use to_polars.") from None


def convert_to_pandas(
    list_columns: Mapping[str, RaggedArray],
    labels: pl.Series,
    scalar_columns: Mapping[str, pl.Series],
) -> pd.DataFrame:
    """Return a frame of `list_columns`, decoded with `labels`, followed by `scalar_columns`."""

    def decode_column(column: RaggedArray) -> pd.Series:
        # All lists share one string for each label.
        values = labels.to_numpy().take(column.values).tolist()
        offsets = column.offsets.tolist()
        row_slices = map(slice, offsets, offsets[1:], strict=False)
        return _import_pandas().Series(list(map(values.__getitem__, row_slices)), dtype=object)

    arrays = {name: column.to_numpy() for name, column in scalar_columns.items()}
    return create_pandas_frame(
        {name: decode_column(column) for name, column in list_columns.items()} | arrays
    )

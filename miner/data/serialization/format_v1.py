"""Compatibility with file format 1, which Basketrie 0.1 wrote.

A format 1 dataset is a single file of labels, baskets, options and notes. It has no checksum, keys,
times, attributes or prices. This module loads no kernel, so the API can import it.
"""

from collections.abc import Mapping
from typing import Any, override

import numpy as np
import polars as pl

from miner.data.metadata import TransactionMetadata
from miner.errors import DataNotRetainedError
lazy from miner.data.dataset import Dataset, DatasetDetails, SourceInfo, SourceRange
lazy from miner.data.transactions import Transactions

VERSION = 1
_COLUMN_OPTIONS = frozenset({"transaction_columns", "item_column", "ignore_columns"})


def make_not_retained_error(parameter: str, description: str) -> DataNotRetainedError:
    return DataNotRetainedError(
        f"{parameter}: this dataset was stored by Basketrie 0.1, which never kept {description}. "
        "Upload the file again."
    )


class FormatV1Metadata(TransactionMetadata):
    """Empty metadata that rejects every parameter that needs more than the baskets."""

    @override
    def require_retained(self, parameter: str, description: str) -> None:
        raise make_not_retained_error(parameter, description)


def decode_strings(text: np.ndarray) -> pl.Series:
    """Decode NUL-terminated UTF-8 strings. Later formats store offsets instead."""
    return pl.Series([text.tobytes().decode()]).str.split("\0").explode()[:-1]


def upgrade_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return `options` with the default of format 1, which did not merge label variants."""
    return {"fold_case": False, **options}


def build_dataset(transactions: Transactions) -> Dataset:
    """Return the dataset for the `transactions` of a format 1 file."""
    dataset = Dataset(transactions, SourceInfo(), FormatV1Metadata(), DatasetDetails())
    dataset.options = upgrade_options(transactions.options)
    return dataset


def is_unverified(dataset: Dataset) -> bool:
    """Return whether `open_dataset` read `dataset` without a checksum. Opens no further file."""
    return not dataset.source_info.source_ranges


def needs_upgrade(dataset: Dataset) -> bool:
    return isinstance(dataset.metadata, FormatV1Metadata)


def upgrade_for_append(dataset: Dataset, digest: str) -> Dataset:
    """Return `dataset` in the current format, as one file with `digest`.

    Only a headerless basket file qualifies, since its baskets were all that it contained.
    """
    options = dataset.options
    if _COLUMN_OPTIONS & options.keys() or options["layout"] != "baskets" or options["header"]:
        raise make_not_retained_error("append", "its keys or its columns")
    source_info = SourceInfo([SourceRange(digest, len(dataset))], explicit_options=list(options))
    return Dataset(dataset, source_info, TransactionMetadata(), DatasetDetails())

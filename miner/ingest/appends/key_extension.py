"""Adds columns to a dataset's key, from the times and attributes that it has stored."""

from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.attributes import Attribute
from miner.data.dataset import Dataset
from miner.data.timestamps import NO_TIME
from miner.data.vocabulary import MARKER_TEXT, Vocabulary
from miner.errors import UnreadableFileError
from miner.ingest.columns import find_column
from miner.text_format import format_column_names


def extend_key(dataset: Dataset, transaction_columns: tuple[str, ...]) -> Dataset:
    """Return `dataset` keyed by `transaction_columns`, or unchanged if it has them all."""
    all_columns = dataset.source_info.columns
    if len(transaction_columns) == 1 and transaction_columns[0] not in all_columns:
        transaction_columns = tuple(name.strip() for name in transaction_columns[0].split(","))
    names = [
        all_columns[find_column(all_columns, name, "transaction_columns")]
        for name in transaction_columns
    ]
    key_names = dataset.options.get("transaction_columns", [])
    added_names = [name for name in dict.fromkeys(names) if name not in key_names]
    if not added_names:
        return dataset
    keys = dataset.details.keys
    if keys is None or not set(key_names) <= set(names):
        raise UnreadableFileError(
            f"transaction_columns of an appended file must include the dataset's key "
            f"({format_column_names(key_names) or 'it has none'}); "
            f"got {format_column_names(names)}. Read the dataset again to use another key."
        )
    added_columns = [_format_column(dataset, name) for name in added_names]
    extended_keys = pl.select(key=pl.concat_str(keys, *added_columns, separator=MARKER_TEXT))
    metadata = dataset.metadata
    if len(key_names) == 1 and key_names[0] not in metadata.times.columns:
        # Each column of a compound key is an attribute too.
        metadata = replace(metadata, columns=metadata.columns | {key_names[0]: _encode_keys(keys)})
    details = replace(dataset.details, keys=extended_keys.to_series())
    source_info = dataset.source_info
    if set(metadata.times.columns[:1]) & set(added_names):
        # The lines of one order may have different clock times.
        source_info = replace(source_info, is_key_daily=True)
    extended = Dataset(dataset, source_info, metadata, details)
    extended.options = dataset.options | {"transaction_columns": [*key_names, *added_names]}
    return extended


def _format_column(dataset: Dataset, name: str) -> pl.Series:
    times = dataset.metadata.times
    if name in times.columns and times.seconds_by_order:
        # Keys are compared by the stored time, so the text is only for display.
        seconds = pl.Series(next(iter(times.seconds_by_order.values()))).replace(int(NO_TIME), None)
        text_format = "%F" if name == times.columns[0] else "%T"
        return pl.from_epoch(seconds).dt.to_string(text_format)
    if attribute := dataset.metadata.attributes.get(name):
        return attribute.to_polars()
    raise UnreadableFileError(
        f"transaction_columns: {name!r} is neither the dataset's time nor an attribute, so it "
        "cannot extend the key. Read the dataset again with these transaction_columns."
    )


def _encode_keys(keys: pl.Series) -> Attribute:
    vocabulary = Vocabulary()
    codes = vocabulary.encode(keys)
    return Attribute.from_codes(vocabulary.get_texts(), codes, np.empty(0, np.int64))

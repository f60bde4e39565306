"""Saves and opens a dataset as up to four files, so that a job opens only those that it uses.

The file names and string keys are the stored format: do not change them.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from miner.data.catalog import Catalog
from miner.data.dataset import Dataset, DatasetDetails, SourceFile, SourceInfo, SourceRange
from miner.data.line_values import LineValues
from miner.data.metadata import TransactionMetadata
from miner.data.returns import INTEGER_COLUMNS, TEXT_COLUMNS, Returns
from miner.data.serialization import format_v1
from miner.data.serialization.array_file import ArrayField, ArrayFile, open_arrays, save_arrays
from miner.data.serialization.catalog_file import CATALOG_FILE, open_catalog, save_catalog
from miner.data.serialization.metadata_file import METADATA_FILE, open_metadata, save_metadata
from miner.data.transactions import Transactions
from miner.errors import CorruptFileError

TRANSACTIONS_FILE = "transactions"
DETAILS_FILE = "details"
ALL_FILES = (TRANSACTIONS_FILE, METADATA_FILE, DETAILS_FILE, CATALOG_FILE)
_SOURCE_FILES_ADAPTER = TypeAdapter(list[SourceFile])


def build_file_writers(dataset: Dataset) -> dict[str, Callable[[Path], None]]:
    """Return a function that writes each of the dataset's non-empty files, keyed by file name."""
    metadata = dataset.metadata
    details = dataset.details
    writers: dict[str, Callable[[Path], None]] = {}
    if (
        metadata.columns
        or metadata.varying_columns
        or metadata.times.seconds_by_order
        or metadata.times.unresolved_reason
    ):
        writers[METADATA_FILE] = functools.partial(save_metadata, metadata)
    if details.catalog:
        writers[CATALOG_FILE] = functools.partial(save_catalog, details.catalog)
    if any(field is not None for field in vars(replace(details, catalog=None)).values()):
        writers[DETAILS_FILE] = functools.partial(_save_details, details)
    values = {
        "options": dataset.options,
        "notes": dataset.notes,
        "files": list(writers),
        "stretches": [[digest, end] for digest, end in dataset.source_info.source_ranges],
        "columns": dataset.source_info.columns,
        "nominal": dataset.source_info.nominal_columns,
        "given": dataset.source_info.explicit_options,
        "source_files": _SOURCE_FILES_ADAPTER.dump_python(dataset.source_info.files, mode="json"),
        "keys_span_scopes": dataset.source_info.keys_span_scopes,
        "is_key_daily": dataset.source_info.is_key_daily,
        "newest_row_time": dataset.source_info.newest_row_time,
        "requested_bins": dataset.source_info.requested_bins,
    }
    return writers | {
        TRANSACTIONS_FILE: lambda path: save_arrays(path, _get_transaction_fields(dataset), values)
    }


def open_dataset(get_path: Callable[[str], Path]) -> Dataset:
    """Open a stored dataset. `get_path` is called with each file's name on first use."""
    file = open_arrays(get_path(TRANSACTIONS_FILE))
    try:
        transactions = _read_transactions(file)
        values = file.values
        transactions.options = values["options"]
        transactions.notes = values["notes"]
    except ValueError, KeyError:  # possible only in a file without a checksum
        raise CorruptFileError(f"The stored file {TRANSACTIONS_FILE} is corrupt.") from None
    if file.version == format_v1.VERSION:
        return format_v1.build_dataset(transactions)
    source_ranges = [SourceRange(digest, end) for digest, end in values["stretches"]]

    @functools.cache
    def load_catalog() -> Catalog | None:
        return open_catalog(get_path(CATALOG_FILE)) if CATALOG_FILE in values["files"] else None

    def load_metadata() -> TransactionMetadata:
        if METADATA_FILE not in values["files"]:
            return TransactionMetadata()
        return open_metadata(get_path(METADATA_FILE))

    def load_details() -> DatasetDetails:
        details = DatasetDetails()
        if DETAILS_FILE in values["files"]:
            details = _open_details(get_path(DETAILS_FILE))
        return replace(details, catalog=load_catalog())

    source_info = SourceInfo(source_ranges, values["columns"], values["nominal"], values["given"])
    if file.version >= 3:
        source_files = _SOURCE_FILES_ADAPTER.validate_python(values["source_files"])
        source_info = replace(
            source_info,
            files=source_files,
            keys_span_scopes=values["keys_span_scopes"],
            is_key_daily=values["is_key_daily"],
            newest_row_time=values["newest_row_time"],
            requested_bins=values["requested_bins"],
        )
    return Dataset(transactions, source_info, load_metadata, load_details, load_catalog)


def _get_transaction_fields(transactions: Transactions) -> dict[str, ArrayField]:
    return {
        "labels": transactions.labels,
        "starts": transactions.starts,
        "items": transactions.items,
    }


def _read_transactions(file: ArrayFile) -> Transactions:
    return Transactions(
        file.get_strings("labels"), file.arrays["starts"], file.arrays["items"], copy=False
    )


def _save_details(details: DatasetDetails, path: Path) -> None:
    fields = {} if details.unbinned is None else _get_transaction_fields(details.unbinned)
    if details.keys is not None:
        fields["keys"] = details.keys.fill_null("")
    if details.variant_counts is not None:
        fields |= {
            "spellings": details.variant_counts["text"],
            "spelling_rows": details.variant_counts["rows"].to_numpy(),
        }
    if details.values:
        fields["amounts"] = details.values.amounts
    if returns := details.returns:
        fields |= {f"returns.{name}": returns.lines[name] for name in TEXT_COLUMNS}
        fields |= {f"returns.{name}": returns.lines[name].to_numpy() for name in INTEGER_COLUMNS}
        fields |= {
            "netted.offsets": returns.netted_offsets,
            "netted.amounts": returns.netted_amounts,
        }
    _, decimals, currency = details.values or (None, None, None)
    values = {
        "decimals": decimals,
        "currency": currency,
        "value_doubt": details.value_unresolved_reason,
    }
    save_arrays(path, fields, values)


def _open_details(path: Path) -> DatasetDetails:
    arrays, values, _ = file = open_arrays(path)
    keys = None
    if "keys.text" in arrays:
        keys = file.get_strings("keys").alias("key")
        keys = keys.set(keys == "", None)
    line_values = None
    if "amounts" in arrays:
        line_values = LineValues(arrays["amounts"], values["decimals"], values["currency"])
    variant_counts = None
    if "spelling_rows" in arrays:
        texts = file.get_strings("spellings")
        variant_counts = pl.DataFrame({"text": texts, "rows": arrays["spelling_rows"]})
    return DatasetDetails(
        keys=keys,
        values=line_values,
        value_unresolved_reason=values["value_doubt"],
        unbinned=_read_transactions(file) if "items" in arrays else None,
        variant_counts=variant_counts,
        returns=_read_returns(file) if "netted.offsets" in arrays else None,
    )


def _read_returns(file: ArrayFile) -> Returns:
    texts = {name: file.get_strings(f"returns.{name}") for name in TEXT_COLUMNS}
    integers = {name: file.arrays[f"returns.{name}"] for name in INTEGER_COLUMNS}
    lines = pl.DataFrame({**texts, **integers})
    return Returns(lines, file.arrays["netted.offsets"], file.arrays["netted.amounts"])

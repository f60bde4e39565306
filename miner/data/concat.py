"""Concatenates datasets and merges transactions, by remapping their arrays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.attributes import Attribute
from miner.data.catalog import Catalog, find_item_ids
from miner.data.csr_kernels import remap_ids
from miner.data.dataset import Dataset, DatasetDetails, SourceRange
from miner.data.encoding import MAX_OCCURRENCES
from miner.data.label_lookup import LabelNormalizer
from miner.data.line_values import LineValues
from miner.data.metadata import TransactionMetadata
from miner.data.read_warnings import ReadWarnings
from miner.data.relabel import regroup_occurrences
from miner.data.timestamps import NO_TIME, Timestamps
from miner.data.transactions import Transactions, partition_rows, take_rows
from miner.errors import FileTooLargeError
from miner.parameters import ITEM_LEVEL
from miner.runtime.array_types import I64, U32, BoolArray


def merge_catalogs(
    parts: Sequence[Dataset], is_kept: BoolArray, notes: ReadWarnings
) -> Catalog | None:
    """Join the parts' names and categories. `is_kept` masks the transactions of all parts."""
    if not parts[0].catalog:
        return None
    normalizer = LabelNormalizer.from_options(parts[0].options)
    masks = np.split(is_kept, np.cumsum([len(part) for part in parts[:-1]]))
    dated_categories = [
        part.catalog.categories.with_columns(_find_last_sales(part, mask, normalizer))
        for part, mask in zip(parts, masks, strict=True)
    ]
    categories = pl.concat(reversed(dated_categories), how="diagonal")
    categories = categories.sort("\0", descending=True, nulls_last=True, maintain_order=True)
    names = pl.concat(part.catalog.names for part in parts)
    return parts[0].catalog.add_uploads(names, categories.drop("\0"), normalizer, notes)


def _find_last_sales(part: Dataset, is_kept: BoolArray, normalizer: LabelNormalizer) -> pl.Series:
    """Return the instant of the last sale for each row of the part's categories.

    A part without times counts as the newest, so that the order of the files decides.
    """
    items = part.catalog.categories[ITEM_LEVEL]
    if items.is_empty() or not part.metadata.times.is_known:
        return pl.repeat(int(NO_TIME), len(items), dtype=pl.Int64, eager=True).alias("\0")
    instants = part.metadata.times.instants
    instants = np.where(is_kept & (instants != NO_TIME), instants, -NO_TIME)
    last_sales = np.full(part.item_count, -NO_TIME)
    np.maximum.at(last_sales, part.items, np.repeat(instants, np.diff(part.starts)))
    return pl.Series("\0", last_sales).gather(find_item_ids(items, part.labels, normalizer))


def concatenate_datasets(parts: Sequence[Dataset], notes: ReadWarnings) -> Dataset:
    first = parts[0]
    varying_columns = list(
        dict.fromkeys(name for part in parts for name in part.metadata.varying_columns)
    )
    columns = {
        name: Attribute.concatenate(
            [part.metadata.columns.get(name) or Attribute.create_empty(len(part)) for part in parts]
        )
        for name in dict.fromkeys(name for part in parts for name in part.metadata.columns)
        if name not in varying_columns
    }
    details = _concatenate_details(parts, notes)
    row_offsets = np.cumsum([0, *map(len, parts[:-1])]).tolist()
    source_info = replace(
        first.source_info,
        source_ranges=[
            SourceRange(digest, row_offset + end)
            for part, row_offset in zip(parts, row_offsets, strict=True)
            for digest, end in part.source_info.source_ranges
        ],
        columns=list(dict.fromkeys(name for part in parts for name in part.source_info.columns)),
        files=[file for part in parts for file in part.source_info.files],
        newest_row_time=max(part.source_info.newest_row_time for part in parts),
    )
    metadata = TransactionMetadata(
        Timestamps.concatenate([part.metadata.times for part in parts], list(map(len, parts))),
        columns,
        varying_columns,
    )
    combined = Dataset(_concatenate_transactions(parts), source_info, metadata, details)
    combined.options = first.options
    return combined


def _concatenate_details(parts: Sequence[Dataset], notes: ReadWarnings) -> DatasetDetails:
    """Concatenate the keys and the line values, if the first part has them."""
    first = parts[0].details
    keys = None
    if first.keys is not None:
        keys = pl.concat([part.details.keys for part in parts])  # type: ignore[type-var]
    values = None
    if first.values:
        part_values = [
            part.details.values or LineValues.create_zeros(part.occurrence_count) for part in parts
        ]
        values = LineValues.concatenate(part_values, notes)
    return DatasetDetails(
        keys, values, first.value_unresolved_reason, variant_counts=first.variant_counts
    )


def _concatenate_transactions(parts: Sequence[Transactions]) -> Transactions:
    """Concatenate the rows. Both old and new labels are sorted, so remapped rows stay sorted."""
    occurrence_count = sum(part.occurrence_count for part in parts)
    if occurrence_count > MAX_OCCURRENCES:
        raise FileTooLargeError(
            f"The files have {occurrence_count:,} item occurrences in total; the limit is "
            f"{MAX_OCCURRENCES:,}."
        )
    labels = pl.concat([part.labels for part in parts]).unique().sort()
    starts = np.zeros(sum(map(len, parts)) + 1, np.uint32)
    items = np.empty(occurrence_count, np.uint32)
    row = 0
    for part in parts:
        part_starts, part_items = part.get_writable_arrays()
        ids = labels.search_sorted(part.labels).to_numpy(writable=True)
        _remap_ids_in_parallel(part_items, ids, items[starts[row] :])
        np.add(part_starts, starts[row], out=starts[row : row + len(part_starts)])
        row += len(part)
    return Transactions(labels, starts, items, copy=False)


def _remap_ids_in_parallel(items: U32, ids: U32, target: U32) -> None:
    pool, bounds = partition_rows(len(items), len(items))
    pool.run_indexed(
        lambda index: remap_ids(
            items[bounds[index] : bounds[index + 1]], ids, target[bounds[index] :]
        ),
        pool.size,
    )


def merge_transactions(
    dataset: Dataset, earlier: I64, later: I64, is_kept: BoolArray, notes: ReadWarnings
) -> tuple[Dataset, I64]:
    """Merge each row `later[i]` into row `earlier[i]`, and clear `is_kept[later]`.

    The merged baskets are appended as new rows. Return the extended dataset, and for each original
    transaction the row that holds its basket.
    """
    target_rows = np.unique(earlier)
    member_rows = np.concatenate([target_rows, later])
    target_indices = np.searchsorted(target_rows, np.concatenate([target_rows, earlier]))
    is_kept[later] = False
    notes.add("merged_transactions", len(later))

    starts, items = take_rows(*dataset.get_writable_arrays(), member_rows)
    values = dataset.details.values
    amounts = (
        take_rows(dataset.get_writable_arrays()[0], values.amounts, member_rows)[1]
        if values
        else None
    )
    occurrence_rows = np.repeat(target_indices.astype(np.uint32), np.diff(starts))
    baskets, sums = regroup_occurrences(
        dataset.labels, occurrence_rows, items, len(target_rows), amounts
    )
    if values and sums is not None:
        values = values._replace(amounts=np.concatenate([values.amounts, sums]))
    basket_rows = np.arange(len(dataset))
    basket_rows[target_rows] = len(dataset) + np.arange(len(target_rows))
    columns = {
        name: column.merge_rows(later, earlier) for name, column in dataset.metadata.columns.items()
    }
    metadata = replace(
        dataset.metadata, times=dataset.metadata.times.merge_rows(later, earlier), columns=columns
    )
    stacked = _concatenate_transactions([dataset, Transactions.from_encoded(baskets)])
    return Dataset(
        stacked, dataset.source_info, metadata, replace(dataset.details, values=values)
    ), basket_rows


def drop_unused_items(dataset: Dataset) -> Dataset:
    """Drop items that no transaction contains. Remaps in place, so `dataset` must not be shared."""
    transactions: Transactions = dataset
    is_used = dataset.item_counts > 0
    if not is_used.all():
        starts, items = dataset.get_writable_arrays()
        remap_ids(items, np.cumsum(is_used, dtype=np.uint32) - np.uint32(1), items)
        transactions = Transactions(
            dataset.labels.filter(pl.Series(is_used)), starts, items, copy=False
        )
    return Dataset(transactions, dataset.source_info, dataset.metadata, dataset.details)

"""Builds a dataset from one or more files, and appends files to a dataset."""

import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from miner.data.dataset import Dataset, SourceFile
from miner.data.read_warnings import ReadWarnings
from miner.data.relabel import unify_label_variants
from miner.data.serialization import format_v1
from miner.data.timestamps import ANY_ORDER
from miner.errors import MinerError
from miner.ingest.appends.appender import Appender
from miner.ingest.appends.key_extension import extend_key
from miner.ingest.finalize import finalize_dataset, get_date_order_option
from miner.ingest.format_detection import Source
from miner.ingest.options import AppendOptions, ReadingOptions
from miner.ingest.plan_executor import compute_digest
from miner.ingest.reader import FileReader
from miner.ingest.validation.date_outliers import Timeline


class AppendedFile(NamedTuple):
    source: Source
    options: AppendOptions
    name: str | None = None  # prefixes errors if there are several files
    key_columns: list[str] | None = None  # the dataset's key when `options` were given


def read_files(
    reader: FileReader,
    first_source: Source,
    options: ReadingOptions,
    appended_files: Sequence[AppendedFile] = (),
    keep_days: float | None = None,
) -> Dataset:
    """Read `first_source` with `options` and `keep_days`, and append `appended_files`."""
    warnings = ReadWarnings()
    dataset, day_table = reader.read(first_source, options, warnings)
    Timeline().add_file(day_table, dataset.metadata.times, options, dataset.options)
    _record_source(dataset, first_source)
    if keep_days:
        dataset = _join_parts([dataset], AppendOptions(keep_days=keep_days), warnings)
    return _extend_dataset(reader, dataset, appended_files, warnings)


def append_files(
    reader: FileReader, dataset: Dataset, appended_files: Sequence[AppendedFile]
) -> Dataset:
    """Return `dataset` with `appended_files`. Only the new files are parsed."""
    return _extend_dataset(
        reader, _undo_finalization(dataset), appended_files, ReadWarnings(dataset.notes)
    )


def _undo_finalization(dataset: Dataset) -> Dataset:
    """Return `dataset` as it was before `finalize_dataset`."""
    options = dataset.options
    if format_v1.needs_upgrade(dataset):
        return format_v1.upgrade_for_append(dataset, compute_digest(dataset, []))
    details = dataset.details
    if details.values and details.returns:
        values, returns = details.returns.restore_gross_values(details.values)
        details = replace(details, values=values, returns=returns)
    transactions = dataset if details.unbinned is None else details.unbinned
    restored = Dataset(
        transactions, dataset.source_info, dataset.metadata, replace(details, unbinned=None)
    )
    bins = dataset.source_info.requested_bins
    restored.options = options if bins is None else options | {"bins": bins}
    return restored


def _record_source(dataset: Dataset, source: Source) -> None:
    """Set the `files` of a dataset that was just parsed from `source`."""
    name = None
    size_bytes = len(source) if isinstance(source, bytes) else None
    if isinstance(source, str | os.PathLike) and (path := Path(source)).is_file():
        name = path.name
        size_bytes = path.stat().st_size
    transaction_count = len(dataset)
    if dataset.details.is_voided is not None:
        transaction_count -= int(np.count_nonzero(dataset.details.is_voided))
    source_file = SourceFile(name, size_bytes, datetime.now(UTC), transaction_count)
    dataset.source_info = replace(dataset.source_info, files=[source_file])


def _extend_dataset(
    reader: FileReader,
    dataset: Dataset,
    appended_files: Sequence[AppendedFile],
    warnings: ReadWarnings,
) -> Dataset:
    for group in _group_files(appended_files):
        key_columns = dataset.options.get("transaction_columns", [])
        extended_columns = list(group[0].options.transaction_columns) or key_columns
        if group[0].key_columns not in (None, key_columns, extended_columns):
            key_options = ("repeated_keys", "transaction_columns")
            group = [
                file._replace(options=file.options.reset_fields(*key_options)) for file in group
            ]
        options = group[0].options
        with _prefix_errors(group[0].name):
            dataset = extend_key(dataset, options.transaction_columns)
        timeline = Timeline(dataset.metadata.times)
        parts = [dataset]
        for source, file_options, name, _ in group:
            with _prefix_errors(name):
                part, day_table = reader.read(source, file_options, warnings, dataset)
                timeline.add_file(
                    day_table,
                    part.metadata.times,
                    file_options,
                    file_options.dump_explicit_fields(),
                )
            _record_source(part, source)
            parts.append(_release_date_order(part, dataset))
        with _prefix_errors(group[0].name if len(group) == 1 else None):
            dataset = _join_parts(parts, options, warnings)
    return finalize_dataset(dataset, warnings)


def _join_parts(parts: list[Dataset], options: AppendOptions, warnings: ReadWarnings) -> Dataset:
    parts = unify_label_variants(parts)
    joined = Appender(parts, options, warnings).join()
    if not any(file.replaced_count for file in joined.source_info.files[-(len(parts) - 1) :]):
        warnings.add("overlapping_files", _count_overlapping_periods(parts))
    added_options = {
        name: parts[-1].options[name]
        for name in ("quantity_column", "item_multipliers")
        if name in parts[-1].options
    }
    joined.options = parts[0].options | added_options | get_date_order_option(joined)
    return joined


def _release_date_order(part: Dataset, base_dataset: Dataset) -> Dataset:
    """Make the times of `part` valid in any date order, if both datasets' orders are known."""
    times = part.metadata.times
    if base_dataset.metadata.times.date_order and times.is_known:
        times = replace(times, seconds_by_order={ANY_ORDER: times.seconds})
    return Dataset(part, part.source_info, replace(part.metadata, times=times), part.details)


def _group_files(appended_files: Sequence[AppendedFile]) -> Iterator[list[AppendedFile]]:
    """Group the files that can be joined in one step, so that time stays linear in their count."""

    def get_join_settings(file: AppendedFile) -> tuple[object, ...]:
        options = file.options
        key_settings = (options.repeated_keys, options.transaction_columns, file.key_columns)
        return (*key_settings, options.keep_days, options.confirmed)

    for _, files in itertools.groupby(appended_files, get_join_settings):
        group = list(files)
        if group[0].options.keep_days:
            yield from ([file] for file in group)
        else:
            yield group


@contextmanager
def _prefix_errors(file_name: str | None) -> Iterator[None]:
    try:
        yield
    except MinerError as error:
        if file_name is None:
            raise
        if "cause" in error.facts:
            error.facts["cause"] = f"{file_name}: {error.facts['cause']}"
        raise type(error)(f"{file_name}: {error.detail}", **error.facts) from None


def _count_overlapping_periods(parts: list[Dataset]) -> int:
    """Count the overlapping periods of files without keys, which may share undetected rows."""
    if parts[0].details.keys is not None:
        return 0
    spans = sorted(filter(None, (part.metadata.times.span for part in parts)))
    return sum(later[0] <= earlier[1] for earlier, later in itertools.pairwise(spans))

"""Joins parsed files to a dataset, as `repeated_keys` and `keep_days` direct."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from miner.data.concat import (
    concatenate_datasets,
    drop_unused_items,
    merge_catalogs,
    merge_transactions,
)
from miner.data.dataset import Dataset
from miner.data.read_warnings import ReadWarnings
from miner.data.returns import NO_ROW
from miner.errors import DuplicateKeysError
from miner.ingest.appends import validation
from miner.ingest.appends.batch import AppendBatch
from miner.ingest.appends.file_copies import FileCopy, find_file_copies, mark_replaced_files
from miner.ingest.appends.key_matching import KeyMatches, match_keys
from miner.ingest.appends.overlaps import Overlap, find_overlaps
from miner.ingest.appends.return_joining import ReturnJoiner
from miner.ingest.options import AppendOptions
from miner.runtime.array_types import I64
from miner.text_format import format_count

_EXAMPLE_KEY_COUNT = 5


class Appender:
    """One join of `parts`: a dataset, and then any number of files that share `options`."""

    def __init__(
        self, parts: Sequence[Dataset], options: AppendOptions, warnings: ReadWarnings
    ) -> None:
        self._parts = parts
        self._options = options
        self._warnings = warnings
        self._dataset = concatenate_datasets(parts, warnings)
        self._batch = AppendBatch(
            self._dataset,
            np.cumsum([0, *map(len, parts)]),
            np.array([part.source_info.newest_row_time for part in parts]),
        )
        self._is_kept = np.ones(len(self._dataset), bool)
        self._basket_rows: I64 | None = None  # by transaction, once some have merged
        self._replaced_counts = np.zeros(len(parts), np.int64)  # by the part that replaced them
        self._returns = ReturnJoiner(parts, self._batch)

    def join(self) -> Dataset:
        if self._batch.file_count:
            self._resolve_duplicates()
            if self._options.repeated_keys != "separate":
                self._returns.attach_by_key(self._is_kept)
                self._returns.resolve_duplicates(self._options)
        catalog = merge_catalogs(self._parts, self._is_kept, self._warnings)
        expired_count = self._drop_expired()
        dataset = self._dataset
        if not self._is_kept.all():
            rows = np.flatnonzero(self._is_kept)
            baskets = None if self._basket_rows is None else self._basket_rows[rows]
            dataset = dataset.take(rows, baskets)
        dataset = drop_unused_items(dataset)
        nets_returns = self._parts[0].details.returns is not None
        returns = self._returns.build_returns(self._is_kept) if nets_returns else None
        details = replace(dataset.details, catalog=catalog, returns=returns)
        dataset = Dataset(dataset, dataset.source_info, dataset.metadata, details)
        validation.check_attributes_remain(self._parts[0], dataset, self._options, self._warnings)
        files = list(dataset.source_info.files)
        for index in range(-self._batch.file_count, 0):
            files[index] = replace(files[index], replaced_count=int(self._replaced_counts[index]))
        files[-1] = replace(files[-1], expired_count=expired_count)
        dataset.source_info = replace(dataset.source_info, files=files)
        return dataset

    @cached_property
    def _copies(self) -> list[FileCopy]:
        return find_file_copies(
            self._batch.dataset.source_info.source_ranges, self._batch.file_count
        )

    @cached_property
    def _matches(self) -> KeyMatches:
        return match_keys(self._batch)

    @cached_property
    def _overlaps(self) -> list[Overlap]:
        return find_overlaps(self._batch) if self._batch.dataset.details.keys is None else []

    def _resolve_duplicates(self) -> None:
        batch = self._batch
        policy = self._options.repeated_keys
        if policy == "separate":
            self._warnings.add("repeated_files", len(self._copies))
            return
        if policy is None:
            self._reject_duplicates()
            return
        if not self._options.confirmed:
            validation.check_same_transactions(batch, self._matches, self._options)
        if policy == "replace":
            self._replace_duplicates()
        else:
            self._merge_duplicates()

    def _reject_duplicates(self) -> None:
        facts: dict[str, Any] = {}
        remedy = "replace to hold them once, or to separate to count them twice"
        if len(later := self._matches.later):
            keys = [self._batch.format_key(row) for row in later[:_EXAMPLE_KEY_COUNT]]
            subject = "transaction id[|s] [is|are] in an earlier file too[:|, such as]"
            cause = f"{format_count(len(later), subject)} {keys[0]!r}."
            facts = {"count": len(later), "keys": keys}
            remedy = (
                "replace if the later file has them whole, to merge if it has more of their "
                "lines, or to separate if they are other transactions that reuse the ids"
            )
        elif self._copies:
            cause = "The same transactions were added before, from this file or a copy of it."
        elif self._overlaps:
            facts = {"count": sum(len(overlap.earlier_rows) for overlap in self._overlaps)}
            cause = (
                f"The file repeats {facts['count']:,} transactions of earlier files, as a "
                "cumulative or an overlapping export does."
            )
        else:
            return
        raise DuplicateKeysError(f"{cause} Set repeated_keys to {remedy}.", cause=cause, **facts)

    def _replace_rows(self, rows: I64 | slice, part: int) -> None:
        self._replaced_counts[part] += np.count_nonzero(self._is_kept[rows])
        self._is_kept[rows] = False

    def _replace_duplicates(self) -> None:
        batch = self._batch
        is_voided = np.concatenate(
            [
                np.zeros(len(part), bool)
                if part.details.is_voided is None
                else part.details.is_voided
                for part in self._parts
            ]
        )
        is_counted = ~is_voided[self._matches.superseded]
        np.add.at(self._replaced_counts, self._matches.successors[is_counted], 1)
        self._is_kept[self._matches.superseded] = False
        for copy in self._copies:
            self._replace_rows(copy.original_rows, int(batch.find_parts(copy.rows.start)))
        for overlap in self._overlaps:
            self._replace_rows(overlap.earlier_rows, overlap.part)
        self._warnings.add("replaced_transactions", self._replaced_counts.sum())
        source_ranges = mark_replaced_files(self._dataset.source_info.source_ranges, self._is_kept)
        self._dataset.source_info = replace(self._dataset.source_info, source_ranges=source_ranges)
        self._returns.drop_voided(np.flatnonzero(is_voided))
        self._returns.move_rows(np.flatnonzero(is_voided & self._is_kept), NO_ROW)
        self._is_kept[is_voided] = False

    def _merge_duplicates(self) -> None:
        for copy in self._copies:
            if not copy.is_original_intact:
                raise DuplicateKeysError(
                    "This file was added before, and some of its transactions may have been "
                    "replaced since. Merging would double the others: set repeated_keys to replace."
                )
            self._is_kept[copy.rows] = False
        self._warnings.add("skipped_files", len(self._copies))
        for overlap in self._overlaps:
            if self._is_kept[self._batch.part_starts[overlap.part]]:
                self._replace_rows(overlap.earlier_rows, overlap.part)
        self._warnings.add("replaced_transactions", self._replaced_counts.sum())
        is_new = self._is_kept[self._matches.later]
        earlier = self._matches.earlier[is_new]
        later = self._matches.later[is_new]
        if not len(later):
            return
        if not self._options.confirmed:
            validation.check_no_repeated_lines(self._batch, earlier, later, self._options)
        self._returns.move_rows(later, earlier)
        self._dataset, self._basket_rows = merge_transactions(
            self._dataset, earlier, later, self._is_kept, self._warnings
        )

    def _drop_expired(self) -> int:
        """Apply `keep_days`, and return the number of transactions that it drops."""
        if not (keep_days := self._options.keep_days):
            return 0
        rows = np.flatnonzero(self._is_kept)
        times = self._dataset.metadata.times.require_known("keep_days")
        times = times.take(rows)
        cutoff = times.find_cutoff(keep_days)
        is_expired = times.instants <= cutoff
        self._returns.drop_expired(cutoff)
        is_new = rows >= self._batch.first_new_row
        if is_new.any() and is_expired[is_new].all() and not self._options.confirmed:
            validation.raise_all_expired(int(np.count_nonzero(is_new)), self._options)
        if is_expired.any() and not self._options.confirmed:
            validation.check_no_time_jump(times, is_new, self._options)
        self._is_kept[rows[is_expired]] = False
        expired_count = int(np.count_nonzero(is_expired))
        self._warnings.add("expired_transactions", expired_count)
        return expired_count

"""Resolves the count threshold of a run and mines its frequent itemsets with the engine."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from miner.data.transactions import Transactions
from miner.engine import search_config
from miner.engine.output.collector import (
    RecordCollector,
    get_result_limit,
    make_too_many_results_error,
)
from miner.engine.output.expansion import list_itemsets
from miner.engine.output.search_stats import CANDIDATES, PRUNED, SCANNED, VISITED
from miner.engine.output.stream_collector import StreamCollector
from miner.engine.preprocess import apply_item_constraints, build_root_database, prepare_search
from miner.engine.scheduling.parts import FULL_SEARCH, SearchPart
from miner.engine.scheduling.search import BitsetSearch
from miner.engine.search_config import SearchConfig
from miner.engine.targets.default_threshold import get_default_limit, restrict_config
from miner.engine.targets.hierarchy_filter import compute_relatives_mask
from miner.engine.targets.top_k import TopKCollector, search_top_k
from miner.errors import InvalidParametersError, TooManyResultsError
from miner.parameters import DEFAULT_TOP_K, MAX_INT32, MIN_DEFAULT_COUNT, MiningParameters
from miner.results.kinds import ITEMSETS
from miner.results.metrics import Level, RunMetrics
from miner.results.mining_result import MiningResult
from miner.results.tables import ItemsetTable
from miner.runtime.array_types import U32
from miner.runtime.execution_context import ExecutionContext
lazy from miner.scan.search import ScanSearch  # Most runs never need to load it.

# The output of one part of a split run. Its keys are array names in stored part files.
PartialResult = dict[str, np.ndarray]

_TARGETS = {
    "all": search_config.ALL,
    "closed": search_config.CLOSED,
    "maximal": search_config.MAXIMAL,
    "generators": search_config.GENERATORS,
}
_ORDERS = {
    "ascending": search_config.ASCENDING,
    "descending": search_config.DESCENDING,
    "random": search_config.UNSORTED,
}


def resolve_item_constraints(
    transactions: Transactions, parameters: MiningParameters
) -> tuple[U32, U32]:
    """Return the item ids of `include` and `exclude`. Raise if the search cannot apply them."""
    include = transactions.resolve_item_ids(parameters.include, "include")
    exclude = transactions.resolve_item_ids(parameters.exclude, "exclude")
    conflicting_ids = set(include.tolist()) & set(exclude.tolist())
    if conflicting_ids:
        label = transactions.labels[min(conflicting_ids)]
        raise InvalidParametersError(f"{label!r} is in include and exclude")
    ancestors = transactions.ancestors
    if ancestors:
        related_ids = include[compute_relatives_mask(ancestors, include)[include]]
        if len(related_ids):
            label = transactions.labels[int(related_ids[0])]
            raise InvalidParametersError(
                f"include: {label!r} cannot be combined with its ancestor or descendant."
            )
    if ancestors is not None and parameters.engine.resolve_defaults().counting == "scan":
        raise InvalidParametersError(
            "engine.counting scan supports one level, and the transactions have several. "
            "Select one entry in levels."
        )
    return include, exclude


class ItemsetMiner:
    def __init__(
        self, transactions: Transactions, parameters: MiningParameters, context: ExecutionContext
    ) -> None:
        self._transactions = transactions
        self._parameters = parameters
        self._context = context
        self._engine = parameters.engine.resolve_defaults()
        include, exclude = resolve_item_constraints(transactions, parameters)
        with context.time_phase("prepare"):
            self._filtered = apply_item_constraints(
                transactions, include, exclude, parameters.engine.seed, context
            )
        has_hierarchy = transactions.ancestors is not None
        # A `min_count` of 0 means that a top-k search must determine it.
        self._config = SearchConfig(
            min_count=parameters.resolve_min_count(len(transactions)) or 0,
            min_size=parameters.min_size,
            max_size=parameters.max_size or MAX_INT32,
            target=_TARGETS[parameters.target],
            item_order=_ORDERS[parameters.engine.item_order],
            absorbs_perfect=parameters.engine.perfect_extensions and not has_hierarchy,
            lists_itemsets=not parameters.count_only,
            has_hierarchy=has_hierarchy,
        )
        # A top-k search finds its itemsets in an order that depends on how its threshold rose.
        context.sort_ties |= not self._config.min_count

    def mine_itemsets(self, parts: Sequence[PartialResult] = ()) -> MiningResult:
        """Run the search, or merge `parts`, which holds the outputs of `mine_part`."""
        context = self._context
        has_threshold = self._parameters.has_threshold
        # Parts from different releases may have assigned branches differently, and cannot merge.
        if has_threshold and len({tuple(part["terms"]) for part in parts}) == 1:
            return self._mine_within_limit(int(parts[0]["terms"][0]), parts)
        if self._config.min_count:
            return self._mine_within_limit(self._config.min_count)
        can_reuse_records = (
            self._config.target != search_config.MAXIMAL and self._engine.counting == "bitsets"
        )
        with context.scale_progress(0, 0.5):
            collector = self._search_requested_top_k(
                lists_itemsets=can_reuse_records and self._config.lists_itemsets
            )
        limit = get_result_limit(context) if has_threshold else get_default_limit(context)
        if collector.is_complete and collector.itemset_count <= limit:
            return self._build_result(collector)
        collector.pop_batches()  # to free them
        with context.scale_progress(0.5, 1):
            if has_threshold:
                return self._mine_within_limit(collector.threshold)
            config, note = self._choose_default_config(collector.threshold)
            return replace(self._mine_with_config(config), note=note)

    def mine_part(self, part: SearchPart) -> PartialResult:
        """Mine one part of the search. A part that exceeds the result limit returns no records."""
        collector = RecordCollector(self.resolve_search_config(), self._context)
        try:
            self.search(collector, part)
            arrays = collector.export_arrays()
        except TooManyResultsError:
            arrays = {}
        terms = np.array([collector.config.min_count, collector.assignment_checksum])
        return arrays | {"terms": terms}

    def stream_itemsets(self, consume: Callable[[ItemsetTable], object]) -> None:
        """Pass itemsets to `consume` as they are found.

        Each table is sorted, but the tables arrive in search order.
        """
        config = self.resolve_search_config()

        def consume_records(records: U32) -> None:
            table, _ = self.build_itemset_table([records], config)
            consume(table)

        self.search(StreamCollector(config, self._context, consume_records))

    def resolve_search_config(self) -> SearchConfig:
        """Return the configuration with its `min_count`, which may require a top-k search."""
        with self._context.scale_progress(0, 0):
            min_count = self._config.min_count or self._search_requested_top_k().threshold
        if self._parameters.has_threshold:
            return self._config._replace(min_count=min_count)
        config, _ = self._choose_default_config(min_count)
        return config

    def _choose_default_config(self, min_count: int) -> tuple[SearchConfig, str | None]:
        """Return the configuration at `min_count` or, if too large, a stricter one with a note."""
        limit = get_default_limit(self._context)

        def count_itemsets(config: SearchConfig) -> float:
            # This collector skips ties once it is full, so they cannot prolong the search.
            collector = TopKCollector(
                config._replace(lists_itemsets=False),
                self._context,
                limit + 1,
                self._filtered.transaction_count + MIN_DEFAULT_COUNT,
            )
            self.search(collector)
            return collector.itemset_count

        config = self._config._replace(min_count=min_count)
        with self._context.scale_progress(0, 0):
            if count_itemsets(config) <= limit:
                return config, None
            fitting_count = self._find_fitting_count(limit, min_count)
            max_length = self._transactions.max_length
            return restrict_config(config, fitting_count, limit, max_length, count_itemsets)

    def _find_fitting_count(self, limit: int, min_count: int) -> int:
        """Return the lowest threshold above `min_count` that gives at most `limit` itemsets."""
        return self._search_top_k(limit + 1, min_count).threshold + 1

    def _search_requested_top_k(self, *, lists_itemsets: bool = False) -> TopKCollector:
        top_k = self._parameters.top_k
        min_count = 1 if top_k else MIN_DEFAULT_COUNT
        return self._search_top_k(top_k or DEFAULT_TOP_K, min_count, lists_itemsets=lists_itemsets)

    def _search_top_k(
        self, k: int, min_count: int, *, lists_itemsets: bool = False
    ) -> TopKCollector:
        target = self._config.target
        # The number of maximal itemsets is not monotonic in the threshold, so it cannot set one.
        if target == search_config.MAXIMAL:
            target = search_config.CLOSED
        config = self._config._replace(target=target, lists_itemsets=lists_itemsets)
        return search_top_k(self._filtered, config, k, min_count, self._context, self.search)

    def _mine_within_limit(
        self, min_count: int, parts: Sequence[PartialResult] = ()
    ) -> MiningResult:
        """Mine at `min_count`. If the result is too large, raise with a count that fits."""
        limit = get_result_limit(self._context)
        if all("records" in part for part in parts):
            with contextlib.suppress(TooManyResultsError):
                return self._mine_with_config(self._config._replace(min_count=min_count), parts)
        fitting_count = self._find_fitting_count(limit, min_count)
        raise make_too_many_results_error(limit, "itemsets", fitting_count)

    def _mine_with_config(
        self, config: SearchConfig, parts: Sequence[PartialResult] = ()
    ) -> MiningResult:
        collector = RecordCollector(config, self._context)
        try:
            for part_index, arrays in enumerate(parts):
                collector.merge_arrays(part_index, arrays)
            if not parts:
                with self._context.scale_progress(0, 0.9 if self._config.lists_itemsets else 1):
                    self.search(collector)
        except TooManyResultsError:
            collector.pop_batches()  # to free them
            raise
        return self._build_result(collector)

    def search(self, collector: RecordCollector, part: SearchPart = FULL_SEARCH) -> None:
        """Run one search into `collector`, and then release its reserved memory."""
        context = self._context
        is_top_k = isinstance(collector, TopKCollector)
        uses_scan = self._engine.counting == "scan" and not is_top_k
        initial_bytes = context.reserved_bytes
        prepared_bytes = 0
        try:
            with context.time_phase("prepare"):
                prepared = prepare_search(self._filtered, collector.config, context)
                if not prepared:
                    return
                prefix_class, witnesses, database = prepared
                if uses_scan:
                    database = None
                elif not database:
                    database = build_root_database(self._filtered, prefix_class, context)
            prepared_bytes = context.reserved_bytes - initial_bytes
            if database is None:
                ScanSearch(self._filtered, prefix_class, witnesses, collector, self._engine).run()
                return
            with context.time_phase("search"):
                BitsetSearch(
                    database, witnesses, collector, self._transactions, is_top_k, part
                ).run()
        finally:
            context.release(prepared_bytes)

    def _build_result(self, collector: RecordCollector) -> MiningResult:
        config = collector.config
        tables = {}
        counts_by_size = collector.compute_counts_by_size()
        if config.lists_itemsets:
            with self._context.time_phase("list"):
                table, counts_by_size = self.build_itemset_table(collector.pop_batches(), config)
            tables[ITEMSETS.name] = table
        self._context.report_completion()
        metrics = self._build_metrics(collector, counts_by_size)
        return MiningResult(
            self._transactions, self._parameters, config.min_count, counts_by_size, metrics, tables
        )

    def build_itemset_table(
        self, batches: list[U32], config: SearchConfig
    ) -> tuple[ItemsetTable, dict[int, int]]:
        """Expand batches of records. Return their table, and the itemset count for each size."""
        transactions = self._transactions
        can_occur = self._filtered.item_counts >= config.min_count
        can_occur[self._filtered.include] = True
        item_ids = np.flatnonzero(can_occur).astype(np.uint32)
        items, counts, counts_by_size = list_itemsets(
            batches, config, item_ids, len(transactions), self._context
        )
        table = ItemsetTable(
            transaction_count=len(transactions),
            labels=transactions.labels.gather(item_ids),
            item_ids=item_ids,
            names=transactions.get_display_names(item_ids),
            items=items,
            counts=counts,
        )
        return table, counts_by_size

    def _build_metrics(
        self, collector: RecordCollector, counts_by_size: dict[int, int]
    ) -> RunMetrics:
        stats_by_size = {
            int(size): collector.stats[size]
            for size in np.flatnonzero(collector.stats[:, CANDIDATES])
        }
        # Preprocessing counts the first level, so the collector has no statistics for it.
        first_level_stats = np.zeros(collector.stats.shape[1], np.int64)
        first_level_stats[CANDIDATES] = np.count_nonzero(self._filtered.item_counts)
        first_level_stats[SCANNED] = self._filtered.transaction_count
        stats_by_size[len(self._filtered.include) + 1] = first_level_stats
        levels = []
        for size in sorted(stats_by_size.keys() | counts_by_size.keys()):
            level = Level(size=size, candidates=0, pruned=0, frequent=counts_by_size.get(size, 0))
            if size in stats_by_size:
                stats = stats_by_size[size]
                level.candidates = int(stats[CANDIDATES])
                level.pruned = int(stats[PRUNED])
                if self._engine.counting == "scan":
                    level.transactions_scanned = int(stats[SCANNED])
            levels.append(level)
        return RunMetrics(
            seconds=self._context.seconds,
            peak_memory_bytes=self._context.peak_memory_bytes,
            engine=self._engine.model_dump(exclude_none=True),
            nodes_visited=int(collector.stats[:, VISITED].sum()),
            levels=levels,
            **{"threads": 1, **collector.extra_metrics},
        )

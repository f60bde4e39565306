"""Searches with one trie for the full database and one pass over the transactions per level."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from miner.engine.item_index import ItemIndex
from miner.engine.output.collector import RecordCollector
from miner.engine.output.records import (
    HEADER_WORDS,
    ThreadOutput,
    allocate_output,
    write_prefix_record,
    write_records,
)
from miner.engine.output.search_stats import CANDIDATES, PRUNED, SCANNED, VISITED
from miner.engine.preprocess import FilteredTransactions
from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import CLOSED, GENERATORS, MAXIMAL, SearchConfig
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.hierarchy_filter import build_ancestor_index
from miner.engine.trie import FULL, ROOT, NodeRange, Trie, allocate_trie, estimate_trie_bytes
from miner.parameters import Engine
from miner.runtime.array_types import U32
from miner.runtime.jit import kernel
from miner.scan import candidates, dead_branches
from miner.scan.routing import (
    STRATEGIES,
    PendingRows,
    RoutingBuffers,
    RoutingEdges,
    ScanPass,
    route_rows,
)
from miner.scan.transaction_stores import build_store
from miner.scan.transaction_trie import drop_unmatched, route_store

_CALL_WORK = 1_000_000
_RECORD_WORDS = 1 << 20
_GENERATOR_CHECKS_PER_CALL = 10_000
_STORE_BYTES_PER_OCCURRENCE = 60


@kernel
def write_node_records(
    trie: Trie, nodes: U32, prefix_class: PrefixClass, config: SearchConfig, output: ThreadOutput
) -> tuple[int, int]:
    """Write records for `nodes` (uint32) until the buffer is full.

    Returns the numbers of nodes processed and words written.
    """
    done_count = word_count = 0
    while done_count < len(nodes) and word_count < _RECORD_WORDS:
        node = np.int64(nodes[done_count])
        word_count = write_records(
            trie, NodeRange(node, node + 1), prefix_class, config, output, word_count
        )
        done_count += 1
    return done_count, word_count


class ScanSearch:
    """Mines `prefix_class` with the techniques that `engine` selects, into `collector`."""

    def __init__(
        self,
        filtered: FilteredTransactions,
        prefix_class: PrefixClass,
        witnesses: ItemIndex,
        collector: RecordCollector,
        engine: Engine,
    ) -> None:
        self._filtered = filtered
        self._prefix_class = prefix_class
        self._witnesses = witnesses
        self._collector = collector
        self._config = collector.config
        self._context = collector.context
        self._engine = engine
        self._dead_branch_handling = engine.dead_branches or "written_out"
        max_length = filtered.transactions.max_length
        self._output = allocate_output(_RECORD_WORDS + HEADER_WORDS + max_length, max_length)
        self._scratch = np.zeros((2, max_length + 2), np.uint32)
        self._stack = np.zeros((max_length + 2, 4), np.int64)
        self._reservations = ExitStack()
        self._trie = allocate_trie(0)
        self._capacity = 0
        self._marks = self._live_nodes = np.zeros(1, np.uint32)
        self._extension_count = 0
        self._batch_count = 0

    def run(self) -> None:
        prefix_class = self._prefix_class
        context = self._context
        with self._reservations:
            self._reserve(
                _STORE_BYTES_PER_OCCURRENCE * int(prefix_class.counts.sum()),
                "its transaction store",
            )
            with context.time_phase("prepare"):
                store_kind = self._engine.transaction_store or "hash"
                self._store = build_store(store_kind, self._filtered, prefix_class, context)
            self._row_ids = self._store.row_ids
            self._collector.extra_metrics = {
                "store": self._store.metrics,
                "trie_nodes": 1,
                "trie_bytes": 0,
            }
            with context.time_phase("search"):
                self._grow_levels()
                self._collector.merge_thread_output(self._output)

    def _reserve(self, byte_count: int, purpose: str) -> None:
        self._reservations.enter_context(self._context.reserve_temporarily(byte_count, purpose))

    def _ensure_capacity(self, node_count: int, used_count: int) -> None:
        """Grow the trie to at least `node_count` nodes, preserving the first `used_count`."""
        if node_count > self._capacity:
            capacity = max(node_count, 2 * self._capacity)
            self._reserve(estimate_trie_bytes(capacity - self._capacity), "its trie")
            new_trie = allocate_trie(capacity)
            for old_array, new_array in zip(self._trie, new_trie, strict=True):
                new_array[: min(used_count, len(old_array))] = old_array[:used_count]
            self._trie = new_trie
            self._capacity = capacity

    def _grow_levels(self) -> None:
        level_start, level_end = self._build_first_level()
        self._count_pairs()
        depth = 2
        while level_start < level_end:
            size = len(self._prefix_class.prefix) + depth
            end = self._generate_candidates(level_start, level_end, size)
            if end == level_end:
                break
            dead_branches.link_children(self._trie, level_start, level_end, end)
            level_start, level_end, end, edges = self._mark_dead_branches(
                level_start, level_end, end
            )
            # The number of levels is unknown, so each gets a fraction of the remaining progress.
            with self._context.scale_progress(1 - 0.8 ** (depth - 2), 1 - 0.8 ** (depth - 1)):
                self._count_candidates(level_end, end, depth, size, edges)
            self._ensure_capacity(self._extension_count + end - level_end, self._capacity)
            end, self._extension_count = candidates.keep_level(
                self._trie, NodeRange(level_end, end), self._config, self._extension_count
            )
            dead_branches.link_children(self._trie, level_start, level_end, end)
            self._live_nodes = self._live_nodes[: np.searchsorted(self._live_nodes, level_end)]
            level_start = level_end
            level_end = end
            depth += 1
        self._write_nodes(np.arange(ROOT + 1, level_end, dtype=np.uint32))

    def _build_first_level(self) -> tuple[int, int]:
        """Build the first level from the item counts, and return its start and end."""
        level_end = len(self._prefix_class.items) + 1
        self._ensure_capacity(max(4 * level_end, 1024), 0)
        trie = self._trie
        self._submit_records(
            write_prefix_record(self._prefix_class, self._config, trie, self._output, 0)
        )
        trie.item[1:level_end] = np.arange(level_end - 1)
        trie.count[1:level_end] = self._prefix_class.counts
        trie.parent[1:level_end] = trie.state[:level_end] = 0
        dead_branches.link_children(trie, ROOT, 1, level_end)
        is_at_max_size = len(self._prefix_class.prefix) >= self._config.max_size
        return 1, 1 if is_at_max_size else level_end

    def _count_pairs(self) -> None:
        item_count = len(self._prefix_class.items)
        done_count = 0
        self._reserve(
            candidates.estimate_pair_bytes(item_count),
            "an array of all pairs (counting: bitsets needs none)",
        )
        self._pairs = candidates.allocate_pair_counts(item_count)
        while done_count < len(self._row_ids):
            self._context.raise_if_stopped()
            done_count += candidates.count_pairs(
                self._store.rows, self._row_ids[done_count:], self._pairs, _CALL_WORK
            )
        candidates.mask_frequent_pairs(self._pairs, self._config.min_count)

    def _iter_level_chunks(self, level_start: int, level_end: int) -> Iterator[NodeRange]:
        """Split a level into chunks whose joins take about one kernel call each."""
        parents = self._trie.parent[level_start:level_end]
        work = np.cumsum(
            self._trie.child_end[parents] - self._trie.first_child[parents], dtype=np.int64
        )
        cuts = (
            np.unique(np.searchsorted(work, np.arange(_CALL_WORK, work[-1], _CALL_WORK)))
            + level_start
        )
        return map(
            NodeRange, [level_start, *cuts.tolist()], [*cuts.tolist(), level_end], strict=True
        )

    def _generate_candidates(self, level_start: int, level_end: int, size: int) -> int:
        """Append the candidates of a level to the trie, and return their end."""
        end = level_end
        for nodes in self._iter_level_chunks(level_start, level_end):
            self._context.raise_if_stopped()
            while True:
                joined_end, pruned_end = candidates.generate_candidates(
                    self._trie, nodes, end, self._config, self._pairs, self._scratch
                )
                if joined_end != FULL:
                    break
                self._ensure_capacity(self._capacity + 1, self._capacity)
            self._output.stats[size, CANDIDATES] += joined_end - end
            if level_start > 1:  # Pairs are all counted, and only the frequent ones enter the trie.
                self._output.stats[size, PRUNED] += joined_end - pruned_end
            end = pruned_end
        return end

    def _mark_dead_branches(
        self, level_start: int, level_end: int, end: int
    ) -> tuple[int, int, int, RoutingEdges]:
        """Return the new `level_start`, `level_end` and `end`, and the edges to the candidates."""
        if self._dead_branch_handling in ("written_out", "recursion_marks", "edge_lists"):
            marks = np.zeros(end, np.uint32)
            live_nodes = np.concatenate(
                [self._live_nodes, np.arange(level_start, level_end, dtype=np.uint32)]
            )
            dead_branches.update_marks(self._trie, live_nodes, level_end, end, marks)
            is_alive = marks[live_nodes] != 0
            self._marks = marks
            self._live_nodes = np.concatenate(
                [live_nodes[is_alive], np.arange(level_end, end, dtype=np.uint32)]
            )
            if self._dead_branch_handling == "written_out":
                self._write_nodes(live_nodes[~is_alive])
                dead_branches.compact_trie(self._trie, self._live_nodes, end)
                level_start, level_end, end = np.searchsorted(
                    self._live_nodes, [level_start, level_end, end]
                ).tolist()
                self._live_nodes = np.arange(end, dtype=np.uint32)
        edges = dead_branches.build_routing_edges(
            self._dead_branch_handling, self._trie, end, self._live_nodes, self._marks
        )
        metrics = self._collector.extra_metrics
        trie_bytes = estimate_trie_bytes(end) + dead_branches.get_overhead_bytes(
            self._dead_branch_handling, edges
        )
        metrics.update(
            trie_nodes=max(metrics["trie_nodes"], end),
            trie_bytes=max(metrics["trie_bytes"], trie_bytes),
        )
        return level_start, level_end, end, edges

    def _count_candidates(
        self, level_start: int, level_end: int, depth: int, size: int, edges: RoutingEdges
    ) -> None:
        strategy = STRATEGIES.index(self._engine.routing or STRATEGIES[0])
        has_check_only = self._config.target in (CLOSED, MAXIMAL)
        scan_pass = ScanPass(depth, strategy, has_check_only, _CALL_WORK)
        if depth == 2:
            candidates.look_up_pairs(self._trie, level_start, level_end, self._pairs)
            self._output.stats[size, SCANNED] = len(self._row_ids)
        else:
            route = self._route_rows if self._store.trie is None else self._route_store
            self._output.stats[size, [VISITED, SCANNED]] = route(edges, scan_pass)
        if self._config.target == GENERATORS:
            itemset = self._scratch[0].copy()
            itemset[: len(self._prefix_class.prefix)] = self._prefix_class.prefix
            criteria = TargetCriteria(
                self._config,
                self._prefix_class,
                self._witnesses,
                build_ancestor_index(None),
                itemset,
            )
            for start in range(level_start, level_end, _GENERATOR_CHECKS_PER_CALL):
                self._context.raise_if_stopped()
                stop = min(start + _GENERATOR_CHECKS_PER_CALL, level_end)
                candidates.prune_non_generators(self._trie, NodeRange(start, stop), criteria)

    def _route_rows(self, edges: RoutingEdges, scan_pass: ScanPass) -> tuple[int, int]:
        rows = self._store.rows
        row_ids = self._row_ids
        row_ids = row_ids[rows.starts[row_ids + 1] - rows.starts[row_ids] >= scan_pass.depth]
        is_important = np.empty_like(row_ids)
        buffers = RoutingBuffers(np.zeros(len(self._prefix_class.items), np.uint32), self._stack)
        done_count = visited_count = 0
        while done_count < len(row_ids):
            pending_rows = PendingRows(rows, row_ids[done_count:], is_important[done_count:])
            added_rows, added_visits = route_rows(
                pending_rows, self._trie, edges, scan_pass, buffers
            )
            done_count += added_rows
            visited_count += added_visits
            self._context.report_progress(done_count / len(row_ids))
        self._row_ids = row_ids[is_important == 1] if self._engine.drop_unimportant else row_ids
        return visited_count, len(row_ids)

    def _route_store(self, edges: RoutingEdges, scan_pass: ScanPass) -> tuple[int, int]:
        store = self._store.trie
        store_node = 1
        visited_count = 0
        routed_count = 0
        assert store is not None
        while store_node < len(store.item):
            store_node, added_visits, added_routed = route_store(
                store, store_node, self._trie, edges, scan_pass, self._stack
            )
            visited_count += added_visits
            routed_count += added_routed
            self._context.report_progress(store_node / len(store.item))
        if self._engine.drop_unimportant:
            drop_unmatched(store)
        return visited_count, routed_count

    def _write_nodes(self, nodes: U32) -> None:
        while len(nodes):
            self._context.raise_if_stopped()
            done_count, word_count = write_node_records(
                self._trie, nodes, self._prefix_class, self._config, self._output
            )
            self._submit_records(word_count)
            nodes = nodes[done_count:]

    def _submit_records(self, word_count: int) -> None:
        if word_count:
            self._batch_count += 1
            self._collector.add_batch(
                (self._batch_count,), self._output.records[:word_count].copy()
            )

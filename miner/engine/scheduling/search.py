"""Distributes a database's branches among threads, in kernel calls of about a millisecond.

Between calls a thread returns to Python, where it reports progress, checks for a stop request, and
leaves part of its work to idle threads.
"""

import itertools
import math
import threading
from typing import NamedTuple

import numpy as np

from miner.data.transactions import Transactions
from miner.engine.branch import CallResult, SearchSettings, mine_branches
from miner.engine.item_index import ItemIndex
from miner.engine.output.collector import BatchPosition, RecordCollector
from miner.engine.output.records import (
    HEADER_WORDS,
    ThreadOutput,
    allocate_output,
    write_prefix_record,
)
from miner.engine.projected_database import PrefixClass, ProjectedDatabase, build_database
from miner.engine.scheduling import tuning
from miner.engine.scheduling.parts import SearchPart, assign_branches
from miner.engine.search_config import CLOSED, MAXIMAL
from miner.engine.targets.hierarchy_filter import build_ancestor_index
from miner.engine.weighted_rows import WeightedRows, trim_rows
from miner.engine.workspace import SearchWorkspace, allocate_workspace, estimate_workspace_bytes
from miner.runtime.array_types import U32
from miner.runtime.simd import LANES
from miner.runtime.threads import SERIAL_POOL

LIMITS = tuning.SearchLimits()
_GOLDEN_RATIO_FRACTION = 0.618


class SearchTask(NamedTuple):
    database: ProjectedDatabase
    ranks: U32  # the branches to mine
    position: BatchPosition  # of the first of them
    branch_fraction: float  # of the whole search, for each of them

    def skip_branches(self, branch_count: int) -> SearchTask:
        """Return this task without its first `branch_count` branches."""
        position = (*self.position[:-1], self.position[-1] + branch_count)
        return SearchTask(self.database, self.ranks[branch_count:], position, self.branch_fraction)


def interleave_ranks(ranks: U32) -> U32:
    """Permute `ranks` so that any slice is a fair sample of cheap and costly branches."""
    strides = itertools.count(int(len(ranks) * _GOLDEN_RATIO_FRACTION))
    stride = next(stride for stride in strides if math.gcd(stride, len(ranks)) == 1)
    return ranks[np.arange(len(ranks)) * stride % len(ranks)]


def reverse_ranks(ranks: U32) -> U32:
    """Return `ranks` in reverse, which is most frequent first in the default item order."""
    return ranks[::-1].copy()


class BitsetSearch:
    """Mines one part of `database` with bitset counting, into `collector`."""

    def __init__(
        self,
        database: ProjectedDatabase,
        witnesses: ItemIndex,
        collector: RecordCollector,
        transactions: Transactions,
        greedy: bool,
        part: SearchPart,
    ) -> None:
        """Set up the search. If `greedy`, start at the highest counts; else keep progress even."""
        self._root = database
        self._witnesses = witnesses
        self._collector = collector
        self._context = collector.context
        self._max_length = transactions.max_length
        self._part = part
        self._ancestor_index = build_ancestor_index(transactions.ancestors)
        self._order_ranks = reverse_ranks if greedy else interleave_ranks
        self._branch_bounds = self._compute_branch_bounds()
        self._tasks: list[SearchTask] = []
        self._open_task_counts: dict[int, int] = {}  # by `id` of a split-off database
        self._busy_count = 0
        self._progress = 0.0
        self._has_failed = False
        self._condition = threading.Condition()

    def run(self) -> None:
        bytes_per_thread = (
            estimate_workspace_bytes(*self._branch_bounds, LIMITS) + 4 * self._get_max_call_words()
        )
        free_bytes = self._context.memory_limit_bytes - self._context.reserved_bytes
        memory_thread_limit = free_bytes // (2 * bytes_per_thread)
        work_thread_limit = len(self._root.row_ids) // tuning.MIN_SEARCH_OCCURRENCES_PER_THREAD
        thread_count = max(min(self._context.pool.size, memory_thread_limit, work_thread_limit), 1)
        first_thread_lock = threading.Lock()
        self._busy_count = 1  # the thread that creates the initial tasks
        with self._context.reserve_temporarily(thread_count * bytes_per_thread, "its workspaces"):
            self._context.pool.run_on_threads(
                lambda: self._run_thread(is_first=first_thread_lock.acquire(blocking=False)),
                thread_count,
            )
        self._collector.extra_metrics["threads"] = thread_count

    def _compute_branch_bounds(self) -> tuple[int, int, int]:
        """Return upper bounds on the rows, occurrences and items of any branch, at any depth."""
        prefix_class = self._root.prefix_class
        row_counts = np.diff(self._root.row_id_starts).astype(np.int64)
        partner_counts = np.arange(len(row_counts))[::-1]
        if self._collector.config.target in (CLOSED, MAXIMAL):
            partner_counts = np.full(len(row_counts), len(row_counts))
        occurrence_count = int(
            (row_counts * np.minimum(partner_counts, self._max_length)).max(initial=0)
        )
        item_count = len(row_counts) + len(prefix_class.prefix) + len(prefix_class.perfect)
        return (
            int(row_counts.max(initial=0)),
            min(occurrence_count, len(self._root.row_ids)),
            item_count,
        )

    def _get_max_call_words(self) -> int:
        return 2 * LIMITS.branch_words + HEADER_WORDS + self._max_length

    def _run_thread(self, *, is_first: bool) -> None:
        try:
            workspace = allocate_workspace(*self._branch_bounds, LIMITS)
            output = allocate_output(2 * self._get_max_call_words(), self._max_length)
            if is_first:
                self._create_initial_tasks(workspace, output)
            while task := self._pop_task():
                self._context.pool.migrate_to_idle_cpu()
                output = self._advance_records(output, self._mine_task(task, workspace, output))
            self._collector.merge_thread_output(output)
        except BaseException:
            with self._condition:
                self._has_failed = True
                self._condition.notify_all()
            raise

    def _create_initial_tasks(self, workspace: SearchWorkspace, output: ThreadOutput) -> None:
        """Queue this part's tasks. Only part 0 reports the records that all parts find here."""
        config = self._collector.config
        is_reporter = self._part.part_index == 0
        if not is_reporter:
            output = output._replace(shapes=output.shapes.copy(), stats=output.stats.copy())

        def submit_records(position: BatchPosition, word_count: int) -> None:
            if word_count and is_reporter:
                self._collector.add_batch(position, output.records[:word_count].copy())

        def split_immediately(database: ProjectedDatabase, rank: int) -> ProjectedDatabase | None:
            split_settings = SearchSettings(
                config, self._witnesses, self._ancestor_index, LIMITS._replace(branch_work=-1)
            )
            result = mine_branches(
                database, np.array([rank], np.uint32), split_settings, workspace, output
            )
            submit_records((-1,), result.word_count)
            if not result.unfinished_rank_end:
                return None
            return self._copy_unfinished_branch(database.prefix_class, rank, result, workspace)

        submit_records(
            (), write_prefix_record(self._root.prefix_class, config, workspace.trie, output, 0)
        )
        assignments, checksum = assign_branches(
            self._root, self._part, config.min_count, split_immediately
        )
        self._collector.assignment_checksum = checksum
        with self._condition:
            for index, (database, ranks, work_fraction) in enumerate(assignments):
                self._push_task(
                    SearchTask(
                        database, self._order_ranks(ranks), (index, 0), work_fraction / len(ranks)
                    )
                )
            self._busy_count -= 1
            self._condition.notify_all()

    def _pop_task(self) -> SearchTask | None:
        """Wait for a task and return it, or None when the search has finished or failed."""
        with self._condition:
            while not self._tasks and self._busy_count and not self._has_failed:
                self._condition.wait()
            if self._has_failed or not self._tasks:
                return None
            self._busy_count += 1
            task = self._tasks.pop()  # LIFO, so that few databases are in memory at a time
            other_thread_count = self._context.pool.size - 1
            if len(self._tasks) < other_thread_count and len(task.ranks) > 1:
                half = (len(task.ranks) + 1) // 2
                self._push_task(task.skip_branches(half))
                task = task._replace(ranks=task.ranks[:half])
            return task

    def _push_task(self, task: SearchTask) -> None:
        self._tasks.append(task)
        self._open_task_counts[id(task.database)] = (
            self._open_task_counts.get(id(task.database), 0) + 1
        )
        self._condition.notify()

    def _advance_records(self, output: ThreadOutput, word_count: int) -> ThreadOutput:
        """Return `output` advanced past `word_count` words, with a new slab if too few remain.

        Records stay where they were written, in slabs that are large enough for huge pages.
        """
        if not word_count:
            return output
        remaining = output.records[word_count:]
        if len(remaining) < self._get_max_call_words():
            remaining = np.empty(2 * self._get_max_call_words(), np.uint32)
        return output._replace(records=remaining)

    def _mine_task(self, task: SearchTask, workspace: SearchWorkspace, output: ThreadOutput) -> int:
        """Run one kernel call on `task`, and return the number of record words written."""
        settings = SearchSettings(
            self._collector.config, self._witnesses, self._ancestor_index, LIMITS
        )
        result = mine_branches(task.database, task.ranks, settings, workspace, output)
        if result.word_count:
            self._collector.add_batch(task.position, output.records[: result.word_count])
        split_task = (
            self._split_branch(task, result, workspace) if result.unfinished_rank_end else None
        )
        with self._condition:
            if result.started_count < len(task.ranks):
                self._push_task(task.skip_branches(result.started_count))
            if split_task:
                self._push_task(split_task)
            self._close_task(task.database)
            finished_count = result.started_count - 1 if split_task else result.started_count
            self._progress += task.branch_fraction * finished_count
            self._busy_count -= 1
            if not self._busy_count:
                self._condition.notify_all()
        self._context.report_progress(self._progress)
        return result.word_count

    def _close_task(self, database: ProjectedDatabase) -> None:
        if database is not self._root:
            self._open_task_counts[id(database)] -= 1
            if not self._open_task_counts[id(database)]:
                del self._open_task_counts[id(database)]
                self._context.release(_estimate_database_bytes(database.rows))

    def _split_branch(
        self, task: SearchTask, result: CallResult, workspace: SearchWorkspace
    ) -> SearchTask:
        last_task = task.skip_branches(result.started_count - 1)
        database = self._copy_unfinished_branch(
            task.database.prefix_class, int(last_task.ranks[0]), result, workspace
        )
        ranks = self._order_ranks(
            np.arange(result.first_searched, result.unfinished_rank_end, dtype=np.uint32)
        )
        return SearchTask(
            database, ranks, (*last_task.position, 0), task.branch_fraction / len(ranks)
        )

    def _copy_unfinished_branch(
        self, parent: PrefixClass, rank: int, result: CallResult, workspace: SearchWorkspace
    ) -> ProjectedDatabase:
        """Copy the unfinished branch from `workspace` into a new database."""
        projection = workspace.projection
        rows = trim_rows(projection.merged_rows, result.row_count)
        self._context.reserve(_estimate_database_bytes(rows), "the transactions of a branch")
        branch = PrefixClass(
            projection.prefix[: len(parent.prefix) + 1].copy(),
            projection.perfect[: result.perfect_count].copy(),
            int(parent.counts[rank]),
            projection.items[: result.item_count].copy(),
            projection.counts[: result.item_count].copy(),
            result.first_searched,
        )
        return build_database(branch, WeightedRows(*(array.copy() for array in rows)), SERIAL_POOL)


def _estimate_database_bytes(rows: WeightedRows) -> int:
    return 8 * (len(rows.items) + len(rows.weights) + LANES)

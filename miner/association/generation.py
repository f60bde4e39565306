"""Generation of association rules from mined itemsets."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from miner.association.fisher import allocate_p_value_cache, get_log_factorials
from miner.association.rational_bounds import make_lower_bound
from miner.association.rule_enumeration import (
    ANTECEDENT_TOO_LONG,
    RULE_RECORD,
    RuleBuffers,
    RuleConstraints,
    enumerate_rules,
)
from miner.association.rule_sort import build_sorted_table
from miner.association.subset_counts import MAX_ENUMERATED_SIZE, SubsetCounts, index_itemset_table
from miner.engine.output.collector import make_too_many_results_error
from miner.errors import InvalidParametersError
from miner.parameters import MiningParameters
from miner.results.mining_result import MiningResult
from miner.results.tables import RuleTable
from miner.runtime.array_types import U32
from miner.runtime.execution_context import ExecutionContext

_RULES_PER_CALL = 1 << 14
_ITEMSETS_PER_PARTITION = 1 << 12
_BYTES_PER_RULE = 120
_P_VALUE_TOLERANCE = 1 + 1e-9  # Rounding must not reject a p-value that equals the threshold.


def count_tests(
    subsets: SubsetCounts,
    consequent_mask: U32,
    max_consequent_size: int,
    counts_by_size: dict[int, int],
) -> int:
    """Return the number of rules that meet the count and side constraints, at any confidence."""
    # Itemset counts, keyed by itemset size and the number of items allowed in a consequent.
    if consequent_mask.all():
        counts_by_shape = {(size, size): count for size, count in counts_by_size.items()}
    else:
        allowed_counts = np.add.reduceat(
            consequent_mask[subsets.items], subsets.offsets[:-1], dtype=np.int64
        )
        keys, counts = np.unique(
            np.diff(subsets.offsets) << 32 | allowed_counts, return_counts=True
        )
        counts_by_shape = {
            divmod(key, 2**32): count
            for key, count in zip(keys.tolist(), counts.tolist(), strict=True)
        }
    return sum(
        itemset_count * math.comb(allowed_count, consequent_size)
        for (size, allowed_count), itemset_count in counts_by_shape.items()
        for consequent_size in range(1, min(max_consequent_size, size - 1, allowed_count) + 1)
    )


def compute_bonferroni_level(max_p_value: Decimal | None, test_count: int) -> float:
    """Return the significance level for each of `test_count` tests, or 1 without a limit."""
    if not max_p_value:
        return 1.0
    return float(Fraction(max_p_value) / max(test_count, 1)) * _P_VALUE_TOLERANCE


class RuleGenerator:
    """Generates rules in parallel, over partitions of consecutive itemsets."""

    def __init__(
        self,
        itemsets: MiningResult,
        parameters: MiningParameters,
        context: ExecutionContext,
        is_unfiltered: bool,
    ) -> None:
        """`is_unfiltered` means that no itemset was removed after the search."""
        self._itemsets = itemsets
        self._parameters = parameters
        self._context = context
        transactions = itemsets.transactions
        self._subsets = index_itemset_table(
            transactions,
            itemsets.itemset_table,
            context,
            is_downward_closed=is_unfiltered and parameters.lists_frequent_subsets,
        )
        consequent_ids = transactions.resolve_item_ids(parameters.consequents, "consequents")
        consequent_mask = np.ones(len(itemsets.itemset_table.item_ids), np.uint32)
        if len(consequent_ids):
            consequent_mask[:] = np.isin(itemsets.itemset_table.item_ids, consequent_ids)
        max_consequent_size = parameters.max_consequent_size or 1
        self.test_count = count_tests(
            self._subsets, consequent_mask, max_consequent_size, itemsets.counts_by_size
        )
        self._constraints = RuleConstraints(
            min_confidence=make_lower_bound(parameters.min_confidence or Decimal(0)),
            min_lift=make_lower_bound(parameters.min_lift or Decimal(0)),
            min_improvement=make_lower_bound(parameters.min_improvement or Decimal(0)),
            has_min_improvement=parameters.min_improvement is not None,
            max_p_value=compute_bonferroni_level(parameters.max_p_value, self.test_count),
            max_consequent_size=max_consequent_size,
            consequent_mask=consequent_mask,
            log_factorials=get_log_factorials(len(transactions)),
        )

    def generate_table(self) -> RuleTable:
        """Return the rules by descending lift."""
        partition_count = math.ceil(len(self._subsets.counts) / _ITEMSETS_PER_PARTITION)
        # By partition: the records and the consequent positions from each kernel call.
        self._batches: list[list[tuple[np.ndarray, U32]]] = [[] for _ in range(partition_count)]
        self._batch_sizes: list[int] = []
        self._finished_partitions: set[int] = set()
        self._context.pool.run_indexed(self._process_partition, partition_count)
        records, positions = self._pop_rules()
        return build_sorted_table(records, positions, self._itemsets.itemset_table, self._context)

    def _pop_rules(self) -> tuple[np.ndarray, U32]:
        """Concatenate and release the batches."""
        batches = [batch for partition in self._batches for batch in partition]
        self._batches = []
        # Copied as bytes, because NumPy copies structured arrays field by field.
        record_bytes = [records.view(np.uint8) for records, _ in batches]
        position_arrays = [positions for _, positions in batches]
        return (
            np.concatenate([np.empty(0, np.uint8), *record_bytes]).view(RULE_RECORD),
            np.concatenate([np.empty(0, np.uint32), *position_arrays]),
        )

    def _allocate_buffers(self, first_itemset: int) -> RuleBuffers:
        width = max(self._itemsets.counts_by_size) + 1
        cursor = np.full(width + 2, -1, np.int64)
        cursor[:2] = first_itemset, 1
        return RuleBuffers(
            cursor=cursor,
            records=np.empty(_RULES_PER_CALL, RULE_RECORD),
            consequent_positions=np.empty(2 * _RULES_PER_CALL + width, np.uint32),
            p_value_cache=allocate_p_value_cache(),
            scratch=np.empty((4, width), np.uint32),
        )

    def _process_partition(self, partition_index: int) -> None:
        itemset_count = len(self._subsets.counts)
        start = partition_index * _ITEMSETS_PER_PARTITION
        end = min(start + _ITEMSETS_PER_PARTITION, itemset_count)
        buffers = self._allocate_buffers(start)
        while buffers.cursor[0] < end:
            self._check_result_limit()
            rule_count, position_count = enumerate_rules(
                self._subsets, end, self._constraints, buffers
            )
            if rule_count == ANTECEDENT_TOO_LONG:
                raise InvalidParametersError(
                    f"min_improvement supports antecedents of at most {MAX_ENUMERATED_SIZE} items, "
                    "because it compares a rule with every simpler rule. "
                    f"Set max_size to {MAX_ENUMERATED_SIZE + 1} or less."
                )
            self._context.reserve(rule_count * _BYTES_PER_RULE, "the rules found")
            records = buffers.records[:rule_count].view(np.uint8).copy().view(RULE_RECORD)
            positions = buffers.consequent_positions[:position_count].copy()
            self._batches[partition_index].append((records, positions))
            self._batch_sizes.append(rule_count)
            self._context.report_progress(buffers.cursor[0] / itemset_count)
        self._finished_partitions.add(partition_index)
        self._check_result_limit()

    def _check_result_limit(self) -> None:
        limit = self._context.max_results
        if limit is not None and sum(self._batch_sizes) > limit:
            raise make_too_many_results_error(limit, "rules", self._find_sufficient_count(limit))

    def _find_sufficient_count(self, limit: int) -> int | None:
        """Return a `min_count` that gives at most `limit` rules, or None if none is known.

        Itemsets are sorted by descending count, so the leading finished partitions determine it.
        """
        if self._parameters.target == "maximal" or self._parameters.max_p_value:
            return None
        remaining = limit
        for partition_index, batches in enumerate(self._batches):
            itemset_indices = np.concatenate(
                [np.empty(0, np.uint32), *(records["itemset_index"] for records, _ in batches)]
            )
            rule_count = len(itemset_indices)
            if rule_count > remaining or partition_index not in self._finished_partitions:
                if rule_count:
                    first_excluded = itemset_indices[min(remaining, rule_count - 1)]
                else:
                    first_excluded = partition_index * _ITEMSETS_PER_PARTITION
                return int(self._subsets.counts[first_excluded]) + 1
            remaining -= rule_count
        return None

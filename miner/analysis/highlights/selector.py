"""The entry point that selects a result's highlights, with a note if there are none."""

import numpy as np

from miner.analysis.highlights.bundles import BundleSelector
from miner.analysis.highlights.set_cover import select_covering_rules
from miner.association.subset_counts import index_itemset_table
from miner.data.transactions import Transactions
from miner.parameters import MiningParameters
from miner.results.highlights import HighlightOptions, HighlightSelection
from miner.results.tables import ItemsetTable, ResultTable, RuleTable
from miner.runtime.execution_context import ExecutionContext


def select_highlights(
    transactions: Transactions,
    table: ResultTable,
    parameters: MiningParameters,
    options: HighlightOptions,
    context: ExecutionContext,
) -> HighlightSelection:
    """Select rows of `table`, which has the rules of a `predict` run, or else the itemsets."""
    options.check_sort_key(parameters)
    with context.track_temporary_memory():
        if isinstance(table, RuleTable):
            selection = select_covering_rules(transactions, table, options.limit, context)
            if selection.rows:
                return selection
            return selection._replace(note="No rule predicts the target.")
        assert isinstance(table, ItemsetTable)
        subsets = index_itemset_table(
            transactions, table, context, is_downward_closed=parameters.keeps_frequent_subsets
        )
        item_count = int(np.count_nonzero(transactions.get_counts_excluding(parameters.exclude)))
        values = table.values if options.sort == "value" else None
        selection = BundleSelector(subsets, item_count, context).select_best(options.limit, values)
    if selection.rows:
        return selection
    return selection._replace(note=_explain_missing_bundles(table))


def _explain_missing_bundles(table: ItemsetTable) -> str:
    candidate_count = len(table) - np.count_nonzero(table.items.compute_lengths() == 1)
    if not candidate_count:
        return "The result has no itemset of two or more items, so it has no highlights."
    return (
        f"No itemset of two or more items ({candidate_count:,} tested) is significantly more "
        "frequent than expected by chance. Rules derived from them may be spurious."
    )

"""Restricts the search of a run with no threshold, when ties make its result too large."""

import bisect
import functools
from collections.abc import Callable

from miner.engine.output.collector import get_result_limit
from miner.engine.search_config import SearchConfig
from miner.parameters import DEFAULT_TOP_K, MAX_DEFAULT_RESULTS
from miner.runtime.execution_context import ExecutionContext

# A result below this fraction of the limit is too small, and a size limit may give a larger one.
_MIN_RESULT_FRACTION = 0.01


def get_default_limit(context: ExecutionContext) -> int:
    """Return the maximum number of results of a run with no threshold."""
    return min(MAX_DEFAULT_RESULTS, get_result_limit(context))


def describe_raised_count(min_count: int, limit: int, noun: str) -> str:
    """Return the note for a default threshold that was raised to `min_count` to fit `limit`."""
    return (
        f"The default threshold is count {min_count:,}, because count {min_count - 1:,} gives "
        f"more than {limit:,} {noun}. To go lower, set min_count and max_size."
    )


def restrict_config(
    config: SearchConfig,
    fitting_count: int,
    limit: int,
    max_length: int,
    count_itemsets: Callable[[SearchConfig], float],
) -> tuple[SearchConfig, str]:
    """Return a config with at most `limit` itemsets, and a note that explains it.

    The result is cut only by count or by size, so it stays complete for the returned config.

    Args:
        config: Has more than `limit` itemsets.
        fitting_count: A `min_count` at which `config` has at most `limit` itemsets.
        limit: The maximum number of itemsets.
        max_length: The size of the longest transaction.
        count_itemsets: Exact up to `limit`. Above that, it may return any larger number.
    """
    count_cached = functools.cache(count_itemsets)
    raised_config = config._replace(min_count=fitting_count)
    raised_note = describe_raised_count(fitting_count, limit, "itemsets")
    if count_cached(raised_config) >= int(_MIN_RESULT_FRACTION * limit):
        return raised_config, raised_note

    tied_config = config._replace(min_count=fitting_count - 1)

    def count_up_to_size(max_size: int) -> float:
        return count_cached(tied_config._replace(max_size=max_size))

    # The size is chosen as the count was: the first that reaches the target, unless it overflows.
    sizes = range(config.min_size, min(config.max_size, max_length))
    target_count = min(DEFAULT_TOP_K, limit)
    max_size = config.min_size + bisect.bisect_left(sizes, target_count, key=count_up_to_size)
    if count_up_to_size(max_size) > limit:
        max_size -= 1
    if max_size < config.min_size or count_up_to_size(max_size) <= count_cached(raised_config):
        return raised_config, raised_note
    note = (
        f"The default threshold is count {tied_config.min_count:,} with max_size {max_size}, "
        f"because all sizes give more than {limit:,} itemsets. For longer ones, set min_count."
    )
    return tied_config._replace(max_size=max_size), note

"""Tuning constants. They affect the engine's speed and memory use, never the itemsets found."""

from typing import NamedTuple


class SearchLimits(NamedTuple):
    """The limits at which a branch is split and a kernel call returns.

    Kernels take these as an argument, so that changing them needs no recompilation.
    """

    trie_nodes: int = 1 << 17  # bounds each thread's trie
    branch_work: int = 2_000_000  # above this, a branch is split so that threads can share it
    branch_words: int = 1 << 20  # bounds the records of a branch, and so a thread's buffer
    call_work: int = 2_000_000  # about a millisecond: progress and stopping need Python


# Work is estimated in approximate CPU cycles, since kernels do not read a clock.
CANDIDATE_WORK = 16  # to handle a candidate, apart from reading its bitset
WORDS_PER_WORK = 4  # of a candidate's bitset, counted in one cycle
OCCURRENCE_WORK = 5  # to copy and count one item of a row, in a projection
ROW_WORK = 30  # to fetch a row, in a projection
BRANCH_WORK = 600  # to set up a branch, however small
SPLIT_WORK = 400_000  # the Python overhead of converting a branch to a database

# Splitting a branch.
CHEAP_SPLIT_WORK = 4 * SPLIT_WORK  # A split that costs n times this is deferred n times as long.
GROUP_OVERRUN = 16  # An aborted group is wasted work, so it may use this many budgets.

# Growing a trie.
GROUP_NODES = 2048  # Small subtrees grow as a group, so that levels are long enough to stream.
FIRST_PAIR = 512  # the node index of a group's first pair; its single items come before
MAX_CANDIDATES_PER_PRUNED = (
    16  # Pruning costs a pass, so it continues only while it removes one in this many candidates.
)

# Merging a branch's equal rows is profitable if there are many rows, they are dense enough to
# repeat, and many candidates are expected.
MERGE_MIN_ROWS = 512
MERGE_MAX_SPARSITY = 4  # The average row must contain more than one in this many items.
MERGE_MIN_ITEMSETS = 20_000

# The capacity for a branch's bitsets. A branch that needs more is split. From 4 MiB, NumPy requests
# huge pages, and zeroing those would take longer than a small search.
MIN_BITSET_WORDS = 1_024_000
BITSET_WORDS_PER_ROW = 12  # of the largest branch, so that the capacity scales with the data
MAX_BITSET_ITEMS = 5120  # The masks of frequent pairs grow with the square of this.

# Preprocessing and projection.
CHUNK_OCCURRENCES = 1 << 17  # half a MiB, which is still in the cache when it is merged
PREFETCH_DISTANCE = 8  # in rows: rows and hash slots are accessed in random order
MAX_COUNTING_SORT_KEYS = 256  # Up to this, items are ranked by a branch-free quadratic count.
LENGTH_CLASSES = 16  # Rows are grouped by length, to make the loop over a row predictable.
ROW_SAMPLE_STEP = 64  # Sampling one in this many rows suffices to split work between two threads.
INDEX_WORDS_PER_OCCURRENCE = 2  # keeps an item index's bitsets in proportion to the data

# Waking a thread has a fixed cost, so small inputs use fewer threads.
MIN_SEARCH_OCCURRENCES_PER_THREAD = 200
MIN_INDEX_OCCURRENCES_PER_THREAD = 100_000
MIN_EXPANSION_WORK_PER_THREAD = 30_000  # in itemsets written

# Expansion.
ITEMSETS_PER_RECORD = 6  # that can be written in the time it takes to set up one record
MAX_INSERTION_SORT_ROWS = 24  # Above this, radix sort amortises its 256 buckets for each pass.
TIES_PER_CALL = 100_000  # Between calls, sorting checks for a stop. Calls run in parallel.

# Top-k.
TOP_K_MARGIN = 1.5  # The first search aims above k, because too few itemsets force a retry.
# Records up to this size are retained, which avoids a second search at the final threshold.
TOP_K_RETAINED_WORDS = 4_000_000
TOP_K_RETAINED_WORDS_PER_ITEMSET = 40

# Estimates and parts. All parts of a job must agree on these, or the job is mined again unsplit.
ESTIMATE_STEPS = 512  # of the logarithmic scale on which supports are multiplied
MAX_ESTIMATED_ITEMS = 20_000  # Each item costs the threshold estimate one pass over the steps.
OCCURRENCES_PER_ITEMSET = 6  # that can be projected in the time it takes to count one itemset
BRANCHES_PER_PART = 32  # Many small branches average out the errors of the estimates.
MAX_SPLITS = 64  # bounds the work that every part repeats
SPLIT_GAIN = 30  # Every part repeats a split, so the branch must cost this many times more.

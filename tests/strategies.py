"""Hypothesis strategies for small datasets and matching mining parameters."""

import random
from typing import get_args

from hypothesis import strategies as st

from miner.parameters import DeadBranches, Routing, StoreKind

TARGETS = ["all", "closed", "maximal", "generators"]


@st.composite
def generate_basket_lists(draw, items="abcdefgh"):
    """Draw baskets with duplicates and implied items, which random lists of sets seldom have."""
    generator = random.Random(draw(st.integers(0, 10**6)))
    density = draw(st.sampled_from([0.2, 0.5, 0.8]))
    labels = items[: draw(st.integers(1, len(items)))] if draw(st.booleans()) else items
    implied = {
        generator.choice(labels): generator.choice(labels) for _ in range(draw(st.integers(0, 3)))
    }
    baskets = [[labels[0]]]
    for _ in range(draw(st.sampled_from([1, 3, 8, 20, 40]))):
        basket = {label for label in labels if generator.random() < density}
        basket |= {implied[label] for label in basket if label in implied}
        baskets += [sorted(basket)] * generator.choice([1, 1, 1, 2, 3, 7])
    # The first basket only guarantees that there is an item.
    if draw(st.booleans()) and any(baskets[1:]):
        return baskets[1:]
    return baskets


@st.composite
def generate_mining_requests(draw, items="abcdefgh"):
    """Draw baskets, the items to exclude, and the constraints that the oracle takes."""
    baskets = draw(generate_basket_lists(items))
    labels = draw(st.permutations(sorted(set().union(*baskets))))
    include_count = draw(st.sampled_from([0, 0, 0, 1, 2, 3]))
    exclude_count = draw(st.sampled_from([0, 0, 1]))
    min_size = draw(st.sampled_from([1, 1, 1, 2, 3, 4]))
    constraints = {
        "target": draw(st.sampled_from(TARGETS)),
        "min_size": min_size,
        "max_size": draw(st.none() | st.integers(min_size, 6)),
        "include": labels[:include_count],
    }
    return baskets, labels[include_count : include_count + exclude_count], constraints


engine_options = st.fixed_dictionaries(
    {
        "item_order": st.sampled_from(["ascending", "descending", "random"]),
        "seed": st.integers(0, 3),
        "perfect_extensions": st.booleans(),
    }
)

SCAN_OPTIONS = [
    {
        "transaction_store": store,
        "routing": routing,
        "dead_branches": dead,
        "drop_unimportant": drop,
    }
    for store in get_args(StoreKind)
    for routing in ([None] if store == "trie" else get_args(Routing))
    for dead in get_args(DeadBranches)
    for drop in (False, True)
]

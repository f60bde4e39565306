"""Small random shops with prices and categories, and brute-force results for them."""

import functools
import random
from fractions import Fraction

import polars as pl
from hypothesis import strategies as st

import miner
from miner.engine.scheduling.parts import SearchPart
from miner.parameters import MiningParameters
from miner.pipeline import Pipeline
from miner.runtime.execution_context import ExecutionContext
from tests.oracle import iter_subsets
from tests.strategies import generate_basket_lists

LEVELS = ["item", "aisle", "department"]
level_lists = st.lists(st.sampled_from(LEVELS), min_size=1, unique=True)


class Shop:
    def __init__(self, baskets, seed):
        generator = random.Random(seed)
        self.lines = [
            {item: generator.randint(-50, 900) for item in basket} for basket in baskets if basket
        ]
        self.items = sorted(set().union(*self.lines))
        # Some items are in no category, and sometimes an aisle lies in two departments.
        self.labels_by_level = {}
        for item in self.items:
            aisle = generator.choice("xyz")
            department = generator.choice("PQ") if seed % 5 == 0 else "PQ"[aisle == "z"]
            groups = {"aisle": f"aisle={aisle}", "department": f"department={department}"}
            self.labels_by_level[item] = {"item": item} | (
                groups if generator.random() < 0.85 else {}
            )

    @functools.cached_property
    def dataset(self):
        rows = [
            (
                order_id,
                item,
                f"{cents / 100:.2f}",
                *(
                    self.labels_by_level[item].get(level, "=")[len(level) + 1 :]
                    for level in LEVELS[1:]
                ),
            )
            for order_id, lines in enumerate(self.lines)
            for item, cents in lines.items()
        ]
        frame = pl.DataFrame(rows, ["order", "sku", "amount", *LEVELS[1:]], orient="row")
        roles = {"transaction_columns": ["order"], "item_column": "sku", "value_column": "amount"}
        return miner.read(frame, category_columns=LEVELS[1:], confirmed=True, **roles)

    def enumerate_itemsets(self, levels, exclude=()):
        """Return the count, value and basket value of every allowed itemset that occurs."""
        ancestor_chains = [
            set(level_labels.values()) for level_labels in self.labels_by_level.values()
        ]
        itemsets = {}
        for lines in self.lines:
            cents = {}
            for item in lines.keys() - set(exclude):
                for label in filter(None, map(self.labels_by_level[item].get, levels)):
                    cents[label] = cents.get(label, 0) + lines[item]
            for itemset in iter_subsets(cents):
                if all(len(itemset & chain) < 2 for chain in ancestor_chains):
                    count, value, basket_value = itemsets.get(itemset, (0, 0, 0))
                    itemset_value = Fraction(sum(map(cents.get, itemset)), 100)
                    total = Fraction(sum(lines.values()), 100)
                    itemsets[itemset] = (count + 1, value + itemset_value, basket_value + total)
        return itemsets


shops = st.builds(Shop, generate_basket_lists("abcde").filter(any), st.integers(0, 999))


def mine_in_parts(source, part_count, **options):
    parameters = MiningParameters.parse(options)
    partial_results = []
    if part_count > 1:
        partial_results = [
            Pipeline(source, parameters, ExecutionContext()).mine_part(
                SearchPart(index, part_count)
            )
            for index in range(part_count)
        ]
    return miner.Itemsets(Pipeline(source, parameters, ExecutionContext()).run(partial_results))

"""Values, comparisons and mixed levels, on Online Retail and on a million generated baskets."""

import contextlib
import threading
import time
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import miner
from benchmarks import generators
from benchmarks.measure import (
    format_ms,
    format_ratio,
    get_public_data_path,
    print_heading,
    print_row,
    run_sections,
    time_best,
    time_once,
)
from benchmarks.stacks import create_stack, get_modes
from miner.errors import StoppedError

ROLES: dict[str, Any] = {
    "transaction_columns": ["order"],
    "item_column": "item",
    "value_column": "amount",
}
LEVELS = ["item", "aisle", "department"]
_PANDAS_ITEMSETS = 300  # pandas is timed on an even sample of this size, then extrapolated.


class Shop(NamedTuple):
    name: str
    lines: pl.DataFrame
    dataset: miner.Dataset
    support: float


def add_categories(lines: pl.DataFrame) -> pl.DataFrame:
    """Add synthetic categories by a hash of the item: 100 aisles in 10 departments."""
    aisle = pl.col("item").hash(0) % 100
    return lines.with_columns(
        aisle=pl.format("a{}", aisle), department=pl.format("d{}", aisle // 10)
    )


@cache
def load_shops() -> list[Shop]:
    retail = pl.read_csv(
        get_public_data_path("files/online_retail_full.csv.gz"), infer_schema=False
    )
    retail = retail.filter(pl.col("Quantity").cast(pl.Int64) > 0).select(
        order="InvoiceNo",
        item=pl.col("StockCode").str.to_uppercase(),
        amount=(pl.col("Quantity").cast(pl.Int64) * pl.col("UnitPrice").cast(pl.Float64)).round(2),
    )
    synthetic = generators.generate_click_sessions().rename({"basket": "order"})
    synthetic = synthetic.with_columns(
        amount=np.random.default_rng(0).integers(50, 2000, synthetic.height) / 100
    )
    all_shops = []
    for name, lines, support in (
        ("Online Retail", retail, 0.005),
        ("A million baskets", synthetic, 0.0002),
    ):
        store = pl.format("s{}", pl.col("order").hash(1) % 2)
        lines = add_categories(lines.with_columns(pl.col("item").cast(pl.String), store=store))
        all_shops.append(
            Shop(name, lines, miner.read(lines, category_columns=LEVELS[1:], **ROLES), support)
        )
    return all_shops


def iter_pandas_values(lines: Any, itemsets: list[list[str]]) -> Iterator[tuple[float, float]]:
    """Yield (0, 0) once the lines are indexed, then each itemset's value and basket value."""
    import pandas as pd

    sums = lines.groupby(["item", "order"])["amount"].sum()
    totals = lines.groupby("order")["amount"].sum()
    get_item_amounts = cache(lambda item: sums.loc[item])
    yield 0, 0
    for itemset in itemsets:
        joined_amounts = pd.concat(map(get_item_amounts, itemset), axis=1, join="inner")
        yield joined_amounts.to_numpy().sum(), totals.loc[joined_amounts.index].sum()


def benchmark_values() -> None:
    print_heading(
        "Values, in the library",
        ["Data", "Itemsets", "Without, ms", "With, ms", "Takes", "pandas, ms", "Ratio"],
    )
    for name, lines, dataset, support in load_shops():
        mine = partial(miner.mine, dataset, min_support=support)
        base_seconds = time_best(mine)
        value_seconds = time_best(partial(mine, value=True))
        table = mine(value=True).table
        sample = table[
            np.linspace(0, len(table) - 1, _PANDAS_ITEMSETS).astype(np.int64)
        ].to_string_polars()
        script = iter_pandas_values(lines.to_pandas(), sample["items"].to_list())
        result = list[Any]()
        peer_seconds = time_once(partial(next, script))
        peer_seconds += time_once(partial(result.extend, script)) * len(table) / _PANDAS_ITEMSETS
        assert np.allclose(result, sample.select("value", "basket_value").to_numpy())
        print_row(
            name,
            f"{len(table):,}",
            format_ms(base_seconds),
            format_ms(value_seconds),
            format_ratio(value_seconds / base_seconds),
            format_ms(peer_seconds),
            format_ratio(peer_seconds / value_seconds),
        )


def benchmark_jobs() -> None:
    for mode in get_modes():
        print_heading(
            f"Jobs, {mode}", ["Data", "Plain, ms", "With values", "Both sides, ms", "Compared"]
        )
        with create_stack(mode) as stack:
            stack.start()
            for name, lines, _, support in load_shops():
                path = stack.directory / "lines"
                lines.write_parquet(path)
                dataset = stack.upload(path, **ROLES)

                def time_job(
                    dataset: str = dataset, support: float = support, **extra_parameters: Any
                ) -> float:
                    parameters = extra_parameters | {"min_support": support}
                    assert stack.mine(dataset, **parameters)["status"] == "succeeded"
                    return time_best(partial(stack.mine, dataset, **parameters), 5)

                base_seconds = time_job()
                separate_seconds = time_job(where="store=s0") + time_job(where="store=s1")
                comparison_seconds = time_job(where="store=s0", baseline="rest")
                print_row(
                    name,
                    format_ms(base_seconds),
                    format_ratio(time_job(value=True) / base_seconds),
                    format_ms(separate_seconds),
                    format_ratio(comparison_seconds / separate_seconds),
                )


def benchmark_comparisons() -> None:
    print_heading(
        "Comparisons, in the library", ["Data", "Of", "Both sides, ms", "Compared, ms", "Takes"]
    )
    for name, _, dataset, support in load_shops():
        for title, rules in (("itemsets", {}), ("and rules", {"min_confidence": 0.3})):
            mine = partial(miner.mine, dataset, min_support=support, **rules)
            separate_seconds = sum(
                time_best(partial(mine, where=f"store=s{side}")) for side in range(2)
            )
            comparison_seconds = time_best(partial(mine, where="store=s0", baseline="rest"))
            print_row(
                name,
                title,
                format_ms(separate_seconds),
                format_ms(comparison_seconds),
                format_ratio(comparison_seconds / separate_seconds),
            )


def count_levels_with_pyfim(
    baskets: list[list[str]], ancestors: dict[str, set[str]], count: int, max_size: int
) -> int:
    import fim

    result = fim.fpgrowth(baskets, supp=-count, zmax=max_size, report="a")
    return sum(
        all(ancestors[item].isdisjoint(itemset) for item in itemset) for itemset, _ in result
    )


def benchmark_levels() -> None:
    print_heading(
        "Three levels at once", ["Data", "Itemsets", "PyFIM and a filter, ms", "Ours, ms", "Ratio"]
    )
    groceries = miner.read(get_public_data_path("files/groceries.csv")).with_catalog(
        get_public_data_path("catalogs/groceries_hierarchy.csv")
    )
    retail, synthetic = (shop.dataset for shop in load_shops())
    for name, dataset, support, max_size in (
        ("Groceries at 1%", groceries, 0.01, 99),
        ("Online Retail at 5%, up to 4 items", retail, 0.05, 4),
        ("A million baskets at 0.5%", synthetic, 0.005, 99),
    ):
        extended = miner.select(dataset, levels=dataset.levels)
        assert extended.ancestors is not None
        ancestor_sets = map(set, extended.ancestors.to_string_lists(extended.labels).to_list())
        ancestors = dict(zip(extended.labels, ancestor_sets, strict=True))
        baskets = extended.decode_rows(slice(None))
        mine = partial(
            miner.mine, dataset, levels=dataset.levels, min_support=support, max_size=max_size
        )
        result = mine()
        start_time = time.perf_counter()
        assert count_levels_with_pyfim(baskets, ancestors, result.min_count, max_size) == len(
            result
        )
        peer_seconds = time.perf_counter() - start_time
        our_seconds = time_best(mine)
        print_row(
            name,
            f"{len(result):,}",
            format_ms(peer_seconds),
            format_ms(our_seconds),
            format_ratio(peer_seconds / our_seconds),
        )


def benchmark_stopping() -> None:
    print_heading(
        "Stopping at 20 moments of a run with levels, values and a baseline",
        ["Data", "Run, ms", "Slowest stop, ms"],
    )
    parameters = {
        "levels": LEVELS[:2],
        "value": True,
        "where": "store=s0",
        "baseline": "rest",
        "min_confidence": 0.5,
    }
    for (name, _, dataset, _), support in zip(load_shops(), (0.03, 0.001), strict=True):
        mine = partial(miner.mine, dataset, min_support=support, max_size=4, **parameters)
        run_seconds = time_best(mine, 1)
        max_delay = 0.0
        for stop_time in np.linspace(0, run_seconds, 20, endpoint=False):
            stop = threading.Event()
            start_time = time.perf_counter()
            threading.Timer(stop_time, stop.set).start()
            with contextlib.suppress(StoppedError):
                mine(stop=stop)
            max_delay = max(max_delay, time.perf_counter() - start_time - stop_time)
        print_row(name, format_ms(run_seconds), format_ms(max_delay))


if __name__ == "__main__":
    run_sections(
        {
            "values": benchmark_values,
            "comparisons": benchmark_comparisons,
            "levels": benchmark_levels,
            "stopping": benchmark_stopping,
            "jobs": benchmark_jobs,
        }
    )

"""The datasets and thresholds that the engine is timed on."""

import functools
import json
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

import miner
from benchmarks import generators
from benchmarks.measure import get_public_data_path

GENERATORS: dict[str, Callable[..., pl.DataFrame]] = {
    "sessions": generators.generate_click_sessions,
    "planted": generators.generate_planted_patterns,
    "categorical": generators.generate_categorical_rows,
    "many items": generators.generate_many_items,
}
RETAIL_OPTIONS: dict[str, Any] = {
    "transaction_columns": ["InvoiceNo"],
    "item_column": "StockCode",
    "quantity_column": "Quantity",
}


class Workload(NamedTuple):
    dataset: str
    min_count: int

    def __str__(self) -> str:
        return f"{self.dataset} at {self.min_count:,}"

    @property
    def transactions(self) -> miner.Transactions:
        return load_transactions(self.dataset)

    @property
    def baskets(self) -> list[list[int]]:
        return load_baskets(self.dataset)


GENERATED_WORKLOADS = [
    Workload("sessions", 100),
    Workload("planted", 150),
    Workload("categorical", 30_000),
    Workload("many items", 4),
]
LONG_WORKLOADS = [
    Workload("planted", 20),
    Workload("categorical", 6000),
]  # PyFIM needs 10 to 60 seconds


def load_public_workloads() -> list[Workload]:
    expected = json.loads(get_public_data_path("benchmarks/expected.json").read_text())
    return [Workload(entry["dataset"], entry["min_count"]) for entry in expected]


def get_workload_groups() -> dict[str, list[Workload]]:
    """Return both groups, unless the command line has `--public` or `--generated`."""
    selected = {}
    if "--generated" not in sys.argv:
        selected["public"] = load_public_workloads()
    if "--public" not in sys.argv:
        selected["generated"] = GENERATED_WORKLOADS.copy()
    return selected


def generate_transactions(dataset: str, *size: int) -> miner.Transactions:
    return miner.read(generators.encode_basket_file(GENERATORS[dataset](*size)), layout="baskets")


@functools.cache
def load_transactions(dataset: str) -> miner.Transactions:
    if dataset in GENERATORS:
        return generate_transactions(dataset)
    is_benchmark_set = "." not in dataset
    return miner.read(
        get_public_data_path(
            f"benchmarks/{dataset}.dat.gz" if is_benchmark_set else f"files/{dataset}"
        ),
        **(RETAIL_OPTIONS if dataset.startswith("online_retail") else {}),
    )


@functools.lru_cache(maxsize=1)
def load_baskets(dataset: str) -> list[list[int]]:
    return load_transactions(dataset).baskets.to_polars().to_list()

"""The cost of retaining a full dataset: reading extra columns, selecting, and appending."""

import functools
import gzip
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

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
)
from benchmarks.stacks import create_stack, get_modes
from miner.data.serialization import dataset_file
from tests.stack import get_json_or_fail

_BASKET_COUNT = 10_000_000
_CHUNK_SIZE = 1_000_000
_ROLES = {
    "transaction_columns": ["InvoiceNo"],
    "item_column": "Description",
    "quantity_column": "Quantity",
}
_EXTRA_COLUMNS = ["StockCode", "InvoiceDate", "UnitPrice", "CustomerID", "Country"]
_SELECTIONS: dict[str, dict[str, Any]] = {
    "one country of 40": {"where": {"country": ["country 3"]}},
    "all but one country": {"where_not": {"country": ["country 3"]}},
    "1,000 customers of a million": {"where": {"customer": [f"c{n}" for n in range(1000)]}},
    "two weekdays": {"where": {"time.weekday": ["Saturday", "Sunday"]}},
    "the last 90 days of 365": {"last_days": 90},
}
_temporary_directory = tempfile.TemporaryDirectory()
TEMPORARY_DIRECTORY = Path(_temporary_directory.name)


def generate_orders(first_order: int, order_count: int) -> pl.DataFrame:
    """Return a year of order lines, four per basket on average, with a price and two attributes."""
    lines = generators.generate_click_sessions(order_count, 4, draw=first_order // _CHUNK_SIZE)
    order = pl.col("basket") + first_order
    generator = np.random.default_rng(first_order)
    customer = pl.Series(generator.integers(0, 10**6, order_count)).gather(lines["basket"])
    return lines.select(
        order=order,
        item=pl.format("product {}", "item"),
        price=(pl.col("item") % 2000 + 1) / 100,
        date=datetime(2025, 1, 1) + pl.duration(seconds=order * 365 * 86_400 // _BASKET_COUNT),
        customer="c" + customer.cast(pl.String),
        country="country " + (customer % 40).cast(pl.String),
    )


@functools.cache
def generate_files(layout: str) -> tuple[Path, Path]:
    """Write a file of ten million baskets, and a second with 1% more."""
    paths = TEMPORARY_DIRECTORY / f"{layout}-all", TEMPORARY_DIRECTORY / f"{layout}-more"
    chunk_lists = (
        [(start, _CHUNK_SIZE) for start in range(0, _BASKET_COUNT, _CHUNK_SIZE)],
        [(_BASKET_COUNT, _BASKET_COUNT // 100)],
    )
    for path, chunks in zip(paths, chunk_lists, strict=True):
        with path.open("wb") as file:
            for first_order, order_count in chunks:
                if layout == "long":
                    generate_orders(first_order, order_count).write_csv(
                        file, include_header=not file.tell(), datetime_format="%F %T"
                    )
                else:
                    sessions = generators.generate_click_sessions(
                        order_count, draw=first_order // _CHUNK_SIZE
                    )
                    file.write(generators.encode_basket_file(sessions))
    return paths


def save_dataset(dataset: miner.Dataset) -> Callable[[], miner.Dataset]:
    """Save `dataset`, and return a function that opens it as a worker does."""
    directory = Path(tempfile.mkdtemp(dir=TEMPORARY_DIRECTORY))
    for name, write in dataset_file.build_file_writers(dataset).items():
        write(directory / name)
    return lambda: dataset_file.open_dataset(directory.joinpath)


def benchmark_extra_columns() -> None:
    print_heading(
        "Online Retail", ["Measure", "Others ignored, ms", "Others kept, ms", "Kept takes"]
    )
    compressed_path = get_public_data_path("files/online_retail_full.csv.gz")
    uncompressed_path = TEMPORARY_DIRECTORY / "retail"
    uncompressed_path.write_bytes(gzip.decompress(compressed_path.read_bytes()))
    variants: list[dict[str, Any]] = [_ROLES | {"ignore_columns": _EXTRA_COLUMNS}, _ROLES]

    def compare_variants(title: str, *functions: Callable[[], object]) -> None:
        # Interleaved, because the machine's speed drifts.
        ignored_seconds, retained_seconds = np.min(
            [[time_best(function) for function in functions] for _ in range(3)], axis=0
        )
        print_row(
            title,
            format_ms(ignored_seconds),
            format_ms(retained_seconds),
            format_ratio(retained_seconds / ignored_seconds),
        )

    for title, path in (
        ("Reading, gzipped", compressed_path),
        ("Reading, unpacked", uncompressed_path),
    ):
        compare_variants(
            title, *(functools.partial(miner.read, path, **options) for options in variants)
        )
    compare_variants(
        "Opening and mining at 1%, selecting nothing",
        *(
            functools.partial(lambda open_saved: miner.mine(open_saved(), min_support=0.01), opener)
            for opener in (
                save_dataset(miner.read(uncompressed_path, **options)) for options in variants
            )
        ),
    )


def benchmark_selection() -> None:
    print_heading(
        "Selecting from 10 million baskets", ["Selection", "Baskets", "ms", "Polars, ms", "Ratio"]
    )
    dataset = miner.read(generate_files("long")[0])
    open_saved = save_dataset(dataset)
    frame = dataset.to_polars()
    frame = frame.with_columns(pl.col("country", "customer").cast(pl.Categorical))
    filters = [
        pl.col("country") == "country 3",
        pl.col("country") != "country 3",
        pl.col("customer").is_in([f"c{n}" for n in range(1000)]),
        pl.col("time").dt.weekday() > 5,
        pl.col("time") > pl.max("time") - pl.duration(days=90),
    ]
    for (title, selection), predicate in zip(_SELECTIONS.items(), filters, strict=True):
        our_seconds = time_best(lambda: miner.select(open_saved(), **selection))  # noqa: B023  Called immediately.
        peer_seconds = time_best(lambda: frame.lazy().filter(predicate).select("items").collect())  # noqa: B023
        size = len(miner.select(dataset, **selection))
        assert size == frame.select(predicate.sum()).item()
        print_row(
            title,
            f"{size:,}",
            format_ms(our_seconds),
            format_ms(peer_seconds),
            format_ratio(peer_seconds / our_seconds),
        )


def benchmark_append() -> None:
    print_heading(
        "Appending 1% to 10 million baskets", ["Where", "Reading all, s", "Appending, s", "Share"]
    )

    def print_timings(title: str, read_seconds: float, append_seconds: float) -> None:
        print_row(
            title,
            f"{read_seconds:.1f}",
            f"{append_seconds:.2f}",
            f"{append_seconds / read_seconds:.0%}",
        )

    for layout in ("long", "baskets"):
        base_path, appended_path = generate_files(layout)
        read_seconds = time_best(functools.partial(miner.read, base_path), 2)
        dataset = miner.read(base_path)
        print_timings(
            f"{layout}, library",
            read_seconds,
            time_best(functools.partial(miner.append, dataset, appended_path)),
        )
        del dataset
        for mode in get_modes():
            print_timings(
                f"{layout}, HTTP, {mode}", *time_over_http(mode, base_path, appended_path)
            )


def time_over_http(mode: str, base_path: Path, appended_path: Path) -> tuple[float, float]:
    with create_stack(mode, max_upload_bytes="4GiB") as stack:
        stack.start()

        def time_upload(url: str, path: Path, alias: str) -> float:
            # Wait for the worker process, which is replaced after a large task.
            stack.upload(b"a b")
            start_time = time.perf_counter()
            with path.open("rb") as file:
                response = stack.client.post(url, files={"file": file}, data={"alias": alias})
            dataset = get_json_or_fail(response)
            while dataset["status"] == "reading":
                dataset = get_json_or_fail(
                    stack.client.get(f"/v1/datasets/{dataset['id']}?wait=60")
                )
            assert dataset["status"] == "ready", dataset["error"]
            return time.perf_counter() - start_time

        read_seconds = min(time_upload("/v1/datasets", base_path, "all") for _ in range(2))
        return read_seconds, min(
            time_upload("/v1/datasets/@all/append", appended_path, "more") for _ in range(2)
        )


if __name__ == "__main__":
    run_sections(
        {
            "columns": benchmark_extra_columns,
            "selecting": benchmark_selection,
            "appending": benchmark_append,
        }
    )

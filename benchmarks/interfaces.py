"""End-to-end time of each feature through the library, the command line and HTTP."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import miner
from benchmarks import generators
from benchmarks.measure import format_ms, print_heading, print_row, time_best
from benchmarks.stacks import create_stack
from tests.stack import BASKETRIE, Stack, get_json_or_fail

EXAMPLES = Path(__file__).parents[1] / "examples"
_LARGE_ORDERS = 200_000
_ROWS_READ = 100


class Shop(NamedTuple):
    orders: Path
    new_orders: Path
    catalog: Path
    support: float
    item: str


class Feature(NamedTuple):
    parameters: dict[str, Any]
    resource: str = "itemsets"
    upload_route: str | None = None  # the route that takes a second file
    is_workbook: bool = False


def build_features(shop: Shop) -> dict[str, Feature]:
    base = {"min_support": shop.support}
    selection = {"where": {"country": ["France"]}}
    return {
        "Itemsets": Feature(base),
        "A selection": Feature(base | selection | {"last_days": 60}),
        "Appending": Feature(base, upload_route="append"),
        "A catalogue and `levels`": Feature(
            {"min_support": 5 * shop.support, "levels": ["item", "aisle"]}, upload_route="catalog"
        ),
        "`value`": Feature(base | {"value": True}),
        "`baseline`": Feature(base | selection | {"baseline": "rest"}, "changes"),
        "Rules as xlsx": Feature(base | {"min_confidence": 0.5}, "rules", is_workbook=True),
        "Highlights": Feature(base, "highlights"),
        "`predict`": Feature(base | {"predict": [shop.item]}, "rules"),
        "`per_item`, `holdout`": Feature({"per_item": 20, "holdout": 0.2}, "recommendations"),
    }


def generate_large_shop(directory: Path) -> Shop:
    generator = np.random.default_rng(7)
    lines = generators.generate_click_sessions(_LARGE_ORDERS, draw=7)
    order = pl.col("basket")
    item = pl.col("item")
    lines = lines.select(
        order=order,
        date=pl.date(2026, 1, 1) + pl.duration(days=order * 365 // _LARGE_ORDERS),
        country=pl.lit(pl.Series(["France", "Spain", "Italy"])).gather(order % 3),
        item=pl.format("product {}", item),
        quantity=generator.integers(1, 4, lines.height),
        price=item % 900 / 100 + 1,
    )
    is_new = pl.col("order") >= 0.99 * _LARGE_ORDERS
    most_frequent_item = lines["item"].mode()[0]
    shop = Shop(
        directory / "orders.csv",
        directory / "more.csv",
        directory / "catalog.csv",
        1e-3,
        most_frequent_item,
    )
    lines.filter(~is_new).write_csv(shop.orders, float_precision=2)
    lines.filter(is_new).write_csv(shop.new_orders, float_precision=2)
    items = lines.select(item.unique())
    items.with_columns(aisle=pl.format("a{}", item.hash(0) % 2000)).write_csv(shop.catalog)
    return shop


def run_in_library(shop: Shop, feature: Feature) -> object:
    dataset = miner.read(
        [shop.orders, shop.new_orders] if feature.upload_route == "append" else [shop.orders]
    )
    if feature.upload_route == "catalog":
        dataset = dataset.with_catalog(shop.catalog)
    result: Any = miner.mine(dataset, **feature.parameters)
    if feature.resource == "recommendations":
        return result.recommend([shop.item])
    if feature.resource in ("changes", "highlights"):
        return getattr(result, feature.resource)().to_polars()
    return (result.rules if feature.resource == "rules" else result).to_polars()


def iter_flags(parameters: dict[str, Any]) -> Iterator[str]:
    for name, value in parameters.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, dict):
            value = [f"{key}={entry}" for key, entries in value.items() for entry in entries]
        values = value if isinstance(value, list) else [value]
        yield from (flag if entry is True else f"{flag}={entry}" for entry in values)


def run_as_command(shop: Shop, feature: Feature) -> None:
    upload_arguments: dict[str, list[Any]] = {
        "append": [shop.new_orders],
        "catalog": ["--catalog", shop.catalog],
    }
    output_arguments = {
        "highlights": ["--highlights"],
        "recommendations": ["--recommend", shop.item],
    }
    command: list[Any] = [BASKETRIE, "mine", shop.orders, *iter_flags(feature.parameters)]
    command += [
        *upload_arguments.get(feature.upload_route or "", []),
        *output_arguments.get(feature.resource, []),
    ]
    command += ["--format=xlsx"] if feature.is_workbook else [f"--limit={_ROWS_READ}"]
    subprocess.run(command, check=True, capture_output=True)


def run_over_http(stack: Stack, shop: Shop, feature: Feature) -> None:
    dataset = stack.upload(shop.orders)
    if feature.upload_route:
        file = (shop.new_orders if feature.upload_route == "append" else shop.catalog).read_bytes()
        path = f"/v1/datasets/{dataset}/{feature.upload_route}?wait=60"
        dataset = get_json_or_fail(stack.client.post(path, files={"file": file}))["id"]
    path = f"/v1/jobs/{stack.mine(dataset, **feature.parameters)['id']}/{feature.resource}"
    if feature.is_workbook:
        path += "/export?format=xlsx"
    if feature.resource == "recommendations":
        path += f"?item={shop.item}"
    stack.client.get(path).raise_for_status()


def main(stack: Stack, directory: Path) -> None:
    files = (EXAMPLES / f"{name}.csv" for name in ("orders", "next-day", "catalog"))
    shops = (
        Shop(next(files), next(files), next(files), 0.02, "butter"),
        generate_large_shop(directory),
    )
    print_heading(
        "From file to answer, ms: small; large", ["Feature", "Library", "Command", "HTTP"]
    )
    for name in build_features(shops[0]):
        cells = (
            "; ".join(
                format_ms(time_best(partial(interface, shop, build_features(shop)[name]), 3))
                for shop in shops
            )
            for interface in (run_in_library, run_as_command, partial(run_over_http, stack))
        )
        print_row(name, *cells)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        create_stack("embedded") as service_stack,
    ):
        main(service_stack.start(), Path(temporary_directory))

"""Reading and encoding each layout, compared with equivalent Python or pandas code."""

import gzip
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import generators
from benchmarks.measure import (
    format_mib,
    format_ms,
    format_ratio,
    get_public_data_path,
    measure_peak_bytes,
    print_heading,
    print_row,
    time_best,
)

SPLIT_LINES_CODE = """ids = {{}}
with open({path!r}) as file:
    lines = (line.rstrip("\\n").split({delimiter!r}) for line in file)
    baskets = [[ids.setdefault(item, len(ids)) for item in line] for line in lines]"""
GROUP_BY_CODE = "baskets = pandas.read_csv({path!r}).groupby({key!r})[{item!r}].agg(list)"
ONE_HOT_CODE = (
    "frame = pandas.read_csv({path!r}); baskets = [list(frame.columns[row]) for row in "
    "frame.to_numpy(bool)]"
)
TABLE_CODE = (
    "frame = pandas.read_csv({path!r}, dtype=str); baskets = frame.apply(lambda c: c.name + '=' "
    "+ c).to_numpy().tolist()"
)


def compare_readers(
    title: str,
    path: Path,
    peer: str,
    code: str,
    options: dict[str, Any] | None = None,
    **placeholders: Any,
) -> None:
    programs = [
        ("import pandas", code.format(path=str(path), **placeholders)),
        (
            "import miner; miner.read(b'a,b')",
            f"baskets = miner.read({str(path)!r}, **{options or {}})",
        ),
    ]
    elapsed = []
    for setup, statement in programs:
        namespace: dict[str, Any] = {}
        exec(setup, namespace)
        elapsed.append(time_best(lambda: exec(statement, dict(namespace))))  # noqa: B023  Called immediately.
    peaks = [measure_peak_bytes(*program) for program in programs]
    print_row(
        title,
        peer,
        *map(format_ms, elapsed),
        format_ratio(elapsed[0] / elapsed[1]),
        *map(format_mib, peaks),
    )


def decompress_public_file(name: str, directory: Path) -> Path:
    (directory / "unpacked").write_bytes(gzip.decompress(get_public_data_path(name).read_bytes()))
    return directory / "unpacked"


def main(directory: Path) -> None:
    print_heading(
        "Reading", ["File", "Peer", "Peer, ms", "Ours, ms", "Ratio", "Peer, MiB", "Ours, MiB"]
    )
    path = directory / "file"
    sessions = generators.generate_click_sessions()
    compare_readers(
        "baskets: groceries.csv",
        get_public_data_path("files/groceries.csv"),
        "Python",
        SPLIT_LINES_CODE,
        delimiter=",",
    )
    for name in ("retail", "connect"):
        compare_readers(
            f"baskets: {name}",
            decompress_public_file(f"benchmarks/{name}.dat.gz", directory),
            "Python",
            SPLIT_LINES_CODE,
            delimiter=None,
        )
    path.write_bytes(generators.encode_basket_file(sessions))
    compare_readers("baskets: a million sessions", path, "Python", SPLIT_LINES_CODE, delimiter=None)

    options = {
        "transaction_columns": ["InvoiceNo"],
        "item_column": "Description",
        "quantity_column": "Quantity",
    }
    retail = decompress_public_file("files/online_retail_full.csv.gz", directory)
    compare_readers(
        "long: online_retail_full.csv",
        retail,
        "pandas",
        GROUP_BY_CODE,
        options,
        key="InvoiceNo",
        item="Description",
    )
    orders = generators.generate_click_sessions(1_250_000).head(10_000_000)
    orders.select(order="basket", item=pl.format("product {}", "item")).write_csv(path)
    compare_readers(
        "long: 10 million rows", path, "pandas", GROUP_BY_CODE, key="order", item="item"
    )

    frequent_lines = generators.generate_planted_patterns().filter(pl.col("item") < 200).unique()
    one_hot = (
        frequent_lines.with_columns(present=1)
        .pivot("item", index="basket", values="present")
        .drop("basket")
    )
    one_hot.fill_null(0).rename(lambda name: f"sku {name}").write_csv(path)
    compare_readers("one_hot: 100,000 by 200", path, "pandas", ONE_HOT_CODE)
    values = generators.generate_categorical_rows()["item"].to_numpy().reshape(-1, 30) % 10
    pl.DataFrame(
        {
            f"{chr(97 + index % 26)}{index}": "v" + pl.Series(values[:, index]).cast(pl.String)
            for index in range(30)
        }
    ).write_csv(path)
    compare_readers("table: 300,000 by 30", path, "pandas", TABLE_CODE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

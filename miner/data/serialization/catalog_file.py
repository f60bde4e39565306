"""Saves and opens a dataset's catalogue. The string keys are the stored format: keep them."""

from pathlib import Path

import polars as pl

from miner.data.catalog import EMPTY_CATEGORIES, Catalog
from miner.data.serialization.array_file import ArrayField, open_arrays, save_arrays

CATALOG_FILE = "catalog"


def save_catalog(catalog: Catalog, path: Path) -> None:
    frames = {
        "names": catalog.names,
        "categories": catalog.categories,
        "filed_items": catalog.file_items,
        "by_item": catalog.by_item,
    }
    fields: dict[str, ArrayField] = {
        f"{name}.{index}": column.fill_null("") if column.dtype == pl.String else column.to_numpy()
        for name, frame in frames.items()
        for index, column in enumerate(frame)
    }
    values = {name: frame.columns for name, frame in frames.items()}
    save_arrays(path, fields, values)


def open_catalog(path: Path) -> Catalog:
    arrays, values, _ = file = open_arrays(path)

    def read_column(key: str) -> pl.Series:
        return pl.Series(arrays[key]) if key in arrays else file.get_strings(key).replace("", None)

    def read_frame(name: str) -> pl.DataFrame:
        return pl.DataFrame(
            {
                column_name: read_column(f"{name}.{index}")
                for index, column_name in enumerate(values[name])
            }
        )

    categories = read_frame("categories")
    if file.version >= 3:
        file_items = read_frame("filed_items")
    else:
        file_items = categories[:, :1] if values["has_filed_categories"] else EMPTY_CATEGORIES
    return Catalog(read_frame("names"), categories, file_items, read_frame("by_item"))

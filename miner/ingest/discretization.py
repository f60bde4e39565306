"""Converts a table's numeric values to equal-frequency bins, and drops its missing values."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.data.label_lookup import LabelNormalizer
from miner.data.label_normalization import normalize_punctuation
from miner.data.read_warnings import ReadWarnings
from miner.data.relabel import relabel_items
from miner.data.transactions import Transactions
from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import MISSING_WORDS, NOT_AVAILABLE_WORDS, parse_signs
from miner.ingest.columns import find_column
from miner.ingest.metadata.amounts import AmountParser
from miner.ingest.options import DEFAULT_BINS
from miner.runtime.array_types import F64, I64

_MAX_UNBINNED_VALUES = 10
_MAX_DECIMALS = 6  # A number with more decimals is computed, so a range has no last value.


class _ColumnItems(NamedTuple):
    name: str
    prefix: str  # of its labels: `name=`
    item_ids: I64
    values: pl.Series  # the labels without the prefix
    numbers: pl.Series | None  # None if the column is not numeric
    is_unavailable: pl.Series  # marks values such as NA


def _format_bound(value: float) -> str:
    return np.format_float_positional(value, trim="-") if abs(value) < 1e16 else repr(float(value))


def _count_decimals(numbers: F64) -> int | None:
    """Return the decimals that all `numbers` need, or None for more than `_MAX_DECIMALS`."""
    if np.abs(numbers).max() >= 1e15:
        return None
    is_exact = (np.array_equal(numbers.round(count), numbers) for count in range(_MAX_DECIMALS + 1))
    return next(itertools.compress(itertools.count(), is_exact), None)


def _choose_edges(numbers: F64, counts: np.ndarray, bin_count: int) -> F64:
    """Return edges at both ends of each equal-frequency bin, so that its label is its range."""
    distinct, inverse = np.unique(numbers, return_inverse=True)
    weights = np.bincount(inverse, counts)
    # A value goes to the bin of its median transaction, so equal values are never split.
    quantiles = (np.cumsum(weights) - weights / 2) * bin_count // weights.sum()
    bin_starts = np.unique(quantiles, return_index=True)[1]
    if (decimals := _count_decimals(distinct)) is None:
        return distinct[bin_starts[1:] if len(bin_starts) > 1 else bin_starts]
    highs = distinct[np.append(bin_starts[1:], len(distinct)) - 1]
    return np.union1d(distinct[bin_starts], (highs + 10.0**-decimals).round(decimals))


def _name_bins(numbers: F64, edges: F64) -> pl.Series:
    """Return the range of each number, such as `17 to 28`. A range starts at its edge."""
    decimals = _count_decimals(np.append(numbers, edges))
    lows = list(map(_format_bound, edges))
    if decimals is None:
        highs = [f"under {low}" for low in lows[1:]]
    else:
        highs = list(map(_format_bound, (edges[1:] - 10.0**-decimals).round(decimals) + 0.0))
    ranges = [
        low if low == high else f"{low} to {high}" for low, high in zip(lows, highs, strict=False)
    ]
    names = pl.Series([f"under {lows[0]}", *ranges, f"{lows[-1]} or more"])
    return names.gather(np.searchsorted(edges, numbers, side="right"))


def _parse_numbers(
    values: pl.Series, counts: np.ndarray, name: str, options: dict[str, Any]
) -> pl.Series | None:
    """Return `values` as floats, with null for missing ones, or None if they are not numeric."""
    is_missing = values.str.to_lowercase().is_in(MISSING_WORDS)
    if is_missing.all() or (parse_signs(values).is_null() & ~is_missing).any():
        return None
    parser = AmountParser(values, counts)
    has_commas = options.get("delimiter") == ";" and values.str.contains(",").any()
    default_mark = "comma" if has_commas else "point"
    mark = options.get("decimal_mark") or parser.detect_decimal_mark() or default_mark
    if invalid_cell := parser.find_invalid_cell(mark):
        if not parser.has_mixed_marks:
            return None
        raise UnreadableFileError(
            f"The column {name!r} has {values[invalid_cell.code]!r}, {invalid_cell.problem}. "
            "Write its numbers in one format."
        )
    return pl.Series(parser.parse_floats(mark)).set(is_missing, None)


def _iter_candidate_columns(
    table: Dataset, options: dict[str, Any], binned_names: Collection[str]
) -> Iterator[_ColumnItems]:
    """Yield each column that has many values, has a missing value, or is in `binned_names`."""
    labels = table.labels
    normalizer = LabelNormalizer.from_options(options)
    names = sorted(table.source_info.columns, key=len)
    prefixes = pl.Series([normalizer.normalize(name) for name in names], dtype=pl.String)
    # Labels are sorted, so a column's are adjacent. `a=b=1` belongs to a column `a=b`, if any.
    starts = labels.search_sorted(prefixes + "=").to_list()
    ends = labels.search_sorted(prefixes + ">").to_list()
    column_by_item = np.full(len(labels), len(names))
    for column, (start, end) in enumerate(zip(starts, ends, strict=True)):
        column_by_item[start:end] = column
    words = "|".join(map(re.escape, (*NOT_AVAILABLE_WORDS, *options.get("missing_values", ()))))
    is_candidate = np.bincount(column_by_item, minlength=len(names) + 1) > _MAX_UNBINNED_VALUES
    is_candidate[column_by_item[labels.str.contains(f"(?i)=(?:{words})$").to_numpy()]] = True
    is_candidate[:-1] |= np.isin(names, list(binned_names))
    for column in np.flatnonzero(is_candidate[:-1]).tolist():
        name = names[column]
        prefix = prefixes[column] + "="
        item_ids = starts[column] + np.flatnonzero(
            column_by_item[starts[column] : ends[column]] == column
        )
        values = labels.gather(item_ids).str.strip_prefix(prefix)
        is_nominal = name in table.source_info.nominal_columns and name not in binned_names
        numbers = None
        if not is_nominal:
            numbers = _parse_numbers(
                normalize_punctuation(values), table.item_counts[item_ids], name, options
            )
        is_unavailable = values.str.to_lowercase().is_in(NOT_AVAILABLE_WORDS) & (not is_nominal)
        yield _ColumnItems(name, prefix, item_ids, values, numbers, is_unavailable)


def discretize_table(
    table: Dataset, options: dict[str, Any], warnings: ReadWarnings
) -> tuple[Transactions | None, dict[str, list[float]]]:
    """Return `table` with binned numbers and without missing values, and the edges by column.

    The first is None if nothing changes.
    """
    bins = options["bins"]
    names = table.source_info.columns
    edges_by_name = {
        names[find_column(names, name, "bins")]: list(edges)
        for name, edges in (bins.items() if isinstance(bins, dict) else ())
    }
    labels = table.labels
    new_labels = labels.clone()
    columns = list(_iter_candidate_columns(table, options, edges_by_name))
    # An NA among numbers shows that it means "missing" in this file. Among codes it may be Namibia.
    is_na_missing = any(
        column.numbers is not None and column.is_unavailable.any() for column in columns
    )
    missing_words = [word.lower() for word in options.get("missing_values", ())]
    for name, prefix, item_ids, values, numbers, is_unavailable in columns:
        are_codes = (
            numbers is None
            and values.str.contains(r"^[A-Za-z]{2,4}$").all()
            and (values == values.str.to_uppercase()).all()
        )
        is_missing = values.str.to_lowercase().is_in(missing_words)
        if is_na_missing and not are_codes:
            is_missing |= is_unavailable
        if (
            name in edges_by_name
            and numbers is None
            and not values.str.to_lowercase().is_in(MISSING_WORDS).all()
        ):
            raise UnreadableFileError(f"bins: the column {name!r} is not numeric.")
        if numbers is not None and (
            name in edges_by_name or numbers.drop_nulls().n_unique() > _MAX_UNBINNED_VALUES
        ):
            indices = numbers.is_not_null().arg_true().to_numpy()
            floats = numbers.drop_nulls().to_numpy()
            if name not in edges_by_name:
                counts = table.item_counts[item_ids[indices]]
                bin_count = DEFAULT_BINS if isinstance(bins, dict) else bins
                edges_by_name[name] = _choose_edges(floats, counts, bin_count).tolist()
            values = values.clone().scatter(
                indices, _name_bins(floats, np.array(edges_by_name[name]))
            )
            warnings.add("binned_columns", 1, name)
        if is_missing.any():
            missing_ids = item_ids[is_missing.to_numpy()]
            warnings.add(
                "missing_values", table.item_counts[missing_ids].sum(), labels[int(missing_ids[0])]
            )
        new_labels.scatter(item_ids, (prefix + values).set(is_missing, None))
    binned = None if new_labels.equals(labels) else relabel_items(table, new_labels)[0]
    return binned, edges_by_name

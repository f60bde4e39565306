"""Filters, sorts and chunks give the same rows for any chunk size."""

import numpy as np
import polars as pl
import pytest

import miner
from miner.results import chunks, queries
from miner.results.measures import LOWER_IS_BETTER, MEASURES
from miner.results.queries import ItemsetFilter, RuleFilter
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def result():
    return miner.mine(ROOT / "examples/baskets.csv", min_count=8, min_confidence=0.1)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "_MAX_ITEMS_PER_SLICE", 150)
    monkeypatch.setattr(chunks, "_MAX_CHUNK_BYTES", 2000)


def find_matching_rows(table, row_filter, first_row=None):
    return np.concatenate(
        list(queries.iter_matching_rows(table, row_filter, first_row, batch_size=90))
    ).tolist()


@pytest.mark.parametrize("sort", [name for name in ("count", *MEASURES) if name != "lift"])
def test_sort_over_many_chunks_equals_one_stable_sort(result, small_chunks, sort):
    table = result.rules.table
    row_filter = RuleFilter(sort=sort, min_confidence=0.3)
    rules = table.to_string_polars().with_row_index().filter(pl.col("confidence") >= 0.3)
    expected = rules.sort(
        sort, descending=sort not in LOWER_IS_BETTER, nulls_last=True, maintain_order=True
    )["index"].to_list()
    assert len(expected) > 300
    assert find_matching_rows(table, row_filter) == expected
    assert find_matching_rows(table, row_filter, expected[137]) == expected[137:]


def test_itemsets_sort_by_descending_size(result, small_chunks):
    rows = result.table.to_rows()
    expected = sorted(range(len(rows)), key=lambda row: -len(rows[row]["items"]))
    assert find_matching_rows(result.table, ItemsetFilter(sort="size"), expected[5]) == expected[5:]


def test_text_chunks_are_small_and_contain_every_row(result, small_chunks):
    table = result.rules.table
    row_indices = np.random.default_rng(0).permutation(500)
    for rows, text_chunks in (
        (table, chunks.iter_text_chunks(table)),
        (table[row_indices], chunks.iter_text_chunks(table, [row_indices[:7], row_indices[7:]])),
    ):
        chunk_rows = [chunk.to_rows() for chunk in text_chunks]
        assert [row for batch in chunk_rows for row in batch] == rows.to_rows()
        assert max(map(len, chunk_rows)) <= 4

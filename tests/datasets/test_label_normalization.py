"""Variants of a label (case, quotes, spacing) are merged into one item."""

import pytest

import miner
from tests.ingest.conftest import read_baskets, read_note_counts

MILK = "Whole milk,tea\nwhole  MILK,jam\nWhole milk,jam\ntea,jam\n"


@pytest.mark.parametrize(
    ("fold_case", "labels"),
    [
        (None, ["Whole milk", "jam", "tea"]),
        (False, ["Whole milk", "jam", "tea", "whole  MILK"]),
    ],
)
def test_most_frequent_variant_becomes_label(fold_case, labels):
    assert miner.read(MILK.encode(), fold_case=fold_case).labels.to_list() == labels


def test_merged_variants_give_warning():
    assert read_note_counts(MILK)["merged_spellings"] == 1


@pytest.mark.parametrize(
    "pair", [("kid's", "kid’s"), ("85123A", "85123a"), ("USB", "ＵＳＢ"), ("fig", "fig\u200b")]
)
def test_variants_are_merged(pair):
    assert read_baskets("{0},tea\n{0},jam\ntea,{1}\n".format(*pair))[2] == f"{pair[0]} tea"


@pytest.mark.parametrize("pair", [("aB3xK9", "Ab3Xk9"), ("a", "A")])
def test_case_sensitive_codes_are_not_merged(pair):
    assert miner.read("{0},tea\n{0},jam\ntea,{1}\n".format(*pair).encode()).item_count == 4


def test_appended_file_can_change_canonical_label():
    later = b"WHOLE MILK,tea\n" * 4
    appended = miner.read([MILK.encode(), later])
    single_file_dataset = miner.read(MILK.encode() + later)
    assert appended.decode_rows(slice(None)) == single_file_dataset.decode_rows(slice(None))
    assert appended.labels[0] == "WHOLE MILK"


def test_parameter_matches_any_variant():
    itemsets = miner.mine(MILK.encode(), min_count=1, exclude=["WHOLE MILK"]).to_polars()
    assert sorted(itemsets["items"].to_list()) == [["jam"], ["jam", "tea"], ["tea"]]

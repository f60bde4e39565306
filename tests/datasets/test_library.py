"""The library's inputs and outputs: data frames, lists, paths and validated arrays."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.errors import InvalidParametersError
from tests.conftest import to_count_dict

BASKETS = [["jam", "tea"], ["tea"], ["oat", "tea"]]
LONG = pd.DataFrame({"order": [7, 7, 8, 9, 9], "item": ["tea", "jam", "tea", "oat", "tea"]})
CROSSTAB = pd.crosstab(LONG["order"], LONG["item"])
BOOLEAN_FRAME = pd.DataFrame(CROSSTAB.to_numpy(bool), columns=list(CROSSTAB))
SOURCES = {
    "long": LONG,
    "long, categorical": LONG.astype("category"),
    "long, nullable": LONG.convert_dtypes(),
    "long, indexed": LONG.set_index("order"),
    "long, any index": LONG.set_axis([5, 5, 3, 2, 1]),
    "booleans": BOOLEAN_FRAME,
    "booleans, sparse": BOOLEAN_FRAME.astype(pd.SparseDtype(bool, False)),
    "booleans, nullable": BOOLEAN_FRAME.astype("boolean"),
    "zeros and ones": BOOLEAN_FRAME.astype(int),
    "crosstab": CROSSTAB,
    "crosstab of booleans": CROSSTAB.rename_axis(index="x", columns=None) > 0,
    "pivot": LONG.assign(n=2.5).pivot(index="order", columns="item"),
    "lists": pd.DataFrame({"id": [1, 2, 3], "bought": BASKETS}),
    "series of sets": pd.Series(list(map(set, BASKETS))),
    "series of arrays": LONG.groupby("order")["item"].apply(np.array),
    "padded": pd.DataFrame([[*basket, None][:2] for basket in BASKETS]),
    "polars series": pl.Series(BASKETS),
    "polars, lazy": pl.LazyFrame({"items": BASKETS}),
}


@pytest.mark.parametrize("name", SOURCES)
def test_dataframe_variants_give_same_baskets(name):
    assert miner.read(SOURCES[name]).decode_rows(slice(None)) == BASKETS
    assert to_count_dict(miner.mine(SOURCES[name], min_count=1)) == to_count_dict(
        miner.mine(BASKETS, min_count=1)
    )


def test_dataframe_metadata_columns_are_retained():
    time = pd.to_datetime(["2026-03-01 23:30"] * 2 + ["2026-03-02 00:00"] * 3).tz_localize(
        "Asia/Tokyo"
    )
    frame = LONG.assign(date=time, customer=[1, 1, None, 2, 2], price=0.1)
    assert miner.read(frame).to_pandas().astype(str).fillna("").to_numpy().tolist()[0] == [
        "['jam', 'tea']",
        "7",
        "2026-03-01 23:30:00",
        "0.2",
        "1",
    ]
    assert miner.mine(frame, where={"customer": 2}).transaction_count == 1


def test_empty_list_is_basket_and_null_is_skipped():
    column = pd.Series([["a", None], [], None, [1, 2]])
    assert miner.read(column).decode_rows(slice(None)) == [["a"], [], ["1", "2"]]


def test_mine_takes_paths_with_reading_options(tmp_path):
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    paths[0].write_text("k,v,w\n1,a,x\n1,b,y\n")
    paths[1].write_text("w,k,v\nx,2,a\n")
    options = {"transaction_columns": ["k"], "item_column": "v", "min_count": 1}
    assert miner.count(str(paths[0]), **options) == {1: 2, 2: 1}
    assert miner.mine(iter(paths), **options).transaction_count == 2
    with paths[0].open() as text, pytest.raises(InvalidParametersError, match="binary file"):
        miner.mine(text)
    with pytest.raises(InvalidParametersError, match="item_column is a reading option"):
        miner.mine(BASKETS, item_column="v")
    with pytest.raises(InvalidParametersError, match="Did you mean item_column"):
        miner.mine(paths, item_colum="v")


@pytest.mark.parametrize("min_count", [1, 9])
def test_to_pandas_matches_to_polars(min_count):
    itemsets = miner.mine(BASKETS, min_count=min_count, min_confidence=0.1)
    for result in (itemsets, itemsets.rules, itemsets.transactions):
        frame = result.to_pandas()
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        assert (rows, list(frame)) == (result.to_polars().to_dicts(), result.to_polars().columns)


@pytest.mark.parametrize(
    ("missing_module", "script", "expected_output"),
    [
        ("pandas", "miner.mine([['a']] * 2).to_pandas()", "to_pandas needs pandas"),
        ("pandas", "miner.mine([['a']], per_item=1).recommend(['a']).to_pandas()", "needs pandas"),
        (
            "pyarrow",
            "import pandas; frame = pandas.DataFrame({'items': [['a']] * 2, 'k': ['x', 'y']}); "
            "print(miner.mine(frame).to_pandas())",
            "[a]",
        ),
    ],
)
@pytest.mark.slow
def test_pandas_and_pyarrow_are_optional(missing_module, script, expected_output):
    script = f"import sys; sys.modules[{missing_module!r}] = None; import miner; {script}"
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert expected_output in (process.stdout + process.stderr).splitlines()[-1]


@pytest.mark.parametrize(
    "matrix",
    [
        CROSSTAB.to_numpy(bool),
        CROSSTAB.to_numpy(),
        CROSSTAB.to_numpy(float).tolist(),
        [[True, False]],
        BOOLEAN_FRAME,
        pl.DataFrame({"a": [1]}),
    ],
)
def test_from_baskets_rejects_matrix(matrix):
    with pytest.raises(miner.MinerError, match=r"miner.read"):
        miner.Transactions.from_baskets(matrix)


@given(
    st.lists(st.integers(0, 6), max_size=5).map(sorted) | st.lists(st.integers(-1, 7), max_size=4),
    st.lists(st.integers(0, 3), max_size=6),
    st.booleans(),
)
def test_constructor_accepts_only_valid_arrays(inner_starts, items, has_ends):
    starts = [0, *inner_starts, len(items)] if has_ends else inner_starts
    rows = [items[start:end] for start, end in itertools.pairwise(starts)]
    has_valid_starts = starts == sorted(starts) and starts[:1] == [0] and starts[-1] == len(items)
    if has_valid_starts and all(row == sorted(set(row)) for row in rows) and 3 not in items:
        transactions = miner.Transactions(list("abc"), starts, items)
        assert transactions.item_counts.tolist() == [items.count(item) for item in range(3)]
        assert transactions.max_length == max(map(len, rows), default=0)
    else:
        with pytest.raises(InvalidParametersError):
            miner.Transactions(list("abc"), starts, items)


def test_transactions_are_immutable():
    starts = np.array([0, 2, 3], np.uint32)
    items = np.array([0, 1, 1], np.uint32)
    transactions = miner.Transactions(["a", "b"], starts, items)
    items[:] = 9
    transactions.labels.scatter(0, "z")
    for copy in (transactions, pickle.loads(pickle.dumps(transactions))):
        for name in ("starts", "items", "item_counts"):
            with pytest.raises(ValueError, match="read-only"):
                getattr(copy, name)[0] = 9
            with pytest.raises(AttributeError):
                setattr(copy, name, items)
        assert miner.mine(copy, min_count=1).to_polars().rows() == [
            (["b"], 2, 1),
            (["a"], 1, 0.5),
            (["a", "b"], 1, 0.5),
        ]
    with pytest.raises(InvalidParametersError, match="sorted"):
        miner.Transactions(["b", "a"], [0], [])

"""Returns are netted as a brute-force model says, in one file and across appends."""

import itertools
import random
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.errors import AmbiguousFileError, DuplicateKeysError
from tests.conftest import save_and_reload

HEADER = "order,item,qty,price,customer,date\n"
OPTIONS = {
    "transaction_columns": ["order"],
    "item_column": "item",
    "quantity_column": "qty",
    "price_column": "price",
    "confirmed": True,
}


class Line(NamedTuple):
    order: str
    item: str
    quantity: int
    price: Decimal
    customer: str
    time: datetime | str


def generate_orders(generator, *, has_times):
    """Return orders of sales and returns, in no order of time, and often at the same time."""
    orders = []
    for index in range(generator.randint(2, 14)):
        customer = generator.choice(["ann", "ann", "bob", ""])
        time = datetime(2026, 3, 13) + timedelta(generator.randrange(6)) if has_times else ""
        quantities = (
            [1, 2, 3] if index == 0 else generator.choice([[1, 2, 3], [-1, -3], [2, -1, -4]])
        )
        orders.append(
            [
                Line(
                    f"N{index}",
                    generator.choice(["tea", "jam", "oat"]),
                    generator.choice(quantities),
                    Decimal(generator.choice(["1", "2.5", "0.75"])),
                    customer,
                    time,
                )
                for _ in range(generator.randint(1, 4))
            ]
        )
    return orders


def export_orders(orders):
    lines = itertools.chain.from_iterable(orders)
    return (HEADER + "".join(",".join(map(str, line)) + "\n" for line in lines)).encode()


def compute_expected(orders):
    """Return the net value by order and item, the value of returns, and its unmatched part."""
    orders = sorted(orders, key=lambda order: order[0].time)
    values = {}
    for line in itertools.chain.from_iterable(orders):
        if line.quantity > 0:
            key = line.order, line.item
            values[key] = values.get(key, 0) + line.quantity * line.price
    returned = unmatched = 0
    for index, order in enumerate(orders):
        earlier_ids = [
            earlier[0].order
            for earlier in reversed(orders[:index])
            if earlier[0].customer == order[0].customer != ""
        ]
        for line in order:
            remainder = max(-line.quantity, 0) * line.price
            returned += remainder
            for key in ((order_id, line.item) for order_id in (line.order, *earlier_ids)):
                if key in values:
                    netted = min(values[key], remainder)
                    values[key] -= netted
                    remainder -= netted
            unmatched += remainder
    return values, returned, unmatched


def summarize_values(dataset):
    line_values = dataset.details.values
    amounts = iter(line_values.amounts.tolist())
    values = {
        (key, item): line_values.to_decimal(next(amounts))
        for key, basket in zip(dataset.details.keys, dataset.decode_rows(slice(None)), strict=True)
        for item in basket
    }
    assert dataset.total_value == sum(values.values()) - dataset.unmatched_return_value
    return values, dataset.returned_value, dataset.unmatched_return_value


@given(st.integers(0, 10**6), st.sampled_from([None, "merge", "replace", "keep_days"]))
def test_net_values_match_brute_force(tmp_path_factory, seed, mode):
    generator = random.Random(seed)
    orders = generate_orders(generator, has_times=mode == "keep_days" or generator.random() < 0.7)
    assert summarize_values(miner.read(export_orders(orders), **OPTIONS)) == compute_expected(
        orders
    )

    split = generator.randrange(1, len(orders))
    earlier = orders[:split]
    later = orders[split:]
    options = {"confirmed": True, "repeated_keys": mode}
    if mode == "merge":  # The last earlier order continues in the later file.
        line_count = generator.randint(1, len(earlier[-1]))
        later = [earlier[-1][line_count:], *later]
        earlier = [*earlier[:-1], earlier[-1][:line_count]]
    elif mode == "replace":
        later = orders[generator.randint(0, split) :]
    elif mode == "keep_days":
        options = {"confirmed": True, "keep_days": 3}
        newest = max(line.time for order in orders for line in order if line.quantity > 0)
        orders = [order for order in orders if newest - order[0].time < timedelta(3)]
    stored = save_and_reload(
        miner.read(export_orders(earlier), **OPTIONS), tmp_path_factory.getbasetemp()
    )
    appended = miner.append(stored, export_orders(later), **options)
    assert summarize_values(appended) == compute_expected(orders)
    assert summarize_values(stored) == compute_expected(earlier)


SALES = (HEADER + "1,Tea,2,5,17850,2026-03-13\n1,jam,1,3,17850,2026-03-13\n").encode()
CREDIT_NOTE = (HEADER + "C2,TEA,-1,5,17850.0,14.03.2026\n").encode()


def test_appended_return_matches_other_spellings_and_changes_no_count():
    dataset = miner.append(miner.read(SALES), CREDIT_NOTE)
    assert summarize_values(dataset) == ({("1", "Tea"): 5, ("1", "jam"): 3}, 5, 0)
    result = miner.mine(dataset, min_count=1, value=True, max_size=1).to_polars()
    assert sorted(result["value"]) == [3, 5]


def test_return_that_is_appended_twice_is_netted_once_or_rejected():
    dataset = miner.append(miner.read(SALES), CREDIT_NOTE)
    with pytest.raises(DuplicateKeysError, match=r"1 return is in an earlier file too: 'C2'"):
        miner.append(dataset, CREDIT_NOTE)
    totals = [
        miner.append(dataset, CREDIT_NOTE, repeated_keys=policy).total_value
        for policy in ("replace", "merge", "separate")
    ]
    assert totals == [8, 8, 3]
    with pytest.raises(AmbiguousFileError, match="repeated return"):
        miner.append(dataset, CREDIT_NOTE + b"3,oat,1,1,5,15.03.2026\n", repeated_keys="merge")


def test_appended_return_finds_its_order_without_a_customer():
    dataset = miner.read(b"order,item,qty,price\n1,tea,2,5\n2,tea,1,5\n")
    appended = miner.append(dataset, b"order,item,qty,price\n1,tea,-1,5\n")
    assert summarize_values(appended) == ({("1", "tea"): 5, ("2", "tea"): 5}, 5, 0)


@pytest.mark.parametrize("returned_total", ["-5.00", "5.00", "(5.00)"])
def test_returned_line_total_may_have_either_sign(returned_total):
    content = f"order,item,qty,line total\n1,tea,2,10.00\n1,tea,-1,{returned_total}\n"
    assert miner.read(content.encode()).total_value == 5


def test_negative_line_total_without_a_quantity_is_ambiguous():
    content = b"order,item,Net Sales\n1,tea,4.50\n1,jam,2.25\n2,tea,-4.50\n2,oat,1.10\n"
    with pytest.raises(AmbiguousFileError) as error:
        miner.read(content)
    datasets = [
        miner.read(content, **reading["options"]) for reading in error.value.facts["readings"]
    ]
    assert [dataset.decode_rows(slice(None))[1] for dataset in datasets] == [
        ["oat"],
        ["oat", "tea"],
    ]
    assert [dataset.total_value for dataset in datasets] == [Decimal("3.35")] * 2


def test_dataset_without_netting_keeps_gross_values_after_an_append():
    dataset = miner.append(miner.read(SALES, net_returns=False), CREDIT_NOTE)
    assert (dataset.total_value, dataset.returned_value) == (13, None)


@pytest.mark.parametrize(
    ("rows", "expected_total"),
    [
        (["1,Tea,-1,5,17850,2026-03-15", "1,Tea,-1,5,17850,2026-03-18"], 3),
        (["1,Tea,-1,5,17850,2026-03-15", "1,Tea,-1,5,17850,2026-03-15"], 8),
        (["C2,Tea,-1,5,17850,2026-03-15", "C2,Tea,0,5,17850,2026-03-15"], 13),
        (["C2,Tea,-1,5,17850,2026-03-15", "C2,Tea,-1,5,17850,2026-03-16"], 8),
    ],
    ids=["two refunds", "one refund twice", "voided credit note", "corrected date"],
)
def test_replace_keeps_each_return_once(rows, expected_total):
    files = [f"{HEADER}{row}\n".encode() for row in rows]
    dataset = miner.read(SALES)
    assert miner.append(dataset, files, repeated_keys="replace").total_value == expected_total
    for file in files:
        dataset = miner.append(dataset, file, repeated_keys="replace")
    assert dataset.total_value == expected_total


def test_replace_recognizes_a_refund_that_was_in_its_order_file():
    refund = b"1,Tea,-1,5,17850,2026-03-15\n"
    dataset = miner.read(SALES + refund, **OPTIONS)
    assert miner.append(dataset, HEADER.encode() + refund, repeated_keys="replace").total_value == 8

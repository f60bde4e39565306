"""Generates synthetic orders, exports them as files, and computes the expected dataset."""

import csv
import io
import random
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from hypothesis import strategies as st

import miner

COUNTRIES = ["France", "Spain", "Côte d'Ivoire", "Korea, South", ""]
STORES = ["north", "south"]
DATE_FORMATS = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]


class Line(NamedTuple):
    order: str
    item: str
    quantity: int
    price: Decimal
    time: datetime
    country: str
    store: str


@st.composite
def generate_orders(draw):
    """Draw the lines of each order. The first order's date makes the date order unambiguous."""
    generator = random.Random(draw(st.integers(0, 10**6)))
    orders = []
    for order_index in range(draw(st.sampled_from([2, 5, 12, 40]))):
        time = datetime(2025, 12, 20, 8) + timedelta(
            days=generator.randrange(30) if order_index else 0,
            minutes=generator.randrange(0, 900, 30),
        )
        attribute_values = (
            generator.choice(COUNTRIES if order_index else COUNTRIES[:1]),
            generator.choice(STORES),
        )
        orders.append(
            [
                Line(
                    f"A{order_index}",
                    generator.choice("abcdef"),
                    generator.randint(1, 3),
                    Decimal(generator.randrange(500)).scaleb(-generator.randrange(3)),
                    time + timedelta(minutes=generator.choice([0, 0, 90])),
                    *attribute_values,
                )
                for _ in range(generator.randint(1, 5))
            ]
        )
    return orders


def export_lines(lines, date_format=DATE_FORMATS[0], column_order=range(7), delimiter=","):
    names = ["Order", "Item", "Quantity", "Price", "Date", "Country", "Store"]
    rows = [names, *(line._replace(time=line.time.strftime(date_format)) for line in lines)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [row[index] for index in column_order] for row in rows
    )
    return text.getvalue().encode()


def flatten_lines(orders):
    return [line for order in orders for line in order]


def get_order_time(order):
    return min(line.time for line in order)


def build_expected_rows(orders):
    """Return the rows that `Dataset.to_polars` should give for `orders`."""
    return [
        {
            "items": sorted({line.item for line in order}),
            "key": order[0].order,
            "time": get_order_time(order),
            "value": float(sum(line.quantity * line.price for line in order)),
            "Country": order[0].country or None,
            "Store": order[0].store,
        }
        for order in orders
    ]


def snapshot_dataset(dataset):
    """Return the dataset's content, except its notes, in a comparable form."""
    values = dataset.details.values
    return {
        "rows": dataset.to_polars().to_dicts(),
        "labels": dataset.labels.to_list(),
        "attributes": sorted(dataset.attributes, key=lambda attribute: attribute["name"]),
        "time_range": dataset.time_range,
        "total_value": dataset.total_value,
        "cells": values
        and [Decimal(int(amount)).scaleb(-values.decimals) for amount in values.amounts],
    }


def read_orders(*files, **options):
    """Read with an explicit key, since an order that spans midnight makes detection ambiguous."""
    return miner.read(*files, transaction_columns=["Order"], **options)

"""A shop's nightly exports, generated from a seed."""

import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

PRICES = {
    item: Decimal(index + 1) * Decimal("0.85")
    for index, item in enumerate(
        ["Café", "crème", "tea", "jam", "milk", "bread", "oats", "figs", "rice", "soap", "salt"]
    )
}
HEADER = "receipt,date,item,quantity,price,country"
FIRST_DAY = datetime(2026, 1, 20)


@dataclass(frozen=True)
class Order:
    key: str
    time: datetime
    items: tuple[str, ...]
    country: str
    quantity: int = 1

    @property
    def value(self):
        return self.quantity * sum(PRICES[item] for item in self.items)


def generate_night(day_index, order_count=40, first_key=None):
    """Return one day's orders. Their keys continue the earlier days' unless `first_key` is set."""
    generator = random.Random(day_index)
    first_key = 1001 + 100 * day_index if first_key is None else first_key
    opening_time = FIRST_DAY + timedelta(days=day_index, hours=8)
    return [
        Order(
            str(first_key + index),
            opening_time + timedelta(minutes=10 * index, seconds=generator.randrange(1, 60)),
            tuple(generator.sample(list(PRICES), generator.randint(2, 4))),
            generator.choice(["France", "Spain"]),
        )
        for index in range(order_count)
    ]


def generate_nights(day_indices, **options):
    return [order for index in day_indices for order in generate_night(index, **options)]


def format_lines(orders, time_format="%Y-%m-%d %H:%M:%S"):
    return [
        f"{order.key},{order.time:{time_format}},{item},{order.quantity},{PRICES[item]},"
        f"{order.country}"
        for order in orders
        for item in order.items
    ]


def encode_lines(lines, encoding="utf-8"):
    return "\n".join([HEADER, *lines, ""]).encode(encoding)


def export_orders(orders, time_format="%Y-%m-%d %H:%M:%S", encoding="utf-8"):
    return encode_lines(format_lines(orders, time_format), encoding)


def change_keys(orders, format_key):
    return [replace(order, key=format_key(order.key)) for order in orders]

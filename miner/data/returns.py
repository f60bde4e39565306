"""Returned lines, which stay out of the baskets, and the netting of their values against sales."""

from dataclasses import dataclass, field, replace
from decimal import Decimal

import numpy as np
import polars as pl

from miner.data.catalog import find_item_ids
from miner.data.label_lookup import LabelNormalizer
from miner.data.line_values import LineValues
from miner.data.metadata import TransactionMetadata
from miner.data.timestamps import NO_TIME, Timestamps
from miner.data.transactions import Transactions
from miner.runtime.array_types import I64

# A return's instant is kept under each date order, since a later file may decide between them.
INSTANT_COLUMNS = ("dmy", "mdy", "ymd")
TEXT_COLUMNS = ("key", "item", "customer")  # empty where there is none
# `row` is the transaction with the return's key, or `NO_ROW`. `position` counts the transactions
# before the return in its files, and orders events of the same instant.
INTEGER_COLUMNS = ("amount", "row", "position", *INSTANT_COLUMNS)
NO_ROW = -1
_NO_CUSTOMER_WORDS = [
    "",
    "0",
    "-",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "guest",
    "anonymous",
    "unknown",
    "walk-in",
]


@dataclass(frozen=True)
class Returns:
    lines: pl.DataFrame  # of `TEXT_COLUMNS` and `INTEGER_COLUMNS`; amounts are in the values' units
    # What netting subtracted from the values, by item occurrence. An append adds it back first.
    netted_offsets: I64 = field(default_factory=lambda: np.empty(0, np.int64))
    netted_amounts: I64 = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def create_empty(cls) -> Returns:
        schema = dict.fromkeys(TEXT_COLUMNS, pl.String) | dict.fromkeys(INTEGER_COLUMNS, pl.Int64)
        return cls(pl.DataFrame(schema=schema))

    def compute_total(self, values: LineValues) -> Decimal:
        return values.to_decimal(int(self.lines["amount"].sum()))

    def compute_unmatched(self, values: LineValues) -> Decimal:
        return self.compute_total(values) - values.to_decimal(int(self.netted_amounts.sum()))

    def restore_gross_values(self, values: LineValues) -> tuple[LineValues, Returns]:
        """Undo `net_returns`."""
        if not len(self.netted_offsets):
            return values, self
        amounts = values.amounts.copy()
        amounts[self.netted_offsets] += self.netted_amounts
        return values._replace(amounts=amounts), Returns(self.lines)


def get_instant_column(times: Timestamps) -> str:
    return times.date_order or INSTANT_COLUMNS[0]


def _normalize_customers(texts: pl.Series) -> pl.Series:
    """Return one text for all spellings of a customer, and null for a placeholder."""
    texts = texts.str.to_lowercase().str.strip_suffix(".0")
    return texts.set(texts.is_in(_NO_CUSTOMER_WORDS), None)


def _encode_customers(
    lines: pl.DataFrame, transactions: Transactions, metadata: TransactionMetadata
) -> tuple[I64, I64]:
    """Return a customer id for each return and each transaction: 0 for one who returned nothing."""
    attribute = metadata.columns.get(transactions.options.get("customer_column", ""))
    if attribute is None or not len(transactions):
        return np.zeros(lines.height, np.int64), np.zeros(len(transactions), np.int64)
    names_by_code = _normalize_customers(attribute.values)
    rows = lines["row"]
    row_names = names_by_code.gather(attribute.codes[rows.clip(0)]).set(rows == NO_ROW, None)
    names = _normalize_customers(lines["customer"]).fill_null(row_names)
    distinct_names = names.drop_nulls().unique()
    ids = pl.int_range(1, len(distinct_names) + 1, eager=True)

    def encode_names(texts: pl.Series) -> I64:
        return texts.replace_strict(
            distinct_names, ids, default=0, return_dtype=pl.Int64
        ).to_numpy()

    return encode_names(names), encode_names(names_by_code)[attribute.codes]


def net_returns(
    transactions: Transactions,
    metadata: TransactionMetadata,
    values: LineValues,
    returns: Returns,
) -> tuple[LineValues, Returns]:
    """Subtract each return from its own transaction, and then from the customer's latest sales."""
    if returns.lines.is_empty():
        return values, returns
    times = metadata.times
    normalizer = LabelNormalizer.from_options(transactions.options)
    lines = returns.lines.with_columns(
        item=find_item_ids(returns.lines["item"], transactions.labels, normalizer),
        instant=pl.col(get_instant_column(times)) if times.is_known else pl.lit(0, pl.Int64),
    ).drop_nulls("item")
    return_customers, row_customers = _encode_customers(lines, transactions, metadata)
    lines = lines.with_columns(customer=return_customers)

    # Only sales of a returned item, in a return's transaction or to its customer, can change.
    attached_rows = lines["row"].filter(lines["row"] != NO_ROW).to_numpy()
    is_relevant = row_customers > 0
    is_relevant[attached_rows] = True
    sales = _list_sales(transactions, values, np.flatnonzero(is_relevant), lines["item"])
    rows = sales["row"].to_numpy()
    sales = sales.with_columns(
        customer=row_customers[rows], instant=_get_sale_instants(times, rows), position="row"
    )
    if len(attached_rows):
        row_instants = pl.Series(_get_sale_instants(times, lines["row"].clip(0).to_numpy()))
        is_attached = pl.col("row") != NO_ROW
        lines = lines.with_columns(
            instant=pl.when(is_attached).then(row_instants).otherwise("instant"),
            position=pl.when(is_attached).then("row").otherwise("position"),
        )

    # Most sales remain untouched, and windows over them would take most of the time.
    pair_keys = [
        pl.col(name) * transactions.item_count + pl.col("item") for name in ("row", "customer")
    ]
    sales = sales.filter(
        pl.any_horizontal(key.is_in(lines.select(key).to_series().implode()) for key in pair_keys)
    )
    netted = (
        _subtract_returns(sales.lazy(), lines.lazy()).filter(pl.col("netted") > 0).sort("offset")
    )
    offsets = netted["offset"].to_numpy()
    amounts = values.amounts.copy()
    amounts[offsets] -= netted["netted"].to_numpy()
    returns_with_netting = replace(
        returns, netted_offsets=offsets, netted_amounts=netted["netted"].to_numpy()
    )
    return values._replace(amounts=amounts), returns_with_netting


def _get_sale_instants(times: Timestamps, rows: I64) -> I64:
    """Return the instants of `rows`. A missing one is the oldest; a return's is the newest."""
    if not times.is_known:
        return np.zeros(len(rows), np.int64)
    instants = times.instants[rows]
    return np.where(instants == NO_TIME, -NO_TIME, instants)


def _list_sales(
    transactions: Transactions, values: LineValues, rows: I64, returned_items: pl.Series
) -> pl.DataFrame:
    """Return the `row`, `offset`, `item` and positive `amount` of the returned items in `rows`."""
    starts = transactions.starts[rows].astype(np.int64)
    sizes = transactions.starts[rows + 1] - starts
    offsets = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    is_returned = np.zeros(transactions.item_count, bool)
    is_returned[returned_items.to_numpy()] = True
    items = transactions.items[offsets]
    amounts = values.amounts[offsets]
    sales = {"row": np.repeat(rows, sizes), "offset": offsets, "item": items, "amount": amounts}
    return pl.DataFrame(sales).filter(is_returned[items] & (amounts > 0))


def _subtract_returns(sales: pl.LazyFrame, returns: pl.LazyFrame) -> pl.DataFrame:
    """Return the `offset` of each sale, and the amount that is `netted` from it."""
    line = ["row", "item"]
    event = ["customer", "item", "instant", "position"]
    amount = pl.col("amount")
    returns = returns.group_by("row", *event).agg(amount.sum())
    # Within its own transaction, a return takes what earlier returns of that line have left.
    returns = returns.join(sales.select(*line, sold="amount"), line, "left").sort(event)
    available = (pl.col("sold").fill_null(0) - (amount.cum_sum() - amount).over(line)).clip(0)
    returns = returns.with_columns(direct=pl.min_horizontal(amount, available))
    direct_amounts = returns.group_by(line).agg(pl.sum("direct"))
    sales = sales.join(direct_amounts, line, "left").with_columns(pl.col("direct").fill_null(0))

    # A customer's purchases of an item form a stack, from whose top each return is taken. What
    # remains of a purchase is the stack's lowest later level, above the level that it was put on.
    rest = amount - pl.col("direct")
    remainders = returns.filter(pl.col("customer") > 0).select(*event, change=-rest)
    events = pl.concat(
        [remainders, sales.select(*event, "offset", "amount", change=rest)], how="diagonal"
    ).sort(*event, "offset")
    level = pl.col("change").cum_sum()
    remaining = (level.cum_min(reverse=True) - level + pl.col("change")).clip(0)
    netted = amount - remaining.over("customer", "item")
    return events.select("offset", netted=netted).drop_nulls().collect()

"""Builds the table of a parsed file's returns."""

from typing import Any

import numpy as np
import polars as pl

from miner.data.encoding import EncodedTransactions
from miner.data.returns import NO_ROW, Returns
from miner.ingest.layouts.base import LayoutParser


def build_returns(
    parser: LayoutParser[Any], encoded: EncodedTransactions, labels: pl.Series
) -> Returns | None:
    """Return None if returns are not netted. `labels` are indexed by item code."""
    metadata = parser.metadata
    if not (metadata.values and metadata.nets_returns):
        return None
    no_returns = Returns.create_empty()
    if (returned_lines := metadata.values.returned_lines) is None:
        return no_returns
    transactions = returned_lines.transactions.astype(np.int64)
    # `row_exists` ends with the last transaction that has a purchase.
    clipped = np.minimum(transactions, len(encoded.row_exists))
    positions = np.append(0, np.cumsum(encoded.row_exists))[clipped]
    lines = metadata.describe_transactions(transactions).with_columns(
        key=parser.keys.get_keys(transactions),
        item=labels.gather(returned_lines.items).str.strip_chars().str.normalize("NFC"),
        amount=returned_lines.amounts,
        row=np.where(np.append(encoded.row_exists, False)[clipped], positions, NO_ROW),
        position=positions,
    )
    return Returns(lines.select(no_returns.lines.columns).filter(pl.col("item") != ""))

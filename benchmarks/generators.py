"""Seeded synthetic datasets, as frames with the columns `basket` and `item`."""

import numpy as np
import polars as pl

from miner.runtime.array_types import I64


def _make_frame(baskets: I64, items: I64) -> pl.DataFrame:
    return pl.DataFrame({"basket": baskets, "item": items}).sort("basket", maintain_order=True)


def _sample_zipf(
    generator: np.random.Generator, items: int, exponent: float, sample_count: int
) -> I64:
    weights = np.cumsum(np.arange(1, items + 1) ** -exponent)
    return np.random.default_rng(0).permutation(items)[
        np.searchsorted(weights, generator.random(sample_count) * weights[-1])
    ]


def generate_click_sessions(
    sessions: int = 1_000_000, mean_length: float = 8, draw: int = 0
) -> pl.DataFrame:
    """Return Zipf-distributed page views. One session in 50,000 is a crawler with 2,500 clicks."""
    generator = np.random.default_rng(1 + 100 * draw)
    lengths = generator.geometric(1 / mean_length, sessions)
    lengths[::50_000] = 2500
    return _make_frame(
        np.repeat(np.arange(sessions), lengths),
        _sample_zipf(generator, 40_000, 1.0, int(lengths.sum())),
    )


def generate_planted_patterns(baskets: int = 100_000) -> pl.DataFrame:
    """Return baskets of about 40 of 1,000 items: five of 500 patterns, subsampled, plus noise."""
    generator = np.random.default_rng(2)
    patterns = generator.integers(0, 1000, (500, 12))
    sizes = generator.integers(3, 13, 500)
    pattern_ids = _sample_zipf(generator, 500, 0.4, 5 * baskets)
    mask = (np.arange(12) < sizes[pattern_ids, None]) & (
        generator.random((len(pattern_ids), 12)) < 0.8
    )
    basket_ids = np.concatenate([np.nonzero(mask)[0] // 5, np.repeat(np.arange(baskets), 11)])
    return _make_frame(
        basket_ids,
        np.concatenate([patterns[pattern_ids][mask], generator.integers(0, 1000, 11 * baskets)]),
    )


def generate_categorical_rows(rows: int = 300_000) -> pl.DataFrame:
    """Return 30 attributes of up to 8 values each, which depend on one of 6 latent classes."""
    generator = np.random.default_rng(3)
    classes = generator.integers(0, 6, rows)
    columns = []
    for attribute in range(30):
        base_probabilities = generator.dirichlet(np.full(generator.integers(2, 9), 0.4))
        cumulative_probabilities = np.cumsum(
            generator.dirichlet(6 * base_probabilities + 0.05, 6), axis=1
        )
        columns.append(
            attribute * 10
            + (generator.random((rows, 1)) > cumulative_probabilities[classes, :-1]).sum(axis=1)
        )
    return _make_frame(np.repeat(np.arange(rows), 30), np.column_stack(columns).ravel())


def generate_many_items(baskets: int = 500_000) -> pl.DataFrame:
    """Return baskets over 500,000 mostly rare items, which often occur with an adjacent id."""
    generator = np.random.default_rng(4)
    item_ids = np.concatenate(
        [np.arange(baskets) % 500_000, _sample_zipf(generator, 500_000, 0.6, 4 * baskets)]
    )
    basket_ids = np.tile(np.arange(baskets), 5)
    has_neighbour = generator.random(len(item_ids)) < 0.6
    neighbours = (item_ids[has_neighbour] + generator.integers(1, 3, has_neighbour.sum())) % 500_000
    return _make_frame(
        np.concatenate([basket_ids, basket_ids[has_neighbour]]),
        np.concatenate([item_ids, neighbours]),
    )


def encode_basket_file(pairs: pl.DataFrame) -> bytes:
    lines = pairs.group_by("basket", maintain_order=True).agg(
        pl.col("item").cast(pl.String).str.join(" ")
    )
    return lines.select("item").write_csv(include_header=False, quote_style="never").encode()

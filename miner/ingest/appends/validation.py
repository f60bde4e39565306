"""Raises an error where an append would lose or duplicate data, unless it is `confirmed`."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
import polars as pl

from miner.data.attributes import MAX_MIXED_FRACTION, NO_VALUE
from miner.data.dataset import Dataset
from miner.data.read_warnings import ReadWarnings
from miner.data.timestamps import NO_TIME, SECONDS_PER_DAY, SECONDS_PER_MINUTE, Timestamps
from miner.ingest.appends.batch import AppendBatch
from miner.ingest.appends.key_matching import KeyMatches
from miner.ingest.columns import normalize_column_name
from miner.ingest.detection.name_roles import is_store_column
from miner.ingest.options import AppendOptions
from miner.ingest.plan_preview import make_ambiguity_error, make_reading
from miner.ingest.validation.dataset_checks import (
    MAX_SPANNING_FRACTION,
    has_long_lived_keys,
)
from miner.runtime.array_types import I64, BoolArray
from miner.text_format import format_count

_MIN_DIFFERING_COUNT = 2  # One order with another date is as likely a correction.
_MIN_COMPARED_BASKETS = 10
_MAX_UNRELATED_SIMILARITY = 0.2  # on a scale from 0, for random pairs, to 1, for equal baskets
_MIN_MULTI_ITEM_COUNT = 10  # transactions that show a column to be constant within each
_MIN_JUMP_DAYS = 14
_MIN_JUMP_RATIO = 4  # to the largest gap between the dataset's own days
_MAX_JUMP_LOSS_FRACTION = 0.1
_MIN_JUMP_LOSS_COUNT = 10

type Choice = tuple[str, dict[str, Any]]  # a meaning, and the options that select it


def _raise_ambiguity(cause: str, options: AppendOptions, *choices: Choice) -> NoReturn:
    readings = [
        make_reading(meaning, options.dump_explicit_fields(), **choice_options)
        for meaning, choice_options in choices
    ]
    raise make_ambiguity_error(cause, readings, None)


def raise_repeated_returns(cause: str, options: AppendOptions) -> NoReturn:
    _raise_ambiguity(
        f"{cause} repeated_keys merge would subtract a repeated return twice.",
        options,
        ("The file has these transactions whole", {"repeated_keys": "replace"}),
        ("They are further returns, and their values add up", {"confirmed": True}),
    )


def check_same_transactions(
    batch: AppendBatch, matches: KeyMatches, options: AppendOptions
) -> None:
    """Check that ids which `replace` or `merge` would join do not belong to other transactions."""
    if not len(matches.later) or has_long_lived_keys(batch.dataset):
        return
    choices: list[Choice] = [
        ("They are other transactions that reuse the ids", {"repeated_keys": "separate"}),
        ("They are the same transactions", {"confirmed": True}),
    ]
    for column, differs in _compare_scopes(batch, matches):
        if _suggests_reuse(batch, matches, differs, options):
            key_columns = [*batch.dataset.options["transaction_columns"], column]
            meaning = f"Ids are used again, so {column} is part of the key"
            choices.insert(0, (meaning, {"transaction_columns": key_columns}))
            _raise_reused_ids(batch, matches.later[differs], f"another {column}", options, choices)
    if options.repeated_keys == "replace" and len(rows := _find_unrelated(batch, matches)):
        _raise_reused_ids(batch, rows, "unrelated items", options, choices)


def _raise_reused_ids(
    batch: AppendBatch, rows: I64, difference: str, options: AppendOptions, choices: list[Choice]
) -> NoReturn:
    _raise_ambiguity(
        f"{len(rows):,} transaction ids, such as {batch.format_key(rows[0])!r}, have {difference} "
        "in an earlier file. Ids may have restarted, and repeated_keys "
        f"{options.repeated_keys} would then lose transactions.",
        options,
        *choices,
    )


def _compare_scopes(batch: AppendBatch, matches: KeyMatches) -> Iterator[tuple[str, BoolArray]]:
    """Yield the date's column and each store's, with a mask of the matches that differ in it."""
    metadata = batch.dataset.metadata
    if metadata.times.seconds_by_order:
        time_gaps = batch.compute_time_gaps(matches.earlier, matches.later)
        yield metadata.times.columns[0], time_gaps >= SECONDS_PER_DAY // 2
    for name, attribute in metadata.attributes.items():
        if is_store_column(name):
            earlier_codes = attribute.codes[matches.earlier]
            later_codes = attribute.codes[matches.later]
            has_values = (earlier_codes != NO_VALUE) & (later_codes != NO_VALUE)
            yield name, has_values & (earlier_codes != later_codes)


def _suggests_reuse(
    batch: AppendBatch, matches: KeyMatches, differs: BoolArray, options: AppendOptions
) -> bool:
    """Check whether too many matches differ in date or store for them all to be corrections."""
    count = int(np.count_nonzero(differs))
    if count < _MIN_DIFFERING_COUNT:
        return False
    if options.repeated_keys == "merge":  # A few orders may continue on the next day.
        return count > MAX_SPANNING_FRACTION * (len(batch.dataset) - batch.first_new_row)
    earlier_hashes = batch.hash_baskets(matches.earlier[differs])
    has_other_basket = earlier_hashes != batch.hash_baskets(matches.later[differs])
    return 2 * count > len(differs) or has_other_basket.sum() > _MIN_DIFFERING_COUNT


def _find_unrelated(batch: AppendBatch, matches: KeyMatches) -> I64:
    """Return the later rows, if they share no more items with their matches than random pairs do.

    A match with the same clock time is the same transaction, however much it was edited.
    """
    seconds = batch.seconds[matches.later]
    has_same_clock = (seconds != NO_TIME) & (seconds % SECONDS_PER_DAY != 0)
    has_same_clock &= batch.compute_time_gaps(matches.earlier, matches.later) < SECONDS_PER_MINUTE
    is_comparable = ~has_same_clock & (np.diff(batch.dataset.starts)[matches.later] > 0)
    earlier = matches.earlier[is_comparable]
    later = matches.later[is_comparable]
    if len(later) < _MIN_COMPARED_BASKETS:
        return later[:0]
    similarity = _compute_similarity(batch, earlier, later)
    random_similarity = _compute_similarity(batch, np.roll(earlier, 1), later)
    max_similarity = random_similarity + _MAX_UNRELATED_SIMILARITY * (1 - random_similarity)
    return later if similarity < max_similarity else later[:0]


def _compute_similarity(batch: AppendBatch, rows: I64, other_rows: I64) -> float:
    """Return the items that pairs of rows share, as a fraction of the smaller baskets' items."""
    shared_lines = batch.list_lines(rows).join(batch.list_lines(other_rows), ["index", "item"])
    sizes = np.diff(batch.dataset.starts)
    return shared_lines.height / max(int(np.minimum(sizes[rows], sizes[other_rows]).sum()), 1)


def check_no_repeated_lines(
    batch: AppendBatch, earlier: I64, later: I64, options: AppendOptions
) -> None:
    """Check that `merge` would not add the values of lines that an earlier file has."""
    if not batch.dataset.details.values:
        return
    # A line that is later than all of the earlier files cannot be one of theirs.
    seconds = np.where(batch.seconds == NO_TIME, -NO_TIME, batch.seconds)
    parts = batch.find_parts(later)
    newest_before_part = np.maximum(
        np.maximum.accumulate(seconds)[batch.part_starts[parts] - 1],
        np.maximum.accumulate(batch.newest_row_times)[parts - 1],
    )
    may_repeat = (seconds[later] <= newest_before_part) | (batch.seconds[earlier] == NO_TIME)
    earlier = earlier[may_repeat]
    later = later[may_repeat]
    choices: list[Choice] = [
        ("The file has these transactions whole", {"repeated_keys": "replace"}),
        ("They are further purchases, and their values add up", {"confirmed": True}),
    ]
    if has_long_lived_keys(batch.dataset) and (batch.seconds[later] != NO_TIME).any():
        # Such a transaction stores sums over many days, in which no single line can be found.
        _raise_ambiguity(
            f"The file's period overlaps the dataset's, as for {batch.format_key(later[0])!r}. "
            "repeated_keys merge would count the value of any repeated line twice. Export only "
            "the later lines.",
            options,
            *reversed(choices),
        )
    targets = np.unique(earlier)
    members = np.concatenate([targets, later])
    lines = batch.list_lines(members).filter(pl.col("amount") != 0)
    target_by_member = np.concatenate([targets, earlier])
    lines = lines.with_columns(target=target_by_member[lines["index"].to_numpy()])
    repeats = lines.filter(~pl.struct("target", "item", "amount").is_first_distinct())
    if repeats.is_empty():
        return
    item = batch.dataset.labels[repeats["item"][0]]
    _raise_ambiguity(
        f"{format_count(repeats.height, 'line[|s] [has|have]')} the same id, item and value as in "
        f"an earlier file, such as {item!r} in {batch.format_key(repeats['target'][0])!r}. "
        "repeated_keys merge would count the value twice.",
        options,
        *choices,
    )


def check_no_time_jump(times: Timestamps, is_new: BoolArray, options: AppendOptions) -> None:
    """Check that `keep_days` does not drop much of the data because the dates jump ahead."""
    assert options.keep_days is not None
    instants = times.instants
    is_dated = instants <= times.find_newest_instant()
    old_days = pl.Series(instants[is_dated & ~is_new] // SECONDS_PER_DAY).unique().sort().to_numpy()
    if not len(old_days):
        return
    days = np.unique(np.append(instants[is_dated & is_new] // SECONDS_PER_DAY, old_days[-1]))
    days = days[days >= old_days[-1]]
    max_gap = max(_MIN_JUMP_DAYS, _MIN_JUMP_RATIO * np.diff(old_days).max(initial=0))
    if not (is_jump := np.diff(days) > max_gap).any():
        return
    last_day, next_day = days[is_jump.argmax() :][:2]
    is_recent = instants > (last_day + 1 - options.keep_days) * SECONDS_PER_DAY
    lost_count = np.count_nonzero(is_recent & ~times.is_within_last_days(options.keep_days))
    if lost_count >= max(_MIN_JUMP_LOSS_COUNT, _MAX_JUMP_LOSS_FRACTION * len(instants)):
        _raise_ambiguity(
            f"The dates jump from {np.datetime64(int(last_day), 'D')} to "
            f"{np.datetime64(int(next_day), 'D')}, so keep_days {options.keep_days:g} would drop "
            f"{lost_count:,} more transactions. Check the file's dates.",
            options,
            ("The dates are right", {"confirmed": True}),
        )


def raise_all_expired(transaction_count: int, options: AppendOptions) -> NoReturn:
    _raise_ambiguity(
        f"keep_days {options.keep_days:g} would drop the whole file, as it is older than that: "
        f"{format_count(transaction_count, 'transaction[|s]')}. Check its dates, and the "
        "dataset's time_range.",
        options,
        ("The file's transactions have expired", {"confirmed": True}),
    )


def check_attributes_remain(
    before: Dataset, after: Dataset, options: AppendOptions, warnings: ReadWarnings
) -> None:
    """Check that no attribute is lost because the new files vary it within transactions."""
    remaining = after.metadata.attributes
    for name, attribute in before.metadata.attributes.items():
        column = after.metadata.columns.get(name)
        if name in remaining or column is None or not len(column.mixed_rows):
            continue
        # In a few short transactions, a column that describes lines passes for an attribute.
        multi_item_count = np.count_nonzero(np.diff(before.starts) > 1)
        has_sufficient_history = (
            len(attribute.values) > 2 and multi_item_count >= _MIN_MULTI_ITEM_COUNT
        )
        is_waived = options.confirmed or normalize_column_name(name) in map(
            normalize_column_name, options.ignore_columns
        )
        if has_sufficient_history and not is_waived:
            _raise_ambiguity(
                f"{len(column.mixed_rows):,} of {len(after):,} transactions would have several "
                f"values of {name!r}. That is over {MAX_MIXED_FRACTION:.0%}, so it would cease to "
                "be an attribute.",
                options,
                (
                    f"The file's transactions have no {name}",
                    {"ignore_columns": [*options.ignore_columns, name]},
                ),
                (f"{name} is no longer an attribute", {"confirmed": True}),
            )
        warnings.add("dropped_attributes", 1, name)

"""Writes the result of `basketrie mine` to a terminal, a pipe or a file."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Self

from rich.console import Group, RenderableType
from rich.text import Text

from app.cli.errors import escape_control_characters
from app.cli.render import (
    MAX_DISPLAYED_ROWS,
    describe_evaluation,
    render_first_rows,
    render_highlights,
    render_table,
)
from miner.options_base import Trait
from miner.results.chunks import iter_text_chunks, limit_rows
from miner.results.export import formats
from miner.results.export.formats import ExportOptions
from miner.results.export.xlsx import build_settings_rows
from miner.results.kinds import ITEMSET_CHANGES, get_result_kind
from miner.results.queries import ItemsetFilter, RuleFilter, iter_matching_rows
from miner.results.tables import ResultTable
from miner.text_format import format_count, pluralize
from miner.views import Itemsets

_MAX_DISPLAYED_HIGHLIGHTS = 10


class CommandResult(NamedTuple):
    """What to print once the progress bar is closed."""

    summary: str
    renderable: RenderableType | None = None  # for standard output, if that is a terminal
    is_empty: bool = False  # `summary` then gives the reason
    messages: tuple[str, ...] = ()  # for standard error


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Which rows to write, in which format, and where."""

    export: ExportOptions
    sort: str | None
    highlights: bool
    basket: list[str]  # the items of `--recommend`
    fill: bool
    path: Path | None  # None for standard output
    is_terminal: bool  # whether to display a table instead of exporting
    dataset_name: str

    @classmethod
    def from_flags(
        cls, flags: dict[str, Any], path: Path | None, output_format: str | None, dataset_name: str
    ) -> Self:
        """Build the options from the `OutputFlags` fields that were set."""
        export_fields = {name: flags[name] for name in ("limit", "bom") if name in flags}
        return cls(
            export=ExportOptions.parse(export_fields | {"format": output_format or "csv"}),
            sort=flags.get("sort"),
            highlights=flags.get("highlights", False),
            basket=flags.get("recommend", []),
            fill=flags.get("fill", False),
            path=path,
            is_terminal=output_format is None and sys.stdout.isatty(),
            dataset_name=dataset_name,
        )

    @property
    def is_derived(self) -> bool:
        """Whether highlights or recommendations are written instead of the itemsets or rules."""
        return bool(self.highlights or self.basket or self.fill)

    @property
    def query_fields(self) -> dict[str, Any]:
        """The keyword arguments for `highlights()` or `recommend()`."""
        fields = {"limit": self.export.limit, "sort": self.sort, "fill": self.fill}
        return {name: value for name, value in fields.items() if value}


def write_result(
    itemsets: Itemsets, options: OutputOptions, order: ItemsetFilter | RuleFilter | None
) -> CommandResult:
    if itemsets.parameters.count_only:
        result = _write_counts(itemsets, options)
    elif options.basket:
        result = _write_recommendations(itemsets, options)
    else:
        result = _write_rows(itemsets, options, order)
    messages = list(result.messages)
    if itemsets.note and itemsets.note != result.summary:
        messages.append(f"Note: {escape_control_characters(itemsets.note)}")
    if itemsets.evaluation:
        messages.append(describe_evaluation(itemsets.evaluation))
    return result._replace(messages=tuple(messages))


def _write_counts(itemsets: Itemsets, options: OutputOptions) -> CommandResult:
    # `Decimal` formats integers that exceed Python's limit on int-to-string conversion.
    rows = [f"{size},{Decimal(count)}" for size, count in itemsets.counts_by_size.items()]
    text = "\n".join(["size,itemsets", *rows])
    total = itemsets.itemset_count
    summary = f"{Decimal(total):,} {pluralize('itemset[|s]', total)}."
    if options.is_terminal:
        return CommandResult(summary, Text(text))
    write_chunks([f"{text}\n".encode()], options.path)
    return CommandResult(summary)


def _write_recommendations(itemsets: Itemsets, options: OutputOptions) -> CommandResult:
    recommendations = itemsets.recommend(options.basket, **options.query_fields)
    frame = recommendations.to_polars()
    if recommendations:
        summary = format_count(len(frame), "recommendation[|s].")
    elif itemsets.note and not itemsets.rules:
        summary = itemsets.note
    else:
        summary = "No rule applies to this basket."
    messages = tuple(
        f"The dataset has no item {label!r}." for label in recommendations.unknown_items
    )
    if not options.is_terminal:
        write_chunks([formats.export_frame(frame, options.export)], options.path)
    renderable = render_table(frame) if options.is_terminal and recommendations else None
    return CommandResult(summary, renderable, is_empty=not recommendations, messages=messages)


def _write_rows(
    itemsets: Itemsets, options: OutputOptions, order: ItemsetFilter | RuleFilter | None
) -> CommandResult:
    """Write the itemsets, rules, changes or highlights."""
    parameters = itemsets.parameters
    result = itemsets.rules if itemsets.rules is not None else itemsets
    table: ResultTable = result.changes().table if parameters.baseline else result.table
    summary = itemsets.note if itemsets.note and not len(table) else _summarize(itemsets, table)
    if options.highlights:
        highlights = itemsets.highlights(**options.query_fields)
        if options.is_terminal:
            return CommandResult(summary, render_highlights(highlights))
        table = highlights.table
        summary = highlights.note or summary

    def iter_tables() -> Iterator[ResultTable]:
        row_indices = iter_matching_rows(table, order) if order else None
        return limit_rows(options.export.limit, iter_text_chunks(table, row_indices))

    if not options.is_terminal:
        formats.check_format(options.export.format, table)
        metadata = _build_export_metadata(itemsets, table, options)
        chunks = formats.export_tables(options.export.format, iter_tables, metadata)
        write_chunks(chunks, options.path)
        return CommandResult(summary, is_empty=not len(table))
    if not len(table):
        return CommandResult(summary)
    displayed_count = min(MAX_DISPLAYED_ROWS, options.export.limit or MAX_DISPLAYED_ROWS)
    if len(table) > displayed_count:
        summary += f" The first {displayed_count} are shown; -o FILE saves all."
    sections = []
    if not order and not parameters.baseline:
        sections.append(render_highlights(itemsets.highlights(_MAX_DISPLAYED_HIGHLIGHTS)))
    sections.append(render_first_rows(iter_tables()))
    return CommandResult(summary, Group(*sections))


def _build_export_metadata(
    itemsets: Itemsets, table: ResultTable, options: OutputOptions
) -> formats.ExportMetadata:
    parameters = itemsets.parameters
    statistics = {
        "transaction_count": itemsets.transaction_count,
        "least_count": itemsets.min_count,
    }
    settings_rows = build_settings_rows(
        options.dataset_name,
        statistics | (itemsets.result.summarize_comparison() or {}),
        parameters.model_dump(mode="json", exclude_defaults=True),
    )
    min_confidence = float(parameters.min_confidence or 0)
    return formats.ExportMetadata(
        itemsets.min_count, min_confidence, table, settings_rows, options.export.bom
    )


def _summarize(itemsets: Itemsets, table: ResultTable) -> str:
    comparison = itemsets.result.get_changes(ITEMSET_CHANGES)
    if comparison is not None:
        return (
            f"{format_count(len(table), 'change[|s]')} between "
            f"{format_count(comparison.transaction_count, 'transaction[|s]')} of "
            f"{comparison.mean_basket_size or 0:.1f} items on average, and a baseline of "
            f"{comparison.baseline_transaction_count:,} of "
            f"{comparison.baseline_mean_basket_size or 0:.1f}."
        )
    row_count = format_count(len(table), f"{get_result_kind(table).name.removesuffix('s')}[|s]")
    summary = f"{row_count} at count {itemsets.min_count:,} or more"
    if itemsets.parameters.get_set_fields(Trait.SELECTS):
        summary += f" in the {itemsets.transaction_count:,} selected"
    return f"{summary}."


def write_chunks(chunks: Iterable[bytes], path: Path | None) -> None:
    """Write to `path`, or to standard output. A regular file is replaced atomically."""
    if path is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        return
    if path.exists() and (path.is_symlink() or not path.is_file()):
        with path.open("wb") as file:
            file.writelines(chunks)
        return
    temporary_path = path.with_name(f"{path.name}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.writelines(chunks)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)

"""Renders results for a terminal."""

import math
from collections.abc import Iterator

import polars as pl
import rich.box
import rich.table
from rich.console import Group, RenderableType
from rich.text import Text

from app.cli.errors import escape_control_characters
from miner.results.chunks import limit_rows
from miner.results.highlights import HighlightList
from miner.results.recommendation_models import Evaluation
from miner.results.tables import ResultTable
from miner.text_format import format_count, format_percent

MAX_DISPLAYED_ROWS = 25
_DISPLAYED_COLUMNS = (
    "item",
    "name",
    "items",
    "names",
    "antecedent",
    "antecedent_names",
    "consequent",
    "consequent_names",
    "count",
    "support",
    "baseline_support",
    "confidence",
    "baseline_confidence",
    "lift",
    "value",
    "score",
)


def render_highlights(highlights: HighlightList) -> RenderableType:
    lines = (
        Text(f"- {escape_control_characters(sentence)}")
        for sentence in highlights.format_sentences()
    )
    return Group(Text("Highlights", "bold"), *lines)


def _describe_predictions(evaluation: Evaluation) -> str:
    if evaluation.hit_rate is None:
        return "No basket was held out, so predictions could not be scored."
    sentences = [
        f"In {format_count(evaluation.baskets, 'held-out basket[|s]')}, the rules were right "
        f"about the target in {evaluation.hit_rate:.1%}, and the best constant answer in "
        f"{evaluation.bestseller_hit_rate:.1%}.",
        f"Rules applied to {evaluation.coverage:.1%}.",
    ]
    if evaluation.precision is not None:
        sentences.append(f"Precision: {evaluation.precision:.1%}.")
    if evaluation.recall is not None:
        sentences.append(f"Recall: {evaluation.recall:.1%}.")
    return " ".join(sentences)


def describe_evaluation(evaluation: Evaluation) -> str:
    if evaluation.task == "prediction":
        return _describe_predictions(evaluation)
    if evaluation.hit_rate is None:
        return "No held-out basket has two items, so recommendations could not be scored."
    return (
        f"In {evaluation.baskets:,} held-out baskets, the hidden item was among ten "
        f"recommendations in {evaluation.hit_rate:.1%}, and among ten bestsellers in "
        f"{evaluation.bestseller_hit_rate:.1%}. Rules applied to {evaluation.coverage:.1%}."
    )


def render_first_rows(tables: Iterator[ResultTable]) -> RenderableType:
    return render_table(
        pl.concat(table.to_string_polars() for table in limit_rows(MAX_DISPLAYED_ROWS, tables))
    )


def _format_cell(column: str, value: object) -> str:
    match value:
        case list():
            return ", ".join(value)
        case int():
            return f"{value:,}"
        case float() if column.endswith(("support", "confidence")) and math.isfinite(value):
            return format_percent(value)
        case float():
            return f"{value:,.{2 if column == 'value' else 4}f}"
    return str(value or "")


def render_table(frame: pl.DataFrame) -> RenderableType:
    names = [name for name in _DISPLAYED_COLUMNS if name in frame.columns]
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD)
    for name in names:
        is_numeric = frame[name].dtype.is_numeric()
        table.add_column(name, justify="right" if is_numeric else "left", overflow="fold")
    for row in frame.select(names).iter_rows():
        cells = map(_format_cell, names, row, strict=True)
        table.add_row(*(Text(escape_control_characters(cell)) for cell in cells))
    return table

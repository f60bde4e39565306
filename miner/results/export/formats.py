"""Export formats and options. Dispatches an export to the writer of its format."""

import codecs
import io
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import polars as pl

from miner.errors import InvalidParametersError
from miner.options_base import Options
from miner.parameters import PositiveInt32
from miner.results.chunks import TableSource
from miner.results.export import text
from miner.results.export.parquet import PARQUET_COMPRESSION, stream_parquet
from miner.results.export.pmml import check_xml_labels, write_pmml
from miner.results.export.xlsx import write_xlsx
from miner.results.kinds import get_result_kind
from miner.results.tables import ResultTable
from miner.text_format import join_words

ExportFormat = Literal["csv", "jsonl", "parquet", "fimi", "spmf", "pmml", "xlsx"]

MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "fimi": "text/plain; charset=utf-8",
    "spmf": "text/plain; charset=utf-8",
    "pmml": "application/xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class ExportOptions(Options):
    format: ExportFormat = "csv"
    limit: PositiveInt32 | None = None
    """The maximum number of rows."""
    bom: bool = False
    """Start CSV with a byte order mark, without which Excel garbles accents."""


class ExportMetadata(NamedTuple):
    """What some formats need in addition to the rows."""

    min_count: int = 0
    min_confidence: float = 0
    full_table: ResultTable | None = None  # from which the exported rows are selected
    settings: Mapping[str, Any] = {}
    bom: bool = False


def check_format(export_format: ExportFormat, table: ResultTable) -> None:
    """Raise if `table` cannot be written in `export_format`."""
    kind = get_result_kind(table)
    if export_format not in kind.export_formats:
        raise InvalidParametersError(
            f"The format {export_format} cannot represent {kind.name.replace('_', ' ')}. "
            f"Use {join_words(kind.export_formats, 'or')}."
        )
    if export_format == "pmml":
        check_xml_labels(table)


def export_tables(
    export_format: ExportFormat, tables: TableSource, metadata: ExportMetadata
) -> Iterator[bytes]:
    """Return the content of the exported file, in chunks."""
    match export_format:
        case "csv":
            return text.write_csv(tables, bom=metadata.bom)
        case "jsonl":
            return text.write_jsonl(tables)
        case "fimi" | "spmf":
            return text.write_lines(tables, export_format)
        case "parquet":
            return stream_parquet(tables, metadata.full_table)
        case "pmml":
            return write_pmml(tables, metadata.min_count, metadata.min_confidence)
        case "xlsx":
            return write_xlsx(tables, metadata.settings)


def export_frame(frame: pl.DataFrame, options: ExportOptions) -> bytes:
    """Return a small frame that is not a result table as CSV, JSON Lines or Parquet."""
    if options.format == "jsonl":
        return frame.write_ndjson().encode()
    if options.format == "parquet":
        content = io.BytesIO()
        frame.write_parquet(content, compression=PARQUET_COMPRESSION)
        return content.getvalue()
    lists = pl.col(pl.List(pl.String)).list.eval(text.escape_for_spreadsheet(pl.element()))
    escaped = frame.with_columns(
        text.escape_for_spreadsheet(pl.col(pl.String)), lists.list.join(text.ITEM_SEPARATOR)
    )
    prefix = codecs.BOM_UTF8 if options.bom else b""
    return prefix + text.format_csv(escaped, include_header=True)

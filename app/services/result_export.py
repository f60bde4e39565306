"""Exports a job's result rows as a stream of file chunks."""

import re
from collections.abc import AsyncIterator, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from app.repositories.records import JobWithDatasetRecord
from app.results.table_mapping import has_values
from app.schemas.jobs import Job
from app.services.context import OwnerContext
from app.services.result_files import open_result_file, run_with_repair
from app.services.result_queries import normalize_filter_labels
from miner.results.chunks import iter_text_chunks, limit_rows
from miner.results.export import formats
from miner.results.export.formats import ExportFormat, ExportMetadata, ExportOptions
from miner.results.export.xlsx import build_settings_rows
from miner.results.kinds import ResultKind, get_result_kind
from miner.results.queries import RowFilter, check_sort, iter_matching_rows
from miner.results.tables import ResultTable

_EXTENSIONS = {"fimi": "fimi.txt", "spmf": "spmf.txt"}
_MAX_STEM_LENGTH = 100


class ExportStream(NamedTuple):
    chunks: AsyncIterator[bytes]
    format: ExportFormat
    filename: str


async def export_result(
    context: OwnerContext,
    job: JobWithDatasetRecord,
    kind: ResultKind[Any],
    options: ExportOptions,
    row_filter: RowFilter | None = None,
) -> ExportStream:
    """Export the rows of the job's table of `kind` that pass `row_filter`."""
    if row_filter:
        check_sort(row_filter.sort_key, has_values=has_values(job))

    def start_export() -> Iterator[bytes]:
        result_file = open_result_file(context, job, kind)
        table = result_file.table
        normalized_filter = row_filter and normalize_filter_labels(context, job, row_filter)
        formats.check_format(options.format, table)

        def iter_tables() -> Iterator[ResultTable]:
            result_file.raise_if_modified()
            rows = iter_matching_rows(table, normalized_filter) if normalized_filter else None
            chunks = limit_rows(options.limit, iter_text_chunks(table, rows))
            return result_file.iter_verified(chunks)

        metadata = _build_metadata(job, table, options)
        return formats.export_tables(options.format, iter_tables, metadata)

    chunks = await run_with_repair(context, job, context.executors.scans, start_export)
    return _create_stream(context, job, kind, options.format, chunks)


def export_table(
    context: OwnerContext, job: JobWithDatasetRecord, table: ResultTable, options: ExportOptions
) -> ExportStream:
    """Export a small table that is already in memory."""
    formats.check_format(options.format, table)
    metadata = _build_metadata(job, table, options)
    chunks = formats.export_tables(options.format, lambda: iter_text_chunks(table), metadata)
    return _create_stream(context, job, get_result_kind(table), options.format, chunks)


def _create_stream(
    context: OwnerContext,
    job: JobWithDatasetRecord,
    kind: ResultKind[Any],
    export_format: ExportFormat,
    chunks: Iterator[bytes],
) -> ExportStream:
    # People open workbooks directly, so one is named after its dataset instead of its job.
    stem = _sanitize_stem(job.dataset_name) if export_format == "xlsx" else job.id
    filename = f"{stem}-{kind.name}.{_EXTENSIONS.get(export_format, export_format)}"
    stream = context.executors.exports.stream(context.owner, chunks)
    return ExportStream(stream, export_format, filename)


def _sanitize_stem(dataset_name: str) -> str:
    """Return the user's `dataset_name` without extensions and unsafe characters."""
    stem = PurePosixPath(re.sub(r"(?i)\.(gz|zip)$", "", dataset_name)).stem
    return re.sub(r"[^\w .()-]", "_", stem).strip(" .")[:_MAX_STEM_LENGTH]


def _build_metadata(
    job: JobWithDatasetRecord, table: ResultTable, options: ExportOptions
) -> ExportMetadata:
    assert job.min_count is not None
    parameters = Job.model_validate(job).model_dump()["parameters"]
    parameters.pop("webhook_url", None)
    export_settings = options.model_dump(mode="json", exclude_defaults=True, exclude={"format"})
    if export_settings:
        parameters["export"] = export_settings
    summary = {
        "job": job.id,
        "transaction_count": job.transaction_count,
        "least_count": job.min_count,
    }
    return ExportMetadata(
        min_count=job.min_count,
        min_confidence=parameters.get("min_confidence", 0),
        full_table=table,
        settings=build_settings_rows(
            job.dataset_name, summary | (job.comparison or {}), parameters
        ),
        bom=options.bom,
    )

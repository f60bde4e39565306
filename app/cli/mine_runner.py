"""Runs the pipeline for `basketrie mine`, and streams a result that is too large to sort."""

import queue
import threading
from collections.abc import Callable, Iterator

from app.cli.mine_output import CommandResult, OutputOptions, write_chunks, write_result
from miner.data.transactions import Transactions
from miner.errors import InvalidParametersError, TooManyResultsError
from miner.parameters import MAX_RESULTS, MiningParameters
from miner.pipeline import Pipeline
from miner.results.chunks import iter_text_chunks
from miner.results.export import formats
from miner.results.highlights import HighlightOptions
from miner.results.queries import ItemsetFilter, RuleFilter, check_sort
from miner.results.recommendation_models import RecommendationOptions
from miner.results.tables import ResultTable
from miner.runtime.execution_context import ExecutionContext
from miner.views import Itemsets

_RECOMMENDATION_FORMATS = ("csv", "jsonl", "parquet")
_UNSTREAMABLE_FORMATS = ("pmml", "xlsx")

type ProgressReporter = Callable[[str, float | None], None]


def run_and_write(
    transactions: Transactions,
    parameters: MiningParameters,
    options: OutputOptions,
    threads: int | None,
    report_progress: ProgressReporter,
) -> CommandResult:
    # Validate first, so that no time is spent on a result that cannot be written.
    _validate_output_options(parameters, options)
    order = _parse_sort_order(parameters, options)
    can_stream = order is None and _can_stream(parameters, options)
    is_limited = options.is_terminal or can_stream or not parameters.has_threshold
    context = ExecutionContext(
        threads=threads,
        max_results=MAX_RESULTS if is_limited else None,
        sort_ties=True,
        on_progress=lambda fraction: report_progress("Mining", fraction),
    )
    pipeline = Pipeline(transactions, parameters, context)
    try:
        result = pipeline.run_without_suggestions() if can_stream else pipeline.run()
    except TooManyResultsError:
        if not can_stream:
            raise
        return _stream_itemsets(transactions, parameters, options, report_progress)
    report_progress("Writing", None)
    return write_result(Itemsets(result), options, order)


def _validate_output_options(parameters: MiningParameters, options: OutputOptions) -> None:
    output_format = options.export.format
    if parameters.count_only and (output_format != "csv" or options.is_derived):
        raise InvalidParametersError("--count-only writes only the counts by size, as CSV.")
    if options.fill and not options.basket:
        raise InvalidParametersError("--fill needs --recommend.")
    if options.basket and (
        options.highlights
        or output_format not in _RECOMMENDATION_FORMATS
        or not parameters.generates_rules
    ):
        raise InvalidParametersError(
            "--recommend needs rules, such as from --per-item 50. It writes csv, jsonl or parquet, "
            "and cannot be combined with --highlights."
        )
    if options.highlights:
        HighlightOptions.parse(options.query_fields).check_sort_key(parameters)
    if options.basket:
        recommendation_options = RecommendationOptions.parse(options.query_fields)
        recommendation_options.resolve_sort_key(has_weights=bool(parameters.per_item))


def _parse_sort_order(
    parameters: MiningParameters, options: OutputOptions
) -> ItemsetFilter | RuleFilter | None:
    """Return the filter that sorts the itemsets or rules, or None for their default order."""
    if not options.sort or options.is_derived:
        return None
    if parameters.baseline:
        raise InvalidParametersError(
            "--sort cannot be combined with --baseline: changes come largest difference first."
        )
    filter_type = RuleFilter if parameters.generates_rules else ItemsetFilter
    order = filter_type.parse({"sort": options.sort})
    check_sort(options.sort, has_values=parameters.has_values)
    return order


def _can_stream(parameters: MiningParameters, options: OutputOptions) -> bool:
    """Return whether itemsets can be written as they are found."""
    return not (
        parameters.generates_rules
        or parameters.has_values
        or parameters.baseline
        or options.is_derived
        or options.is_terminal
        or options.export.limit
        or options.export.format in _UNSTREAMABLE_FORMATS
    )


def _stream_itemsets(
    transactions: Transactions,
    parameters: MiningParameters,
    options: OutputOptions,
    report_progress: ProgressReporter,
) -> CommandResult:
    # One thread finds itemsets faster than they can be written, and in a deterministic order.
    context = ExecutionContext(
        threads=1,
        max_results=None,
        on_progress=lambda fraction: report_progress("Mining and writing", fraction),
    )
    chunks = formats.export_tables(
        options.export.format,
        lambda: _iter_streamed_tables(Pipeline(transactions, parameters, context)),
        formats.ExportMetadata(bom=options.export.bom),
    )
    write_chunks(chunks, options.path)
    return CommandResult(f"More than {MAX_RESULTS:,} itemsets, written as found and so not sorted.")


def _iter_streamed_tables(pipeline: Pipeline) -> Iterator[ResultTable]:
    """Run the search on another thread, and yield its itemsets in chunks."""
    messages: queue.Queue[ResultTable | BaseException | None] = queue.Queue(maxsize=1)

    def run_search() -> None:
        try:
            pipeline.stream_itemsets(messages.put)
            messages.put(None)
        except BaseException as error:
            messages.put(error)

    threading.Thread(target=run_search, daemon=True).start()
    while (message := messages.get()) is not None:
        if isinstance(message, BaseException):
            raise message
        yield from iter_text_chunks(message)

"""The `answer` task: serves a query on a dataset, or on a selection from it."""

import json
from collections.abc import Sequence
from typing import assert_never

import polars as pl
from pydantic_core import to_json

from app.repositories import worker_requests
from app.repositories.records import JsonObject
from app.repositories.request_payloads import (
    DatasetQueryPayload,
    ExplainPayload,
    HighlightsPayload,
    ItemsPayload,
    RepairPayload,
    ThresholdsPayload,
)
from app.schemas.jobs import JobParameters
from miner.analysis.explanation import Explanation, RunSummary
from miner.analysis.thresholds import sweep_support_thresholds
from miner.data.label_normalization import make_search_key
from miner.data.selection import TransactionSelector
from miner.data.transactions import Transactions
from miner.parameters import MiningParameters, Selection
from miner.runtime.execution_context import ExecutionContext
from worker.handlers.highlights import handle_highlights_request
from worker.task_context import TaskContext
from worker.task_inputs import fetch_task_payload, load_dataset

_THRESHOLD_SWEEP_SECONDS = 1
_RESPONSE_TTL_SECONDS = 10


def handle_request(context: TaskContext) -> None:
    payload = fetch_task_payload(context)
    assert not isinstance(payload, RepairPayload)  # which has its own task kind
    if isinstance(payload, HighlightsPayload):
        handle_highlights_request(context, payload)
    else:
        _handle_dataset_query(context, payload)


def _handle_dataset_query(context: TaskContext, payload: DatasetQueryPayload) -> None:
    dataset = load_dataset(context)
    selection = Selection.parse(payload.selection)
    # These properties fetch their files on first use, which must not count toward the timeout.
    if payload.selection:
        _ = dataset.metadata
    if isinstance(payload, ExplainPayload):
        _ = dataset.details
    with context.lease.limits.apply_request_timeout():
        execution = context.create_execution_context()
        selector = TransactionSelector(dataset, selection, execution, _get_excluded_items(payload))
        transactions = selector.select_transactions()
        response = _run_query(transactions, payload, execution)
    context.lease.raise_if_lost()
    response["transaction_count"] = len(transactions)
    json_response = json.loads(to_json(response, inf_nan_mode="null"))
    # Only a complete default sweep never expires: an incomplete one may get further next time.
    is_default_sweep = isinstance(payload, ThresholdsPayload) and not payload.parameters
    ttl_seconds = None if is_default_sweep and response["is_complete"] else _RESPONSE_TTL_SECONDS
    context.complete_task(
        lambda connection: worker_requests.save_response(
            connection, context.request_id, json_response, ttl_seconds=ttl_seconds
        )
    )


def _get_excluded_items(payload: DatasetQueryPayload) -> Sequence[str]:
    parameters: JsonObject = {}
    if isinstance(payload, ThresholdsPayload):
        parameters = payload.parameters
    elif isinstance(payload, ExplainPayload) and payload.job:
        parameters = payload.job.parameters
    return tuple(parameters.get("exclude", ()))


def _run_query(
    transactions: Transactions, payload: DatasetQueryPayload, execution: ExecutionContext
) -> JsonObject:
    match payload:
        case ItemsPayload():
            return _list_items(transactions, payload)
        case ThresholdsPayload():
            return _sweep_thresholds(transactions, payload, execution)
        case ExplainPayload():
            return _build_explanation(transactions, payload, execution)
        case _:
            assert_never(payload)


def _list_items(transactions: Transactions, payload: ItemsPayload) -> JsonObject:
    labels = transactions.labels
    names = transactions.names
    contains_text = make_search_key(labels).str.contains(payload.text, literal=True)
    if names is not None:
        name_keys = make_search_key(names.fill_null(""))
        contains_text |= name_keys.str.contains(payload.text, literal=True)
    rows = pl.DataFrame({"label": labels, "count": transactions.item_counts, "name": names})
    rows = rows.filter(pl.col("count") > 0, contains_text)
    rows = rows.sort("count", descending=True, maintain_order=True)
    return {"data": rows.slice(payload.offset, payload.limit).rows()}


def _sweep_thresholds(
    transactions: Transactions, payload: ThresholdsPayload, execution: ExecutionContext
) -> JsonObject:
    sweep = sweep_support_thresholds(
        transactions,
        execution.max_results or 0,
        _THRESHOLD_SWEEP_SECONDS,
        execution.stop,
        MiningParameters.parse(payload.parameters),
        threads=execution.threads,
        memory_bytes=execution.memory_bytes,
    )
    return {"data": sweep.points, "is_complete": sweep.is_complete}


def _build_explanation(
    transactions: Transactions, payload: ExplainPayload, execution: ExecutionContext
) -> JsonObject:
    explanation = Explanation(transactions, payload.antecedent, payload.consequent, execution)
    job = payload.job
    if job is None:
        return explanation.compute_statistics()
    parameters = JobParameters.parse(job.parameters)
    summary = RunSummary(parameters, job.min_count, job.rule_tests, job.largest_size)
    reasons = [
        {"parameter": name, "detail": detail} for name, detail in explanation.find_reasons(summary)
    ]
    return explanation.compute_statistics() | {"reported": not reasons, "reasons": reasons}

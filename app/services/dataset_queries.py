"""Queries on a dataset or a selection from it: items, thresholds and explanations."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.concurrency import run_in_threadpool

from app.problems import make_invalid_parameters_error
from app.repositories import items
from app.repositories.records import DatasetRecord, JsonObject
from app.repositories.request_payloads import (
    ExplainedJob,
    ExplainPayload,
    ItemsPayload,
    ThresholdsPayload,
)
from app.schemas.dataset_queries import ExplainRequest
from app.schemas.datasets import LookedUp, NamedItem
from app.services import item_search
from app.services.context import OwnerContext
from app.services.worker_requests import send_worker_request
from miner.parameters import MiningParameters, Selection

_MAX_NEAR_MATCH_SEARCHES = 10  # Each compares a text with thousands of labels.


def extract_selection(fields: Mapping[str, Any]) -> JsonObject:
    """Return the selection among `fields` as canonical JSON, which is empty if there is none."""
    selection_fields = {name: fields[name] for name in Selection.model_fields if name in fields}
    return Selection.parse(selection_fields).model_dump(mode="json", exclude_defaults=True)


async def list_items(
    context: OwnerContext,
    dataset: DatasetRecord,
    selection: JsonObject,
    *,
    search_text: str,
    offset: int,
    limit: int,
) -> list[JsonObject]:
    """Return `Item` objects by descending count. A worker counts them if there is a selection."""
    search_key = item_search.normalize_search_text(search_text)
    if selection:
        payload = ItemsPayload(selection=selection, text=search_key, offset=offset, limit=limit)
        response = await send_worker_request(context, dataset.id, payload)
        rows = response["data"]
        transaction_count = response["transaction_count"]
    else:
        rows = await context.executors.pages.run(
            context.owner,
            lambda: items.fetch_most_frequent(
                context.database, dataset.id, search_key=search_key, offset=offset, limit=limit
            ),
        )
        transaction_count = dataset.transaction_count
    return [
        {"item": label, "count": count, "support": count / transaction_count}
        | ({"name": name} if name else {})
        for label, count, name in rows
    ]


def look_up_items(
    context: OwnerContext, reference: str, input_labels: Sequence[str]
) -> list[LookedUp]:
    """Return the canonical label and the name of each input label, or its near matches."""
    dataset = context.get_ready_dataset(reference)
    labels = context.resolve_labels(dataset, input_labels)
    unknown_labels = [input_label for input_label, label in labels.items() if label is None]
    suggestions = item_search.suggest_labels(
        context.database, dataset.id, unknown_labels[:_MAX_NEAR_MATCH_SEARCHES]
    )
    output_labels = [*filter(None, labels.values()), *itertools.chain(*suggestions.values())]
    names = items.fetch_names(context.database, dataset.id, output_labels)
    return [
        LookedUp(
            typed=input_label,
            item=labels[input_label],
            name=names.get(labels[input_label] or ""),
            near_matches=[
                NamedItem(item=label, name=names.get(label))
                for label in suggestions.get(input_label, ())
            ],
        )
        for input_label in input_labels
    ]


async def sweep_thresholds(
    context: OwnerContext, reference: str, fields: JsonObject, timeout_seconds: float
) -> JsonObject:
    """Return a `Thresholds` object for the selection and the mining parameters in `fields`."""
    dataset = await run_in_threadpool(context.get_ready_dataset, reference)
    selection = extract_selection(fields)
    parameters = MiningParameters.parse(fields).model_dump(mode="json", exclude_defaults=True)
    payload = ThresholdsPayload(selection=selection, parameters=parameters)
    shared_id = None if parameters else f"thresholds_{dataset.id}"
    response = await send_worker_request(context, dataset.id, payload, timeout_seconds, shared_id)
    max_results = context.container.settings.max_results
    return {"transaction_count": dataset.transaction_count, "max_results": max_results} | response


async def explain_pattern(
    context: OwnerContext, reference: str, query: ExplainRequest, timeout_seconds: float
) -> JsonObject:
    """Return an `Explanation` object for the itemset or rule in `query`."""
    dataset = await run_in_threadpool(context.get_ready_dataset, reference)
    selection = extract_selection(dict(query))
    explained_job = None
    if query.job_id is not None:
        job = await run_in_threadpool(context.get_succeeded_job, query.job_id)
        if job.dataset_id != dataset.id:
            raise make_invalid_parameters_error(
                f"job_id: that job mined another dataset, {job.dataset_id}."
            )
        job_selection = extract_selection(job.parameters)
        if selection and selection != job_selection:
            raise make_invalid_parameters_error(
                "job_id: that job mined another selection. Omit job_id or the selection."
            )
        selection = job_selection
        assert job.min_count is not None
        explained_job = ExplainedJob(
            parameters=job.parameters,
            min_count=job.min_count,
            rule_tests=int(job.rule_tests or 0),
            largest_size=max(map(int, job.counts_by_size or ()), default=0),
        )
    payload = ExplainPayload(
        selection=selection,
        antecedent=query.antecedent,
        consequent=query.consequent or (),
        job=explained_job,
    )
    return await send_worker_request(context, dataset.id, payload, timeout_seconds)

"""Recommends items for a basket. A shop calls this for each page view, so latency matters."""

from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from app.problems import ProblemError
from app.repositories import aliases
from app.services.context import OwnerContext
from app.services.recommender_cache import RecommenderCache
from app.services.result_queries import get_job_with_rules
from miner.results.recommendation_models import RecommendationOptions

_MAX_ALIAS_RETRIES = 2
# Up to this many input and output items take less time than a switch to another thread.
_MAX_ITEMS_ON_EVENT_LOOP = 100


async def recommend_items(
    context: OwnerContext,
    cache: RecommenderCache,
    job_reference: str,
    basket: tuple[str, ...],
    options: RecommendationOptions,
) -> bytes:
    """Return a `Recommendations` object, serialized as JSON."""
    # While a job's index is being built, its alias may move and the job may be deleted.
    retry_count = _MAX_ALIAS_RETRIES if aliases.parse_alias_name(job_reference) else 0
    for _ in range(retry_count):
        try:
            return await _recommend_once(context, cache, job_reference, basket, options)
        except ProblemError as problem:
            if problem.status != 404:
                raise
    return await _recommend_once(context, cache, job_reference, basket, options)


async def _recommend_once(
    context: OwnerContext,
    cache: RecommenderCache,
    job_reference: str,
    basket: tuple[str, ...],
    options: RecommendationOptions,
) -> bytes:
    job_id = await context.resolve_job_id(job_reference)
    job = cache.find_cached_job(job_id)
    if job is None:
        job = await run_in_threadpool(get_job_with_rules, context, job_id)
    sort = options.resolve_sort_key(has_weights="per_item" in job.parameters)
    recommender = await cache.get_or_build(context, job, sort)

    input_labels = (*basket, *options.exclude)
    labels = recommender.get_cached_labels(input_labels)
    uncached_labels = [label for label in input_labels if label not in labels]
    if uncached_labels:
        fetched_labels = await run_in_threadpool(context.resolve_labels, job, uncached_labels)
        recommender.cache_labels(fetched_labels)
        labels |= fetched_labels

    def build_body() -> bytes:
        return to_json(recommender.recommend_items(basket, options, labels), inf_nan_mode="null")

    if len(input_labels) + options.limit <= _MAX_ITEMS_ON_EVENT_LOOP:
        return build_body()
    return await context.executors.pages.run(context.owner, build_body)

"""A per-process LRU cache of the rule indexes that serve recommendations."""

import asyncio
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from app.repositories import items
from app.repositories.records import JobWithDatasetRecord, JsonObject
from app.schemas.jobs import JobParameters
from app.services.context import OwnerContext
from app.services.result_files import open_result_file, run_with_repair
from miner.analysis.recommendations.basket import resolve_basket
from miner.results.kinds import RULES
from miner.results.recommendation_models import RecommendationOptions
from miner.results.recommendations import MAX_BESTSELLERS
lazy from miner.analysis.recommendations.recommender import Recommender  # which loads Numba

_MAX_CACHE_BYTES = 256 << 20
_MAX_CACHE_ENTRIES = 64
_EVICTION_INTERVAL_SECONDS = 2  # A deleted job's file uses disk space for as long as it is open.
_ITEM_OVERHEAD_BYTES = 130
_MAX_CACHED_VARIANTS = 10_000
_MAX_VARIANT_LENGTH = 99
_build_lock = threading.Lock()  # Building an index takes several times its final size.


class _PrefetchedLookup(NamedTuple):
    """An `ItemLookup` that runs no query, so that it can be used on the event loop."""

    labels_by_input: dict[str, str | None]
    groups_by_label: dict[str, tuple[str, ...]]
    job_excluded_labels: set[str | None]  # These items were removed before grouping.

    def resolve_labels(self, input_labels: Sequence[str]) -> dict[str, str | None]:
        return {input_label: self.labels_by_input[input_label] for input_label in input_labels}

    def find_groups(self, input_labels: Sequence[str]) -> dict[str, tuple[str, ...]]:
        return {
            input_label: self.groups_by_label[label]
            for input_label, label in self.resolve_labels(input_labels).items()
            if label and label not in self.job_excluded_labels
        }


class JobRecommender:
    """A job's rule index and its dataset's labels, so that most requests need no item query."""

    def __init__(self, context: OwnerContext, job: JobWithDatasetRecord, sort: str) -> None:
        self.job = job
        self.result_file = open_result_file(context, job, RULES)
        self._recommender = Recommender(self.result_file.table, sort)
        self.result_file.raise_if_modified()
        parameters = JobParameters.parse(job.parameters)
        self._excluded_labels = set(context.resolve_labels(job, parameters.exclude).values())
        self._groups_by_label = items.fetch_groups_by_label(
            context.database, job.dataset_id, include_groups=parameters.has_groups
        )
        self._bestsellers = self._fetch_bestsellers(context)
        self._labels_by_variant: dict[str, str | None] = {}
        label_bytes = sum(map(len, self._groups_by_label))
        overhead_bytes = _ITEM_OVERHEAD_BYTES * len(self._groups_by_label)
        self.size_bytes = self._recommender.size_bytes + label_bytes + overhead_bytes
        context.get_job(
            job.id
        )  # Raises if the job was deleted, in which case items may be missing.

    def _fetch_bestsellers(self, context: OwnerContext) -> list[tuple[str, str | None]]:
        """Return the label and the display name of each bestseller."""
        job = self.job
        if job.bestsellers is not None:
            candidates = items.fetch_by_ids(context.database, job.dataset_id, job.bestsellers)
        else:
            limit = MAX_BESTSELLERS + len(self._excluded_labels)
            candidates = items.fetch_most_frequent(context.database, job.dataset_id, limit=limit)
        bestsellers: list[tuple[str, str | None]] = []
        for item in candidates:
            if item.label not in self._excluded_labels:
                display_name = item.label if item.name is None else item.name
                bestsellers.append((item.label, display_name if job.has_names else None))
        return bestsellers[:MAX_BESTSELLERS]

    def get_cached_labels(self, input_labels: Sequence[str]) -> dict[str, str | None]:
        """Resolve those input labels that need no query."""
        labels: dict[str, str | None] = {}
        for input_label in input_labels:
            if input_label in self._groups_by_label:
                labels[input_label] = input_label
            elif input_label in self._labels_by_variant:
                labels[input_label] = self._labels_by_variant[input_label]
        return labels

    def cache_labels(self, labels: dict[str, str | None]) -> None:
        if len(self._labels_by_variant) > _MAX_CACHED_VARIANTS:
            self._labels_by_variant.clear()
        for input_label, label in labels.items():
            if len(input_label) <= _MAX_VARIANT_LENGTH:
                self._labels_by_variant[input_label] = label

    def recommend_items(
        self, basket: Sequence[str], options: RecommendationOptions, labels: dict[str, str | None]
    ) -> JsonObject:
        """Return a `Recommendations` object. `labels` resolves `basket` and `options.exclude`."""
        lookup = _PrefetchedLookup(labels, self._groups_by_label, self._excluded_labels)
        resolved = resolve_basket(lookup, basket, options.exclude)
        self.result_file.raise_if_modified()
        data = self._recommender.recommend(
            resolved.labels, resolved.excluded_labels, options, self._bestsellers
        )
        self.result_file.raise_if_modified()
        return {"data": data, "unknown_items": resolved.unknown_items, "job_id": self.job.id}


class RecommenderCache:
    """Keyed by job id and sort key. Not thread-safe: use it only on the event loop's thread."""

    def __init__(self) -> None:
        self._entries = OrderedDict[tuple[str, str], JobRecommender]()
        self._locks = weakref.WeakValueDictionary[tuple[str, str], asyncio.Lock]()
        self._is_eviction_scheduled = False

    def find_cached_job(self, job_id: str) -> JobWithDatasetRecord | None:
        return next((entry.job for entry in self._entries.values() if entry.job.id == job_id), None)

    async def get_or_build(
        self, context: OwnerContext, job: JobWithDatasetRecord, sort: str
    ) -> JobRecommender:
        key = (job.id, sort)

        def build_recommender() -> JobRecommender:
            with _build_lock:
                return JobRecommender(context, job, sort)

        async with self._locks.setdefault(key, asyncio.Lock()):
            recommender = self._entries.get(key)
            if recommender is None or not recommender.result_file.is_unmodified:
                recommender = await run_with_repair(
                    context, job, context.executors.scans, build_recommender
                )
                self._entries[key] = recommender
        self._entries.move_to_end(key)
        while len(self._entries) > 1 and self._is_over_capacity():
            self._entries.popitem(last=False)
        if not self._is_eviction_scheduled:
            self._evict_deleted_jobs()
        return recommender

    def _is_over_capacity(self) -> bool:
        size_bytes = sum(entry.size_bytes for entry in self._entries.values())
        return len(self._entries) > _MAX_CACHE_ENTRIES or size_bytes > _MAX_CACHE_BYTES

    def _evict_deleted_jobs(self) -> None:
        """Evict the entries whose file was deleted, and repeat until the cache is empty."""
        for key, entry in list(self._entries.items()):
            if entry.result_file.is_deleted:
                del self._entries[key]
        self._is_eviction_scheduled = bool(self._entries)
        if self._is_eviction_scheduled:
            loop = asyncio.get_running_loop()
            loop.call_later(_EVICTION_INTERVAL_SECONDS, self._evict_deleted_jobs)

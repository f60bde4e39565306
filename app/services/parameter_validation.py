"""Validates a job's parameters against its dataset before the job is queued."""

import contextlib

from app.container import ServiceContainer
from app.db.database import Database
from app.repositories.records import DatasetRecord
from app.services import item_search
from app.storage import get_dataset_prefix
from miner.data.catalog import resolve_levels
from miner.data.label_lookup import make_unknown_item_error
from miner.data.line_values import make_missing_values_error
from miner.data.metadata import TransactionMetadata
from miner.data.serialization import format_v1
from miner.data.serialization.metadata_file import METADATA_FILE, open_metadata
from miner.errors import CorruptFileError
from miner.options_base import Trait
from miner.parameters import MiningParameters, RowSelection


def validate_job_parameters(
    container: ServiceContainer, dataset: DatasetRecord, parameters: MiningParameters
) -> None:
    """Raise if `parameters` do not fit the dataset. If that is not ready, the worker validates."""
    if dataset.status != "ready":
        return
    _validate_labels(container.database, dataset, parameters)
    resolve_levels(parameters.levels, dataset.levels)
    if parameters.has_values:
        _require_values(dataset)
    if parameters.get_set_fields(Trait.SELECTS):
        with contextlib.suppress(CorruptFileError):  # The worker rebuilds the file and validates.
            _validate_selection(_load_metadata(container, dataset), parameters)


def _validate_labels(
    database: Database, dataset: DatasetRecord, parameters: MiningParameters
) -> None:
    label_fields = parameters.get_set_fields(Trait.NAMES_ITEMS) | {"predict": parameters.predict}
    for field_name, input_labels in label_fields.items():
        labels = item_search.resolve_labels(database, dataset, input_labels)
        for input_label, label in labels.items():
            if label:
                continue
            if field_name == "predict" and item_search.has_column(
                database, dataset.id, input_label
            ):
                continue
            suggestions = item_search.suggest_labels(database, dataset.id, [input_label])
            raise make_unknown_item_error(input_label, field_name, suggestions[input_label])


def _require_values(dataset: DatasetRecord) -> None:
    if dataset.total_value is not None:
        return
    if not dataset.files:
        raise format_v1.make_not_retained_error("value", "prices")
    reasons = (note["detail"] for note in dataset.notes if note["code"] == "values_not_known")
    raise make_missing_values_error(next(reasons, None))


def _validate_selection(metadata: TransactionMetadata, parameters: MiningParameters) -> None:
    metadata.build_conditions(parameters)
    if isinstance(parameters.baseline, RowSelection):
        metadata.compute_baseline_mask(metadata.compute_mask(parameters), parameters.baseline)


def _load_metadata(container: ServiceContainer, dataset: DatasetRecord) -> TransactionMetadata:
    if dataset.files is None:
        return format_v1.FormatV1Metadata()
    if METADATA_FILE not in dataset.files:
        return TransactionMetadata()
    path = container.store.get_verified_path(get_dataset_prefix(dataset.id), METADATA_FILE)
    return open_metadata(path)

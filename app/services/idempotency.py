"""Fingerprints a request, to detect that an `Idempotency-Key` is reused for another one."""

import hashlib

from pydantic_core import to_json

from app.schemas.datasets import CREATION_OPTIONS, AppendRequest
from miner.options_base import Options

# Fingerprints are stored. So these fields always count, in this order, and any other counts only
# where it is set: adding a field then leaves the fingerprints of earlier requests as they were.
_ALWAYS_HASHED_FIELDS = [
    "layout",
    "delimiter",
    "encoding",
    "header",
    "skip_rows",
    "sheet",
    "transaction_columns",
    "item_column",
    "item_delimiter",
    "quantity_column",
    "ignore_columns",
    "bins",
    "fold_case",
    "min_support",
    "min_count",
    "top_k",
    "target",
    "min_size",
    "max_size",
    "include",
    "exclude",
    "count_only",
    "min_confidence",
    "max_consequent_size",
    "consequents",
    "min_lift",
    "min_improvement",
    "max_p_value",
    "engine",
    "parts",
    "webhook_url",
    "dataset_id",
]
_OPTIONAL_IN_APPENDS = ["transaction_columns", *CREATION_OPTIONS]


def _serialize_options(options: Options) -> str:
    all_values = options.model_dump(mode="json")
    set_values = options.model_dump(mode="json", exclude_defaults=True)
    optional_names = _OPTIONAL_IN_APPENDS if isinstance(options, AppendRequest) else []
    fields = {
        name: all_values[name]
        for name in _ALWAYS_HASHED_FIELDS
        if name in all_values and name not in optional_names
    }
    if fields.get("fold_case", False) is None:
        fields["fold_case"] = False  # which was its default
    fields |= {name: set_values[name] for name in sorted(set_values.keys() - fields.keys())}
    return to_json(fields).decode()


def compute_fingerprint(*parts: Options | str | None) -> str:
    texts = [_serialize_options(part) if isinstance(part, Options) else part for part in parts]
    return hashlib.sha256(repr(texts).encode()).hexdigest()

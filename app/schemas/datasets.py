"""Request and response models for datasets and their items."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import (
    ConfigDict,
    model_validator,
)

from app.schemas.common import (
    AliasOptions,
    ProblemDetails,
    ResponseModel,
    SparseResponseModel,
)
from miner.ingest.options import AppendOptions, CatalogOptions, MergeOptions, ReadingOptions
from miner.options_base import make_validation_error


class Note(ResponseModel):
    code: str
    count: int
    detail: str


class UploadOptions(AliasOptions, ReadingOptions): ...


# These apply only to a dataset's first file.
CREATION_OPTIONS = [
    name for name in ReadingOptions.model_fields if name not in AppendOptions.model_fields
]


def _mark_creation_options(schema: dict[str, Any]) -> None:
    for name in CREATION_OPTIONS:
        field = schema["properties"][name]
        field["description"] = f"Only with `create`. {field['description']}"
        field["x-only-with"] = "create"


class AppendRequest(AliasOptions, AppendOptions, ReadingOptions):
    model_config = ConfigDict(json_schema_extra=_mark_creation_options)

    create: bool = False
    """If no dataset has the `@alias` in the path, create one from this file and these options."""

    @model_validator(mode="after")
    def _validate_creation_options(self) -> Self:
        names = [name for name in self.dump_explicit_fields() if name in CREATION_OPTIONS]
        if names and not self.create:
            raise make_validation_error(
                f"{', '.join(names)}: an appended file is read with the dataset's options. Set "
                "create to use these for a first file, or read the dataset again to change them"
            )
        return self


class CatalogRequest(AliasOptions, CatalogOptions): ...


def _complete_reread_schema(schema: dict[str, Any]) -> None:
    """Add an example, and make every field nullable."""
    schema["examples"] = [{"item_column": "sku"}]
    for field in schema["properties"].values():
        if "anyOf" not in field:
            type_keys = field.keys() - {"default", "description", "title", "x-traits"}
            field["anyOf"] = [{key: field.pop(key) for key in sorted(type_keys)}, {"type": "null"}]


class RereadRequest(AliasOptions, MergeOptions, ReadingOptions):
    model_config = ConfigDict(json_schema_extra=_complete_reread_schema)

    @model_validator(mode="before")
    @classmethod
    def _replace_nulls_with_defaults(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return {
            name: defaults.get(name) if value is None else value for name, value in body.items()
        }


class AttributeValue(ResponseModel):
    value: str
    count: int


class AttributeSummary(ResponseModel):
    name: str
    value_count: int
    commonest: list[AttributeValue]
    """Up to ten values, each with its number of transactions."""


class TimeRange(ResponseModel):
    """ISO 8601 times as they appear in the file, with no time zone."""

    first: str
    last: str


class DatasetFile(ResponseModel):
    """The counts are null until the file is read, and for files appended before version 0.3."""

    name: str
    size_bytes: int
    added_at: datetime
    transaction_count: int | None = None
    """The transactions in the file, including any that were later replaced or expired."""
    replaced_count: int | None = None
    """The transactions of earlier files that it replaced."""
    expired_count: int | None = None
    """The transactions that `keep_days` dropped when it was added."""


class Dataset(ResponseModel):
    id: str
    name: str
    status: Literal["reading", "ready", "failed"]
    size_bytes: int
    transaction_count: int | None
    item_count: int | None
    occurrence_count: int | None
    attributes: list[AttributeSummary]
    """The attributes that `where` and `where_not` accept."""
    time_range: TimeRange | None
    total_value: float | None
    """The value of all lines, net of all returns."""
    returned_value: float | None
    """The value of all returns. Null if they are not netted."""
    unmatched_return_value: float | None
    """The part of `returned_value` for which no sale was found."""
    column_roles: dict[str, str]
    """For the first 1,000 columns: the role, `attribute`, or `dropped: ` and the reason. Empty for
    a dataset that was read before version 0.3."""
    levels: list[str]
    """The valid `levels` of a job: `item`, and any categories from finest to coarsest."""
    column_names: list[str]
    """The file's first 200 columns, which reading options can name."""
    made_by: Literal["upload", "reread", "append", "catalog"]
    parent_id: str | None
    """The dataset that this one was read again from, appended to or given a catalogue."""
    child_ids: list[str]
    """The datasets made from this one, oldest first."""
    files: list[DatasetFile]
    """Its files of transactions, in the order in which they were added."""
    alias: str | None
    """The alias that it has, or will get once it is ready."""
    options: dict[str, Any]
    """The reading options as actually used, once the dataset is ready."""
    preview: list[list[str]]
    """The first ten baskets, each truncated to 100 items."""
    notes: list[Note]
    """Warnings about data that was skipped or merged."""
    error: ProblemDetails | None
    created_at: datetime


class Item(SparseResponseModel):
    item: str
    name: str | None = None
    count: int
    support: float


class NamedItem(ResponseModel):
    item: str
    name: str | None


class LookedUp(ResponseModel):
    typed: str
    item: str | None
    """The canonical label. Null if the dataset has no such item."""
    name: str | None
    near_matches: list[NamedItem]
    """Items with a similar label or name. Only for the first ten unknown inputs."""


class Lookup(ResponseModel):
    data: list[LookedUp]

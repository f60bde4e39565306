"""The requests that the API sends to a worker, as a union tagged by `kind`.

Their JSON is stored, and may be read by the next release. So keys never change, and a new field
needs a default.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter


class _Payload(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class _SelectionPayload(_Payload):
    selection: dict[str, Any] = {}
    """The fields of a `Selection` that are set. Empty for the entire dataset."""


class ItemsPayload(_SelectionPayload):
    """List the most frequent items whose label or name contains `text`."""

    kind: Literal["items"] = "items"
    text: str
    offset: int = Field(validation_alias="first", serialization_alias="first")
    limit: int = Field(validation_alias="most", serialization_alias="most")


class ThresholdsPayload(_SelectionPayload):
    """Count the itemsets at a series of support thresholds."""

    kind: Literal["thresholds"] = "thresholds"
    parameters: dict[str, Any] = {}


class ExplainedJob(_Payload):
    """The job whose result an explanation refers to."""

    parameters: dict[str, Any]
    min_count: int
    rule_tests: int
    largest_size: int | None = None


class ExplainPayload(_SelectionPayload):
    """Count an itemset or a rule, and find why `job` did not report it."""

    kind: Literal["explain"] = "explain"
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    job: ExplainedJob | None = None


class HighlightsPayload(_Payload):
    """Select and store a job's highlights for one sort key."""

    kind: Literal["highlights"] = "highlights"
    job_id: str
    sort: str


class RepairPayload(_Payload):
    """Rebuild a job's result files from its SQL rows."""

    kind: Literal["repair"] = "repair"
    job_id: str


type DatasetQueryPayload = ItemsPayload | ThresholdsPayload | ExplainPayload
type RequestPayload = DatasetQueryPayload | HighlightsPayload | RepairPayload

_ADAPTER = TypeAdapter[RequestPayload](Annotated[RequestPayload, Field(discriminator="kind")])


def parse_payload(stored: dict[str, Any]) -> RequestPayload:
    return _ADAPTER.validate_python(stored)


def dump_payload(payload: RequestPayload) -> dict[str, Any]:
    return payload.model_dump(exclude_none=True)

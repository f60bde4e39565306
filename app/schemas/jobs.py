"""Request and response models for jobs and their metrics."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    field_serializer,
    model_validator,
)

from app.schemas.common import (
    AliasOptions,
    ProblemDetails,
    ResponseModel,
)
from miner.options_base import Text, Trait, make_validation_error
from miner.parameters import MiningParameters
from miner.results.metrics import Level, RunMetrics
from miner.results.recommendation_models import Evaluation

JobStatus = Literal["queued", "running", "succeeded", "failed", "canceled"]
ACTIVE_STATUSES: tuple[JobStatus, ...] = ("queued", "running")
MAX_PARTS = 256


class JobParameters(AliasOptions, MiningParameters):
    parts: Annotated[int, Field(ge=1, le=MAX_PARTS)] = 1
    """Split the job, so that this many workers can share it."""
    webhook_url: Text | None = None
    """Gets a signed POST when the job finishes. Its host must be in `BASKETRIE_WEBHOOK_HOSTS`."""

    @model_validator(mode="after")
    def _validate_parts(self) -> Self:
        if self.parts > 1 and self.engine.resolve_defaults().counting == "scan":
            raise make_validation_error(
                f"counting scan builds one trie for all transactions, so parts must be 1; got "
                f"{self.parts}"
            )
        return self


class JobRequest(JobParameters):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset_id": "ds_…", "min_support": 0.01}]}
    )

    dataset_id: Text
    """An id, or `@alias`. For an alias, the job waits for any append in progress."""


class ComparisonSizes(ResponseModel):
    """Larger baskets raise every support, so compare their mean sizes too."""

    transaction_count: int
    mean_basket_size: float | None
    baseline_transaction_count: int
    baseline_mean_basket_size: float | None


class Comparison(ComparisonSizes):
    change_count: int
    rule_change_count: int | None


class Job(ResponseModel):
    id: str
    dataset_id: str
    status: JobStatus
    parameters: dict[str, Any]
    alias: str | None
    """The alias that it has, or will get if it succeeds."""
    transaction_count: int | None
    """The transactions that it mined. Every support and measure uses this number."""
    min_count: int | None
    """The threshold as applied."""
    progress: float
    """From 0 to 1."""
    attempt: int
    itemset_count: int | None
    """Null until the job has succeeded, and for a count above 2^53."""
    counts_by_size: dict[str, str] | None
    """Exact numbers of itemsets, as decimal strings."""
    rule_count: int | None
    rule_tests: int | None
    """The rules that meet the count and side constraints. `max_p_value` is divided by it."""
    comparison: Comparison | None
    """For a job with a `baseline`, once it has succeeded."""
    evaluation: Evaluation | None
    """For a job with a `holdout`, once it has succeeded."""
    note: str | None
    """For a job that succeeded: why its result is empty, or which parameters had no effect."""
    error: ProblemDetails | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @field_serializer("parameters")
    def _serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Convert decimals to JSON numbers. They are stored as strings, to keep them exact."""
        decimals = JobParameters.get_field_names(Trait.IS_DECIMAL)
        return {
            name: float(value) if name in decimals else value for name, value in parameters.items()
        }


class JobLevel(Level):
    frequent: int | None  # type: ignore[assignment]
    """Itemsets of this size in the result; null above 2^53, where `counts_by_size` has it."""


class JobMetrics(RunMetrics):
    model_config = ConfigDict(from_attributes=True)

    levels: list[JobLevel]  # type: ignore[assignment]


class WebhookSecret(ResponseModel):
    secret: str

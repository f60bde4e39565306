"""Request and response models for aliases."""

from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from app.schemas.common import ResponseModel
from miner.options_base import Options, Text, make_validation_error

AliasKind = Literal["dataset", "job"]


class AliasRequest(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"job_id": "job_…"}]})

    job_id: Text | None = None
    """The id or `@alias` of a job that has succeeded."""
    dataset_id: Text | None = None
    """The id or `@alias` of a dataset that is ready."""

    @model_validator(mode="after")
    def _validate_target(self) -> Self:
        if (self.job_id is None) == (self.dataset_id is None):
            raise make_validation_error("set exactly one of job_id and dataset_id")
        return self


class AliasTarget(ResponseModel):
    name: str
    kind: AliasKind
    """Datasets and jobs have separate names, so one name may be listed with both kinds."""
    dataset_id: str | None
    job_id: str | None

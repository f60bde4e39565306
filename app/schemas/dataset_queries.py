"""Request and response models for thresholds and explanations."""

from typing import Annotated, Any

from pydantic import (
    ConfigDict,
    Field,
    create_model,
)

from app.schemas.common import BoundedLabels, ResponseModel
from app.schemas.results import (
    COUNT_FIELDS,
    MEASURE_FIELDS,
    NamedSides,
    Valued,
)
from miner.options_base import Text
from miner.parameters import Selection


class Threshold(ResponseModel):
    min_count: int
    min_support: float
    itemsets: int


class Thresholds(ResponseModel):
    data: list[Threshold]
    is_complete: bool
    """False if the time limit expired first. The returned counts are still exact."""
    transaction_count: int
    max_results: int
    """A job that lists more itemsets than this fails."""


class ExplainRequest(Selection):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"antecedent": ["bread"], "consequent": ["butter"]}]}
    )

    antecedent: Annotated[BoundedLabels, Field(min_length=1)]
    """The itemset, or the left side of the rule."""
    consequent: BoundedLabels | None = None
    job_id: Text | None = None
    """A job on this dataset that succeeded, to learn why it did or did not report this. Its
    selection then applies."""


class Reason(ResponseModel):
    parameter: str
    detail: str


_OPTIONAL_FIELDS: dict[str, Any] = {
    name: (field_type | None, None)
    for name, (field_type, _) in (COUNT_FIELDS | MEASURE_FIELDS).items()
}
Explanation = create_model(
    "Explanation",
    __base__=(NamedSides, Valued),
    __doc__="The sides' counts and the measures are null for an itemset; `reported` without a job.",
    antecedent=(list[str], ...),
    consequent=(list[str], ...),
    transaction_count=(int, ...),
    **_OPTIONAL_FIELDS,
    sample_baskets=(list[list[str]], ...),
    reported=(bool | None, None),
    reasons=(list[Reason], []),
)

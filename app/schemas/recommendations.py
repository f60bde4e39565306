"""Request and response models for recommendations."""

from pydantic import ConfigDict

from app.schemas.common import BoundedLabels, ResponseModel, SparseResponseModel
from app.schemas.results import Rule
from miner.parameters import Labels
from miner.results.recommendation_models import RecommendationOptions


class RecommendationRequest(RecommendationOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"items": ["bread"], "limit": 5}]})

    items: Labels


class RecommendationQuery(RecommendationOptions):
    item: BoundedLabels = ()
    """An item in the basket. Repeat it for several."""
    exclude: BoundedLabels = ()
    """An item never to suggest. Repeat it for several, or POST more than fit in a URL."""


class Recommendation(SparseResponseModel):
    item: str
    name: str | None = None
    rule: Rule | None
    """Null for a bestseller that `fill` added."""
    score: float | None = None
    """With `sort=score`: the sum of the weights of the rules that apply. It only ranks items."""


class Recommendations(ResponseModel):
    data: list[Recommendation]
    unknown_items: list[str]
    """Items of the request that are not in the dataset."""
    job_id: str
    """The job that produced all of these recommendations."""

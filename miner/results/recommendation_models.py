"""Recommendation options, and the scores of a holdout evaluation."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from miner.errors import InvalidParametersError
from miner.options_base import Options
from miner.parameters import Labels
from miner.results.measures import Measure


class RecommendationOptions(Options):
    limit: int = Field(10, ge=1, le=10_000)
    sort: Literal[Measure, "score"] | None = None
    """`score` adds up the weights of all rules that apply, and is the default with `per_item`. A
    measure ranks an item by its best rule, with lift for ties. The default is then `confidence`."""
    exclude: Labels = ()
    """Items never to suggest, such as those out of stock."""
    min_lift: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """Only rules with at least this lift. By default, their lift must be above 1."""
    fill: bool = False
    """Fill the list up to `limit` with bestsellers, whose `rule` is null."""

    def resolve_sort_key(self, *, has_weights: bool) -> str:
        """Return `sort` or its default. `has_weights` is true for a run with `per_item`."""
        if self.sort == "score" and not has_weights:
            raise InvalidParametersError(
                "sort: only the rules of a run with per_item give a score."
            )
        return self.sort or ("score" if has_weights else "confidence")


class Evaluation(BaseModel):
    """Scores on the held-out transactions of rules mined from the earlier ones. A rate is null if
    its denominator is 0."""

    model_config = ConfigDict(use_attribute_docstrings=True, frozen=True)

    # The default is also what evaluations that were stored without this field measured.
    task: Literal["recommendation", "prediction"] = "recommendation"
    """`recommendation`: one item of each basket of two or more is hidden, and ten are suggested.
    `prediction`: the targets of `predict` are hidden, and the most confident rule names one."""
    baskets: int
    hit_rate: float | None
    """The fraction of baskets whose hidden item was suggested. For a prediction, the accuracy: the
    predicted target is in the basket, or no rule applies and the basket has no target."""
    coverage: float | None
    """The fraction of baskets for which a rule suggested anything."""
    bestseller_hit_rate: float | None
    """The baseline for `hit_rate`: that of the ten bestsellers that are not in the basket. For a
    prediction, that of the best constant answer, which is one target or none."""
    precision: float | None = None
    """For a prediction: of the baskets to which a rule applies, the fraction with its target."""
    recall: float | None = None
    """For a prediction: of the baskets with a target, the fraction for which one was predicted
    correctly."""
    split_by: Literal["time", "position"]

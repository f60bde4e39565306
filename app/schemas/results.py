"""Response models for result rows, derived from the columns of each result kind."""

from typing import Any

from pydantic import Field, create_model

from app.schemas.common import Page, ResponseModel, SparseResponseModel
from app.schemas.jobs import ComparisonSizes
from miner.results import kinds
from miner.results.columns import ColumnType, get_display_column_name
from miner.results.kinds import ResultKind
from miner.results.measures import MEASURES


def build_row_fields(kind: ResultKind[Any]) -> dict[str, Any]:
    """Return a `create_model` definition for each output column of `kind`."""
    float_type = float | None if kind.table_type.HAS_NULLS else float
    types: dict[ColumnType, Any] = {
        ColumnType.ITEM_LIST: list[str],
        ColumnType.COUNT: int,
        ColumnType.FLOAT: float_type,
    }
    fields: dict[str, Any] = {}
    display_fields: dict[str, Any] = {}
    for column in kind.columns.values():
        column_type = types[column.type]
        if column.is_optional:
            fields[column.name] = (column_type | None, Field(None, description=column.description))
        else:
            fields[column.name] = (column_type, Field(description=column.description))
        fields |= dict.fromkeys(column.computed, (float_type, ...))
        if column.type is ColumnType.ITEM_LIST:
            display_fields[get_display_column_name(column.name)] = (list[str] | None, None)
    return fields | display_fields


def _select_rule_fields(*names: str) -> dict[str, Any]:
    fields = build_row_fields(kinds.RULES)
    return {name: fields[name] for name in names}


# The model names are public OpenAPI component names.
Itemset = create_model("Itemset", __base__=SparseResponseModel, **build_row_fields(kinds.ITEMSETS))
Rule = create_model(
    "Rule",
    __base__=SparseResponseModel,
    __doc__=(
        "A measure that is 0/0 is null. So is an infinite `conviction`, where `confidence` is 1."
    ),
    **build_row_fields(kinds.RULES),
)
Bundle = create_model("Bundle", __base__=SparseResponseModel, **build_row_fields(kinds.BUNDLES))
CoveringRule = create_model(
    "CoveringRule", __base__=SparseResponseModel, **build_row_fields(kinds.COVERING_RULES)
)
ItemsetChange = create_model(
    "ItemsetChange", __base__=SparseResponseModel, **build_row_fields(kinds.ITEMSET_CHANGES)
)
RuleChange = create_model(
    "RuleChange", __base__=SparseResponseModel, **build_row_fields(kinds.RULE_CHANGES)
)

# The parts of a rule that an explanation shares.
COUNT_FIELDS = _select_rule_fields("count", "antecedent_count", "consequent_count")
MEASURE_FIELDS = _select_rule_fields(*MEASURES)
Valued = create_model(
    "Valued", __base__=SparseResponseModel, **_select_rule_fields("value", "basket_value")
)
NamedSides = create_model(
    "NamedSides",
    __base__=SparseResponseModel,
    **_select_rule_fields("antecedent_names", "consequent_names"),
)


class MatchCount(ResponseModel):
    count: int


class Highlights(ResponseModel):
    data: list[Bundle | CoveringRule]
    note: str | None
    """Why the list is empty."""


class ChangePage(ComparisonSizes, Page[ItemsetChange | RuleChange]): ...

"""The mining parameters, declared once for the library, the API and the command line.

Idempotency fingerprints hash the names, order and defaults of the fields.
"""

import contextlib
import json
import math
import re
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from miner.options_base import Options, Text, Trait, make_validation_error

MAX_INT32 = 2**31 - 1
DEFAULT_TOP_K = 1000
MIN_DEFAULT_COUNT = 2
MAX_DEFAULT_RESULTS = 10_000  # without a threshold; ties may exceed DEFAULT_TOP_K up to this
MAX_RESULTS = 10_000_000
MAX_LEVELS = 10  # of categories
ITEM_LEVEL = "item"


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise make_validation_error("must be a number, not true or false")
    return value


def _make_number_schema(**bounds: int) -> WithJsonSchema:
    """Return a schema that presents a `Decimal` field to clients as a JSON number."""
    return WithJsonSchema({"type": "number", **bounds})


PositiveInt32 = Annotated[int, Field(ge=1, le=MAX_INT32), BeforeValidator(_reject_boolean)]
PerItem = Annotated[int, Field(ge=1, le=10_000), BeforeValidator(_reject_boolean)]
ExactDecimal = Annotated[Decimal, Field(max_digits=100, allow_inf_nan=False)]
Proportion = Annotated[ExactDecimal, _make_number_schema(exclusiveMinimum=0, maximum=1)]
Confidence = Annotated[ExactDecimal, Field(ge=0, le=1), _make_number_schema(minimum=0, maximum=1)]
Lift = Annotated[ExactDecimal, Field(ge=0), _make_number_schema(minimum=0)]
Improvement = Annotated[
    ExactDecimal, Field(ge=-1, le=1), _make_number_schema(minimum=-1, maximum=1)
]
Money = Annotated[ExactDecimal, _make_number_schema()]
Significance = Annotated[Proportion, Field(gt=0, le=1)]
_WRAP_SINGLE_STRING = BeforeValidator(
    lambda raw_value: [raw_value] if isinstance(raw_value, str) else raw_value
)
Texts = Annotated[tuple[Text, ...], Field(max_length=10_000), _WRAP_SINGLE_STRING]
Labels = Annotated[Texts, Trait.NAMES_ITEMS]

Routing = Literal[
    "index_vector",
    "simultaneous",
    "search_edges",
    "search_transaction",
    "search_combined",
    "bit_vector",
]
StoreKind = Literal["hash", "sorted_list", "red_black_tree", "trie", "unmerged"]
DeadBranches = Literal["written_out", "recursion_marks", "max_path", "edge_lists", "visited"]
_SCAN_DEFAULTS: dict[str, Any] = {
    "routing": "index_vector",
    "transaction_store": "hash",
    "dead_branches": "written_out",
    "drop_unimportant": False,
}


class Engine(Options):
    """Options of the search implementation. None of them changes the result."""

    counting: Literal["auto", "bitsets", "scan"] = "auto"
    """`scan` is the papers' pass of all transactions through one trie. `auto` takes it if `routing`
    or a key after it is given, and otherwise `bitsets`."""
    item_order: Literal["ascending", "descending", "random"] = "ascending"
    """The order of items in the trie, by their counts."""
    seed: int = Field(0, ge=0, le=MAX_INT32)
    """Fixes the `random` item order."""
    perfect_extensions: bool = True
    """Whether an item found in every transaction of an itemset leaves the search."""
    routing: Routing | None = None
    """How a node's edges are matched with a transaction. Default `index_vector`."""
    transaction_store: StoreKind | None = None
    """How equal transactions are merged. Default `hash`."""
    dead_branches: DeadBranches | None = None
    """How branches that lead to no candidate are skipped. Default `written_out`."""
    drop_unimportant: bool | None = None
    """Whether later passes skip a transaction that contains no candidate. Default false."""

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if self.counting == "bitsets" and self._get_set_scan_options():
            raise make_validation_error(
                f"{', '.join(self._get_set_scan_options())} needs counting scan, not bitsets"
            )
        if self.transaction_store == "trie" and self.routing:
            raise make_validation_error(
                "routing does not apply to the transaction_store trie, which is matched with the "
                "candidate trie as a whole. Omit routing"
            )
        return self

    def _get_set_scan_options(self) -> list[str]:
        return [name for name in _SCAN_DEFAULTS if getattr(self, name) is not None]

    def resolve_defaults(self) -> Self:
        """Return a copy in which every applicable option has an explicit value."""
        if self.counting != "scan" and not self._get_set_scan_options():
            return self.model_copy(update={"counting": "bitsets"})
        defaults = _SCAN_DEFAULTS | ({"routing": None} if self.transaction_store == "trie" else {})
        return self.model_copy(
            update=defaults | self.model_dump(exclude_none=True) | {"counting": "scan"}
        )


def parse_iso_datetime(text: str) -> datetime:
    """Parse an ISO date or time, keeping any zone. A month or a year resolves to its start."""
    padding = "-01-01"[len(text) - 4 :] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
    return datetime.fromisoformat(text + padding)


def _normalize_iso_datetime(raw_value: Any) -> Any:
    text = raw_value.isoformat() if isinstance(raw_value, date) else str(raw_value).strip()
    try:
        parse_iso_datetime(text)
    except ValueError:
        raise make_validation_error(
            "must be an ISO date or time, such as 2026-03-01 or 2026-03-01T08:30; "
            f"got {text[:40]!a}"
        ) from None
    return text


def _parse_conditions(raw_value: Any) -> Any:
    """Merge conditions from mappings, JSON strings and strings such as `Country=France`."""
    conditions: dict[Any, list[Any]] = {}
    if raw_value is None:
        return conditions
    raw_conditions = raw_value if isinstance(raw_value, list | tuple) else [raw_value]
    for raw_condition in raw_conditions:
        for name, raw_values in _parse_object(raw_condition).items():
            is_scalar = isinstance(raw_values, str) or not hasattr(raw_values, "__iter__")
            values = [raw_values] if is_scalar else raw_values
            conditions.setdefault(name, []).extend(
                str(value).lower() if isinstance(value, bool) else value for value in values
            )
    return conditions


def _parse_object(raw_value: Any) -> dict[Any, Any]:
    if isinstance(raw_value, str) and raw_value.lstrip().startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            return dict(json.loads(raw_value, parse_float=str))
    elif isinstance(raw_value, str) and "=" in raw_value:
        return dict([raw_value.split("=", 1)])
    if isinstance(raw_value, dict):
        return raw_value
    raise make_validation_error(
        'must be like {"Country": ["France", "Spain"]}, or like Country=France'
    )


IsoDateTime = Annotated[str, BeforeValidator(_normalize_iso_datetime)]
Days = Annotated[float, Field(gt=0, le=1_000_000), BeforeValidator(_reject_boolean)]
Conditions = Annotated[
    dict[Text, Annotated[tuple[Text, ...], Field(min_length=1, max_length=10_000)]],
    Field(max_length=100),
    BeforeValidator(_parse_conditions),
    Trait.SELECTS,
]


class RowSelection(Options):
    """Which of a dataset's transactions to use. They must meet all that is given."""

    where: Conditions = Field({})
    """Only transactions that have, for each attribute named, one of its values:
    `{"Country": ["France", "Spain"]}`, or `Country=France`."""
    where_not: Conditions = Field({})
    """Exclude transactions that have any of these values."""
    since: Annotated[IsoDateTime | None, Trait.SELECTS] = None
    """Only transactions at or after this ISO date or time."""
    before: Annotated[IsoDateTime | None, Trait.SELECTS] = None
    """Only transactions earlier than this ISO date or time."""
    last_days: Annotated[Days | None, Trait.SELECTS] = None
    """Only transactions less than this many days older than the dataset's newest."""

    @model_validator(mode="after")
    def _validate_period(self) -> Self:
        if not (self.since and self.before):
            return self
        since = parse_iso_datetime(self.since)
        before = parse_iso_datetime(self.before)
        if not (since.tzinfo and before.tzinfo):
            since = since.replace(tzinfo=None)
            before = before.replace(tzinfo=None)
        if since >= before:
            raise make_validation_error(
                f"since {self.since} must be earlier than before {self.before}"
            )
        return self


class Selection(RowSelection):
    levels: Annotated[
        tuple[Text, ...], Field(min_length=1, max_length=MAX_LEVELS + 1), _WRAP_SINGLE_STRING
    ] = (ITEM_LEVEL,)
    """What counts as an item: `item`, a level of the dataset's categories, or several. A group is
    labelled like `aisle=bread`, and is never joined with its own members."""

    @property
    def has_groups(self) -> bool:
        return any(level.strip().lower() != ITEM_LEVEL for level in self.levels)


def _parse_baseline(raw_value: Any) -> Any:
    """Parse a baseline from a string: `rest`, JSON, or a condition such as `Country=France`."""
    if not isinstance(raw_value, str):
        return raw_value
    if raw_value.strip().lower() == "rest":
        return "rest"
    if raw_value.lstrip().startswith("{"):
        return _parse_object(raw_value)
    if "=" not in raw_value:
        raise make_validation_error(
            'must be "rest", or a selection such as {"before": "2026-03-01"}'
        )
    name, _, value = map(str.strip, raw_value.partition("="))
    return {name: value} if name in ("since", "before", "last_days") else {"where": raw_value}


Baseline = Annotated[Literal["rest"], Tag("rest")] | Annotated[RowSelection, Tag("selection")]
_BASELINE_DISCRIMINATOR = Discriminator(
    lambda raw_value: "rest" if raw_value == "rest" else "selection"
)


_DIRECT_SEARCH_CONFLICTS = ("target", "count_only", "max_consequent_size", "baseline")
# The parameters that each select a direct search for rules, and those that it conflicts with.
_CONFLICTS_BY_SEARCH = {
    "predict": (*_DIRECT_SEARCH_CONFLICTS, "consequents", "per_item"),
    "per_item": (*_DIRECT_SEARCH_CONFLICTS, "top_k", "include", "min_improvement"),
}
DIRECT_SEARCH_PARAMETERS = tuple(_CONFLICTS_BY_SEARCH)
# Non-default values that a direct search implies anyway.
_COMPATIBLE_VALUES = {"max_consequent_size": (1,)}


def _declare_conflicts(search: str) -> Any:
    """Return field metadata that lists the parameters which conflict with `search`."""
    return Field(json_schema_extra={"x-not-with": list(_CONFLICTS_BY_SEARCH[search])})


class MiningParameters(Selection):
    min_support: Annotated[Proportion | None, Trait.SETS_THRESHOLD, Trait.IS_DECIMAL] = None
    """The minimum fraction of transactions that contain an itemset: 0.01 is 1%. Set at most one of
    `min_support`, `min_count` and `top_k`; with none, about the top 1,000 itemsets are mined, and
    never more than 10,000."""
    min_count: Annotated[PositiveInt32 | None, Trait.SETS_THRESHOLD] = None
    """The minimum number of transactions that contain an itemset."""
    top_k: Annotated[PositiveInt32 | None, Trait.SETS_THRESHOLD] = None
    """Use the highest count that yields at least this many itemsets. Ties are kept."""
    target: Literal["all", "closed", "maximal", "generators"] = "all"
    """`closed`: no superset has the same count. `maximal`: no superset is frequent.
    `generators`: no subset has the same count."""
    min_size: PositiveInt32 = 1
    """The minimum number of items in an itemset."""
    max_size: PositiveInt32 | None = None
    """The maximum number of items in an itemset."""
    include: Labels = ()
    """Items that every itemset must contain."""
    exclude: Labels = ()
    """Items to remove before mining. The transaction count is unchanged."""
    count_only: bool = False
    """Only count the itemsets, by size. No limit on their number applies."""
    min_confidence: Annotated[Confidence | None, Trait.IS_DECIMAL] = None
    """Also find the rules that hold at least this often: 0.5 is half of the time."""
    max_consequent_size: Annotated[PositiveInt32 | None, Trait.NEEDS_RULES] = None
    """The maximum number of items on a rule's right side. Default 1."""
    consequents: Annotated[Labels, Trait.NEEDS_RULES] = ()
    """Only these items may appear on a rule's right side."""
    min_lift: Annotated[Lift | None, Trait.NEEDS_RULES, Trait.IS_DECIMAL] = None
    """Keep rules whose lift is at least this."""
    min_improvement: Annotated[Improvement | None, Trait.NEEDS_RULES, Trait.IS_DECIMAL] = None
    """Keep rules whose confidence beats that of every simpler rule by at least this."""
    max_p_value: Annotated[Significance | None, Trait.NEEDS_RULES, Trait.IS_DECIMAL] = None
    """Keep rules that Fisher's exact test finds significant at this level, after Bonferroni's
    correction for the number of rules tested."""
    value: bool = False
    """Give each itemset and rule a `value`, that of its own items' lines in the transactions that
    contain it, and a `basket_value`, that of those whole transactions."""
    min_value: Annotated[Money | None, Trait.IS_DECIMAL] = None
    """Keep the frequent itemsets whose `value` is at least this. It turns `value` on."""
    baseline: Annotated[
        Annotated[Baseline, _BASELINE_DISCRIMINATOR] | None, BeforeValidator(_parse_baseline)
    ] = None
    """Find what differs from other transactions: `rest`, or a selection such as
    `{"before": "2026-03-01"}`. The two sides may not overlap."""
    predict: Annotated[Texts, _declare_conflicts("predict")] = ()
    """Search directly for the rules that conclude one of these items, or any item of a table's
    column, and that no simpler rule equals in confidence. `min_confidence` then defaults to 0.5."""
    per_item: Annotated[PerItem | None, _declare_conflicts("per_item")] = None
    """Find this many one-to-one rules for every item: its most confident with a lift above 1. It
    needs no threshold, and is best for recommendations. Try 50."""
    holdout: Annotated[
        Annotated[
            ExactDecimal,
            Field(gt=0, lt=1),
            _make_number_schema(exclusiveMinimum=0, exclusiveMaximum=1),
        ]
        | None,
        Trait.NEEDS_RULES,
        Trait.IS_DECIMAL,
    ] = None
    """Also mine without the latest such fraction of transactions, such as 0.2, and score
    recommendations on them or, with `predict`, the predictions of the target."""
    engine: Annotated[Engine, Trait.NEEDS_JSON] = Engine()

    @field_validator("min_support")
    @classmethod
    def _validate_min_support(cls, support: Decimal | None) -> Decimal | None:
        if support is not None and support > 1:
            raise make_validation_error(
                "is a fraction of the transactions, at most 1 (0.02 for 2%). "
                "For a number of transactions, use min_count"
            )
        if support is not None and support <= 0:
            raise make_validation_error(
                "must be above 0. For every itemset that occurs at all, use min_count 1"
            )
        return support

    @model_validator(mode="before")
    @classmethod
    def _apply_default_confidence(cls, raw_value: Any) -> Any:
        if (
            isinstance(raw_value, dict)
            and raw_value.get("predict")
            and raw_value.get("min_confidence") is None
        ):
            return raw_value | {"min_confidence": "0.5"}
        return raw_value

    @model_validator(mode="after")
    def _validate_direct_search(self) -> Self:
        for search, conflicting_names in _CONFLICTS_BY_SEARCH.items():
            if not getattr(self, search):
                continue
            other_searches = [name for name in DIRECT_SEARCH_PARAMETERS if name != search]
            for name in (*conflicting_names, *other_searches):
                default = type(self).model_fields[name].default
                if getattr(self, name) not in (default, *_COMPATIBLE_VALUES.get(name, ())):
                    raise make_validation_error(
                        f"{name} cannot be combined with {search}. Omit one of them"
                    )
        if self.is_direct and (self.max_size == 1 or (self.per_item and self.min_size > 2)):
            limit = "max_size 1" if self.max_size == 1 else f"min_size {self.min_size}"
            raise make_validation_error(f"{limit} excludes every rule of this search. Omit it")
        return self

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        thresholds = self.get_set_fields(Trait.SETS_THRESHOLD)
        if len(thresholds) > 1:
            raise make_validation_error(f"set only one of {' and '.join(thresholds)}")
        if self.max_size is not None and self.min_size > self.max_size:
            raise make_validation_error(
                f"min_size {self.min_size} is above max_size {self.max_size}"
            )
        rule_options = list(self.get_set_fields(Trait.NEEDS_RULES))
        if rule_options and not self.generates_rules:
            raise make_validation_error(
                f"{rule_options[0]} applies to rules, so it needs min_confidence, per_item or "
                "predict"
            )
        if self.holdout and len(set(self.levels)) > 1:
            raise make_validation_error(
                "holdout takes one level in levels, because a group would reveal the hidden item"
            )
        if self.count_only and self.min_confidence is not None:
            raise make_validation_error(
                "rules need the itemsets, so min_confidence cannot be used with count_only"
            )
        if self.count_only and (self.has_values or self.baseline):
            raise make_validation_error(
                "value and baseline need the itemsets, so they cannot be used with count_only"
            )
        if self.baseline and not self.get_set_fields(Trait.SELECTS):
            raise make_validation_error(
                "baseline needs a selection to compare with it: a period or a segment"
            )
        if isinstance(self.baseline, RowSelection) and not self.baseline.get_set_fields(
            Trait.SELECTS
        ):
            raise make_validation_error(
                'baseline selects all transactions. For all others, use "rest"'
            )
        if len(set(self.levels)) > 1 and self.engine.resolve_defaults().counting == "scan":
            raise make_validation_error(
                f"engine.counting scan supports one level in levels; got {len(set(self.levels))}"
            )
        return self

    @property
    def has_values(self) -> bool:
        return self.value or self.min_value is not None

    @property
    def direct_search(self) -> str | None:
        """The name of the parameter that selects a direct search, if one is set."""
        return next((name for name in DIRECT_SEARCH_PARAMETERS if getattr(self, name)), None)

    @property
    def is_direct(self) -> bool:
        """Whether rules are searched for without first listing all frequent itemsets."""
        return self.direct_search is not None

    @property
    def has_threshold(self) -> bool:
        return bool(self.get_set_fields(Trait.SETS_THRESHOLD))

    @property
    def generates_rules(self) -> bool:
        return self.is_direct or self.min_confidence is not None

    @property
    def lists_frequent_subsets(self) -> bool:
        """Whether the search lists every subset, of two or more items, of each listed itemset."""
        is_downward_closed = self.target in ("all", "generators") and self.min_size <= 2
        return is_downward_closed and not (self.include or self.is_direct)

    @property
    def keeps_frequent_subsets(self) -> bool:
        """Whether those subsets are also guaranteed to remain in the result."""
        return self.lists_frequent_subsets and self.min_value is None

    def resolve_min_count(self, transaction_count: int) -> int | None:
        """Return the requested count threshold, or None if a search must determine it."""
        if self.min_support is None:
            return self.min_count
        return max(math.ceil(Fraction(self.min_support) * transaction_count), 1)

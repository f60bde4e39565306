"""Base models and types that all requests and responses share."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
)

from miner.options_base import Options, Text, Trait

ALIAS_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"
Alias = Annotated[
    str, Field(pattern=f"^@?{ALIAS_PATTERN}$"), AfterValidator(lambda name: name.removeprefix("@"))
]
BoundedLabels = Annotated[tuple[Text, ...], Field(max_length=1000), Trait.NAMES_ITEMS]


class ResponseModel(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class ProblemDetails(BaseModel):
    """RFC 9457. Some codes add members: `columns` and `readings` for `ambiguous_file`,
    `near_matches` for `unknown_item`, `unknown_attribute` and `unknown_value`, and
    `min_count` and `suggestions` for `too_many_results`."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    type: str
    title: str
    status: int
    code: str
    """A stable, machine-readable identifier."""
    detail: str
    """A human-readable description of the error and its remedy."""


class Page[Row](ResponseModel):
    data: list[Row]
    next_cursor: str | None
    """Send it as `cursor`, with the same filters, for the next page. Null on the last."""


class AliasOptions(Options):
    alias: Alias | None = None
    """An alias that moves to this dataset or job once it is ready or has succeeded. `@name` then
    refers to it."""


class SparseResponseModel(ResponseModel):
    """A response whose fields with defaults are omitted where they do not apply."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)


class Health(ResponseModel):
    status: Literal["ok"] = "ok"

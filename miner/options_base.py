"""The base model for user options. It rejects unknown names and suggests near matches."""

import difflib
import enum
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from miner.errors import InvalidParametersError

MAX_LABEL_LENGTH = 1000


def make_validation_error(message: str) -> PydanticCustomError:
    return PydanticCustomError("invalid_parameter", "{message}", {"message": message})


def _validate_text(text: str) -> str:
    if len(text) > MAX_LABEL_LENGTH:
        raise make_validation_error(f"is longer than {MAX_LABEL_LENGTH} characters")
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise make_validation_error("contains a NUL character or a lone surrogate")
    return text


Text = Annotated[str, AfterValidator(_validate_text)]


def describe_unknown_parameter(name: object, known_names: Collection[str]) -> str:
    near_matches = difflib.get_close_matches(str(name)[:100], known_names, n=1)
    hint = (
        f"Did you mean {near_matches[0]}?"
        if near_matches
        else f"Known here: {', '.join(known_names) or 'none'}"
    )
    return f"unknown parameter {ascii(name)[:100]}. {hint}"


def format_validation_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """Return Pydantic's errors as one line."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, error["loc"])), error["msg"]]))
        for error in errors
    )


class Trait(enum.Enum):
    """A property of a field, declared in its annotation. See `Options.get_field_names`."""

    NAMES_ITEMS = enum.auto()
    NAMES_COLUMNS = enum.auto()
    NEEDS_RULES = enum.auto()
    SETS_THRESHOLD = enum.auto()
    IS_DECIMAL = enum.auto()
    NEEDS_JSON = enum.auto()
    NEEDS_SERVER = enum.auto()
    SELECTS = enum.auto()
    REPEATABLE = enum.auto()  # takes one value or a list of them

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: GetJsonSchemaHandler) -> Any:
        """Add the trait to `x-traits`, which the web page reads to build its fields."""
        schema = handler(core_schema)
        return schema | {"x-traits": [*schema.get("x-traits", ()), self.name.lower()]}


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_names(cls, raw_options: Any) -> Any:
        if not isinstance(raw_options, dict):
            return raw_options
        for name in raw_options:
            if name not in cls.model_fields:
                raise make_validation_error(describe_unknown_parameter(name, cls.model_fields))
        return raw_options

    @classmethod
    def get_field_names(cls, trait: Trait) -> list[str]:
        return [name for name, field in cls.model_fields.items() if trait in field.metadata]

    def get_set_fields(self, trait: Trait) -> dict[str, Any]:
        """Return the non-empty values of the fields that have `trait`."""
        values = {name: getattr(self, name) for name in self.get_field_names(trait)}
        return {name: value for name, value in values.items() if value not in (None, (), {})}

    def reset_fields(self, *names: str) -> Self:
        """Return a copy with the fields in `names` at their defaults."""
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in names})

    @classmethod
    def parse(cls, raw_options: Mapping[str, Any]) -> Self:
        """Validate `raw_options`, raising `InvalidParametersError` on failure."""
        try:
            return cls.model_validate(dict(raw_options))
        except ValidationError as error:
            raise InvalidParametersError(format_validation_errors(error.errors())) from None

"""Derives the options of `basketrie mine` from the fields of the parameter models."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from miner.ingest.options import CatalogOptions, MergeOptions, ReadingOptions
from miner.options_base import Options, Trait
from miner.parameters import Engine, MiningParameters


class OutputFlags(Options):
    sort: str | None = None
    """The sort key: for itemsets `size` or `value`; for rules any measure, or `value`."""
    limit: int | None = None
    """Write at most this many rows."""
    highlights: bool = False
    """Write the highlights instead of all itemsets or rules."""
    recommend: tuple[str, ...] = ()
    """Write the rules' recommendations for a basket that contains this item."""
    fill: bool = False
    """Pad the recommendations with bestsellers."""
    bom: bool = False
    """Start CSV with a byte order mark, without which Excel garbles accents."""


_HELP_PANELS: dict[type[Options], str] = {
    MiningParameters: "Mining",
    ReadingOptions: "Reading",
    MergeOptions: "Reading",
    Engine: "Engine",
    CatalogOptions: "Catalogue",
    OutputFlags: "Output",
}
_PYTHON_TYPES = {"boolean": bool, "array": list[str], "object": list[str]}
_METAVARS = {"boolean": None, "integer": "N", "number": "X"}


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def get_option_name(model: type[Options], field_name: str) -> str:
    """Return the field's name, prefixed for the catalogue, whose fields repeat those of reading."""
    return f"catalog_{field_name}" if model is CatalogOptions else field_name


def iter_option_parameters() -> Iterator[inspect.Parameter]:
    """Yield a Typer parameter for each field that applies on the command line."""
    for model, panel in _HELP_PANELS.items():
        unsupported_names = {
            *model.get_field_names(Trait.NEEDS_JSON),
            *model.get_field_names(Trait.NEEDS_SERVER),
        }
        for field_name, schema in model.model_json_schema()["properties"].items():
            if field_name not in unsupported_names:
                yield _build_parameter(get_option_name(model, field_name), schema, panel)


def extract_fields(model: type[Options], option_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of `model` that were set on the command line."""
    values = {name: option_values.get(get_option_name(model, name)) for name in model.model_fields}
    return {name: value for name, value in values.items() if value is not None}


def _build_parameter(name: str, schema: dict[str, Any], panel: str) -> inspect.Parameter:
    """Values stay strings, so that the model validates them as it does a form's."""
    value_schema = schema.get("anyOf", [schema])[0]
    is_repeatable = Trait.REPEATABLE.name.lower() in schema.get("x-traits", ())
    json_type = "array" if is_repeatable else value_schema.get("type", "string")
    python_type = _PYTHON_TYPES.get(json_type, str)
    help_text = " ".join(schema["description"].split())
    if "enum" in value_schema:
        help_text += f" One of: {', '.join(value_schema['enum'])}."
    if python_type == list[str]:
        help_text += " Repeat it for several."
    flags = format_flag(name)
    if python_type is bool and schema["default"] is not False:
        flags += "/" + format_flag(f"no_{name}")
    option = typer.Option(
        flags,
        help=help_text,
        metavar=_METAVARS.get(json_type, "TEXT"),
        rich_help_panel=panel,
        show_default=False,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[python_type | None, option],
    )

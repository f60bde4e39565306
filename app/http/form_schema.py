"""Describes a multipart form in the OpenAPI schema."""

import json
from typing import Any

from app.http.multipart import is_list_field
from miner.options_base import Options, Trait

_LEADING_FIELDS = ("file", "min_support", "min_confidence", "target")


def build_form_schema(
    *models: type[Options], file_description: str = "The transactions."
) -> dict[str, Any]:
    """Return the `openapi_extra` of a route that takes a file and the fields of `models`."""
    properties: dict[str, Any] = {
        "file": {"type": "string", "format": "binary", "description": file_description}
    }
    for model in models:
        for name, json_schema in model.model_json_schema()["properties"].items():
            if name not in model.get_field_names(Trait.NEEDS_JSON):
                # An empty example stops Swagger UI from filling in a placeholder value.
                example = [] if is_list_field(model, name) else ""
                properties[name] = _convert_field_schema(json_schema) | {"example": example}
    leading_names = [name for name in _LEADING_FIELDS if name in properties]
    schema = {
        "type": "object",
        "required": ["file"],
        "properties": dict.fromkeys(leading_names) | properties,
    }
    encoding = {
        name: {"style": "form", "explode": True}
        for name, field_schema in properties.items()
        if field_schema["type"] == "array"
    }
    content = {"multipart/form-data": {"schema": schema, "encoding": encoding}}
    return {"requestBody": {"required": True, "content": content}}


def _convert_field_schema(json_schema: dict[str, Any]) -> dict[str, Any]:
    """Convert the schema of a JSON field to that of a form field."""
    variants = json_schema.pop("anyOf", [{}])
    schema: dict[str, Any] = variants[0] | json_schema
    description = schema["description"]
    if "type" not in schema:  # A union is sent as a string.
        return {"type": "string", "description": description}
    if schema["type"] == "object":  # A mapping is sent as one string for each condition.
        return {"type": "array", "items": {"type": "string"}, "description": description}
    default = schema.pop("default", None)
    if default not in (None, []):
        schema["description"] += f" Default {json.dumps(default)}."
    return schema

"""The public form of a warning about a dataset. The API imports it without loading Polars."""

from typing import TypedDict


class Note(TypedDict):
    code: str
    count: int
    detail: str

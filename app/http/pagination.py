"""Cursor pagination. A cursor is valid only for the list, filters and owner it was issued for."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from pydantic import Field
from pydantic_core import to_json
from starlette.responses import Response

from app.problems import ProblemError
from miner.options_base import Options, Text

_MAX_PAGE_LABEL_BYTES = 8 << 20
_LABEL_OVERHEAD_BYTES = 24  # what Python adds to each label
_MAX_OFFSET_DIGITS = 10


class PageQuery(Options):
    limit: int = Field(100, ge=1, le=10_000)
    """A page of long rows has fewer, and a `next_cursor`."""
    cursor: Text | None = None
    """The `next_cursor` of the previous page."""


class Paginator:
    """Encodes and decodes cursors: a position, and a hash of it with `scope` and the filters."""

    def __init__(self, query: PageQuery, *scope: str) -> None:
        self._cursor = query.cursor
        self._scope = repr((scope, query.model_dump(exclude={"limit", "cursor"})))

    def _encode_cursor(self, position: str) -> str:
        digest = hashlib.sha256(f"{self._scope}{position}".encode()).hexdigest()[:12]
        return base64.urlsafe_b64encode(f"{position}.{digest}".encode()).decode().rstrip("=")

    def decode_position(self) -> str | None:
        """Return the cursor's position, or None for the first page."""
        if not self._cursor:
            return None
        try:
            payload = base64.urlsafe_b64decode(self._cursor + "===").decode("ascii")
        except ValueError:
            raise _make_invalid_cursor_error() from None
        position = payload.partition(".")[0]
        if self._cursor != self._encode_cursor(position) or not position.replace("_", "").isalnum():
            raise _make_invalid_cursor_error()
        return position

    def decode_row_index(self) -> int | None:
        """Return the cursor's position as an integer, or None for the first page."""
        return self.decode_offset() if self._cursor else None

    def decode_offset(self) -> int:
        """Return the cursor's position as an integer, or 0 for the first page."""
        position = self.decode_position() or "0"
        if not position.isdigit() or len(position) > _MAX_OFFSET_DIGITS:
            raise _make_invalid_cursor_error()
        return int(position)

    def build_page(self, rows: Sequence[Any], next_position: object) -> dict[str, Any]:
        """Return a `Page` object. `next_position` is None on the last page."""
        next_cursor = None if next_position is None else self._encode_cursor(str(next_position))
        return {"data": rows, "next_cursor": next_cursor}

    def build_offset_page(self, rows: Sequence[Any], offset: int, limit: int) -> dict[str, Any]:
        """Return a `Page` object from up to `limit + 1` rows. An extra row means a next page."""
        return self.build_page(rows[:limit], offset + limit if len(rows) > limit else None)


def compute_max_labels_per_page(max_label_bytes: int) -> int:
    return _MAX_PAGE_LABEL_BYTES // (max_label_bytes + _LABEL_OVERHEAD_BYTES)


def build_json_response(content: Any) -> Response:
    """Serialize `content` without response validation, which costs more than fetching the rows."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def _make_invalid_cursor_error() -> ProblemError:
    detail = (
        "cursor: it is malformed, or was issued for other filters or another resource. Send the "
        "same filters, or omit cursor. An alias can move between pages, so use the id."
    )
    return ProblemError(422, "invalid_cursor", detail)

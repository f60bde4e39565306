"""Reads Parquet timestamps whose time zone is a fixed offset that Polars rejects, such as +05:30.

Polars panics on such a zone unless a process-wide environment variable disables its validation. The
stored values are UTC, and only the Arrow schema in the footer names the zone. So Polars scans a
copy whose schema says UTC, and the offsets are applied afterwards.
"""

import base64
import mmap
import re
import shutil
import struct
import tempfile
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import polars as pl

_FIXED_OFFSET_PATTERN = re.compile(r"(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?")
_UTC_STRING = struct.pack("<I4s", 3, b"UTC")  # a FlatBuffers string: length, bytes and NUL
_CONTINUATION_MARKER = b"\xff\xff\xff\xff"
# Field indices and a type id, from Message.fbs and Schema.fbs of the Arrow format.
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_FIELD_NAME = 0
_FIELD_TYPE_ID = 2
_FIELD_TYPE = 3
_FIELD_CHILDREN = 5
_TIMESTAMP_ZONE = 1
_TIMESTAMP_TYPE_ID = 10
_STRUCT_TYPE_ID = 13


class _FlatBufferNode(NamedTuple):
    """A table, vector or string at `offset` in a FlatBuffers message."""

    buffer: bytes
    offset: int

    def _unpack(self, struct_format: str, offset: int) -> int:
        return int(struct.unpack_from(struct_format, self.buffer, offset)[0])

    def dereference(self, offset: int) -> _FlatBufferNode:
        return _FlatBufferNode(self.buffer, offset + self._unpack("<I", offset))

    def _find_field(self, index: int) -> int | None:
        vtable = self.offset - self._unpack("<i", self.offset)
        entry = 4 + 2 * index
        if entry >= self._unpack("<H", vtable):
            return None
        field_offset = self._unpack("<H", vtable + entry)
        return self.offset + field_offset if field_offset else None

    def get_byte(self, index: int) -> int:
        offset = self._find_field(index)
        return 0 if offset is None else self._unpack("B", offset)

    def get_child(self, index: int) -> _FlatBufferNode | None:
        offset = self._find_field(index)
        return None if offset is None else self.dereference(offset)

    def iter_tables(self, index: int) -> Iterator[_FlatBufferNode]:
        if vector := self.get_child(index):
            for element in range(self._unpack("<I", vector.offset)):
                yield self.dereference(vector.offset + 4 + 4 * element)

    def decode_string(self) -> str:
        start = self.offset + 4
        return self.buffer[start : start + self._unpack("<I", self.offset)].decode(errors="replace")


def _iter_zones(field: _FlatBufferNode, column_name: str) -> Iterator[tuple[str, _FlatBufferNode]]:
    """Yield each time zone in `field`, with the name that its column has after unnesting."""
    type_id = field.get_byte(_FIELD_TYPE_ID)
    field_type = field.get_child(_FIELD_TYPE)
    if type_id == _TIMESTAMP_TYPE_ID and field_type:
        zone = field_type.get_child(_TIMESTAMP_ZONE)
        if zone:
            yield column_name, zone
    for child in field.iter_tables(_FIELD_CHILDREN):
        suffix = f".{_get_field_name(child)}" if type_id == _STRUCT_TYPE_ID else ""
        yield from _iter_zones(child, column_name + suffix)


def _get_field_name(field: _FlatBufferNode) -> str:
    name = field.get_child(_FIELD_NAME)
    return name.decode_string() if name else ""


def _is_unsupported_offset(zone: str) -> bool:
    if not _FIXED_OFFSET_PATTERN.fullmatch(zone):
        return False
    try:
        pl.Series(dtype=pl.Datetime("us", zone))
    except pl.exceptions.ComputeError:
        return True
    return False


def _replace_unsupported_zones(schema: bytes) -> tuple[bytes, dict[str, str]]:
    """Return the Arrow `schema` with UTC for each unsupported offset, and the offsets by column."""
    if not re.search(rb"[-+]\d\d(:?\d\d)?\0", schema):
        return schema, {}
    root_offset = 8 if schema.startswith(_CONTINUATION_MARKER) else 4
    message = _FlatBufferNode(schema, root_offset).dereference(root_offset)
    header = message.get_child(_MESSAGE_HEADER)
    patched_schema = bytearray(schema)
    zones_by_column = {}
    fields = header.iter_tables(_SCHEMA_FIELDS) if header else ()
    for field in fields:
        for column_name, zone in _iter_zones(field, _get_field_name(field)):
            if _is_unsupported_offset(zone.decode_string()):
                zones_by_column[column_name] = zone.decode_string()
                patched_schema[zone.offset : zone.offset + len(_UTC_STRING)] = _UTC_STRING
    return bytes(patched_schema), zones_by_column


def scan_parquet(path: Path) -> tuple[pl.LazyFrame, dict[str, str]]:
    """Scan `path`. Also return the fixed offsets that were replaced with UTC, by column name."""
    encoded_schema = pl.read_parquet_metadata(path).get("ARROW:schema", "").encode()
    schema, zones_by_column = _replace_unsupported_zones(base64.b64decode(encoded_schema))
    if not zones_by_column:
        return pl.scan_parquet(path, glob=False), {}
    with path.open("rb") as source, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        with mmap.mmap(copy.fileno(), 0) as content:
            # The schema keeps its length, so the rest of the footer stays valid.
            content.seek(content.rfind(encoded_schema))
            content.write(base64.b64encode(schema))
        copy.seek(0)
        # Polars duplicates the descriptor, so the copy lives as long as the scan.
        return pl.scan_parquet(copy), zones_by_column


def format_local_times(frame: pl.DataFrame, zones_by_column: Mapping[str, str]) -> pl.DataFrame:
    """Replace the UTC columns in `zones_by_column` with text: the local time and its offset."""
    for name, zone in zones_by_column.items():
        match = _FIXED_OFFSET_PATTERN.fullmatch(zone)
        if match and frame.schema.get(name) == pl.Datetime:
            sign, hours, minutes = match.groups(default="00")
            offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
            local_times = frame[name].dt.replace_time_zone(None) + offset
            texts = local_times.cast(pl.String) + f"{sign}{hours}:{minutes}"
            frame = frame.with_columns(texts.alias(name))
    return frame

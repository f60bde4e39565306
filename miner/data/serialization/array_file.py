"""The array file format: consecutive NumPy `.npy` arrays in one file.

The first array is JSON with the format version, the names of the other arrays, and any JSON values.
From version 2, a checksum trailer ends the file. Version 3 adds fields to a dataset's files.
"""

import contextlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.lib import format as npy

from miner.data.ragged_array import RaggedArray, decode_strings
from miner.data.serialization import format_v1
from miner.data.serialization.checksums import (
    TRAILER_BYTES,
    compute_checksum,
    has_valid_checksum,
    make_checksum_trailer,
)
from miner.errors import CorruptFileError

FORMAT_VERSION = 3
_ALIGNMENT = 64
ArrayField = np.ndarray | pl.Series | RaggedArray


class ArrayFile(NamedTuple):
    """An open array file. Its arrays are memory-mapped copy-on-write."""

    arrays: dict[str, np.ndarray]
    values: dict[str, Any]
    version: int

    @property
    def has_checksum(self) -> bool:
        return self.version != format_v1.VERSION

    def get_ragged_array(self, name: str) -> RaggedArray:
        return RaggedArray(self.arrays[f"{name}.starts"], self.arrays[f"{name}.values"])

    def get_strings(self, name: str) -> pl.Series:
        text = self.arrays[f"{name}.text"]
        if self.version == format_v1.VERSION:
            return format_v1.decode_strings(text)
        return decode_strings(text, self.arrays[f"{name}.starts"])


def _flatten_field(name: str, field: ArrayField) -> dict[str, np.ndarray]:
    """Return the arrays that store `field`. The name suffixes are part of the format."""
    if isinstance(field, RaggedArray):
        return {f"{name}.starts": field.offsets, f"{name}.values": field.values}
    if isinstance(field, np.ndarray):
        return {name: field}
    starts = np.zeros(len(field) + 1, np.int64)
    np.cumsum(field.str.len_bytes().to_numpy(), out=starts[1:])
    text = field.str.join("").cast(pl.Binary).item()
    return {f"{name}.starts": starts, f"{name}.text": np.frombuffer(text, np.uint8)}


def save_arrays(path: Path, fields: Mapping[str, ArrayField], values: Mapping[str, Any]) -> None:
    """Write `fields` and the JSON `values` to `path`. A series must hold non-null strings."""
    arrays = {
        key: array
        for name, field in fields.items()
        for key, array in _flatten_field(name, field).items()
    }
    manifest = json.dumps(
        {"version": FORMAT_VERSION, "arrays": list(arrays), "values": values}
    ).encode()
    checksum = 0
    with path.open("wb") as file:
        for array in map(
            np.ascontiguousarray, (np.frombuffer(manifest, np.uint8), *arrays.values())
        ):
            header = io.BytesIO()
            npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(array))
            array_bytes = array.reshape(-1).view(np.uint8)
            padding = bytes(-array.nbytes % _ALIGNMENT)
            for chunk in (header.getvalue(), array_bytes.data, padding):
                file.write(chunk)
                checksum = compute_checksum(chunk, checksum)
        file.write(make_checksum_trailer(checksum))


def open_arrays(path: Path) -> ArrayFile:
    """Verify and map an array file. Format 1 has no checksum, so the caller must validate it."""
    if has_valid_checksum(path):
        return _map_file(path, trailing_bytes=TRAILER_BYTES)
    # NumPy's header parser raises many exception types on corrupt input.
    with contextlib.suppress(Exception):
        file = _map_file(path, trailing_bytes=0)
        if not file.has_checksum:
            return file
    raise CorruptFileError(f"The file {path.name!r} does not match its checksum.")


def is_valid_array_file(path: Path) -> bool:
    with contextlib.suppress(CorruptFileError):
        return has_valid_checksum(path) or bool(open_arrays(path))
    return False


def _map_file(path: Path, trailing_bytes: int) -> ArrayFile:
    content = np.asarray(np.memmap(path, np.uint8, "c"))
    arrays = []
    with path.open("rb") as file:
        while file.tell() < len(content) - trailing_bytes:
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            size = int(np.prod(shape)) * dtype.itemsize
            arrays.append(content[file.tell() : file.tell() + size].view(dtype).reshape(shape))
            file.seek(size + -size % _ALIGNMENT, 1)
    manifest = json.loads(arrays[0].tobytes())
    if manifest["version"] > FORMAT_VERSION:
        raise ValueError(
            f"{path.name} has format version {manifest['version']}; upgrade Basketrie."
        )
    arrays_by_name = dict(zip(manifest["arrays"], arrays[1:], strict=True))
    return ArrayFile(arrays_by_name, manifest["values"], manifest["version"])

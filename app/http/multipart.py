"""Streams a multipart form: its file to disk, and its fields into option models."""

import hashlib
import json
import typing
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from app.http.body_limit import MAX_JSON_BYTES, make_upload_too_large_error
from app.problems import ProblemError, make_invalid_parameters_error
from miner.data.serialization.checksums import compute_checksum
from miner.options_base import Options, Trait, describe_unknown_parameter

_BUFFER_BYTES = 1 << 20
_MAX_FILENAME_LENGTH = 200
_USAGE_HINT = "Send multipart/form-data with a part named file, as curl -F file=@baskets.csv does."


def is_list_field(model: type[Options], name: str) -> bool:
    return typing.get_origin(model.model_fields[name].annotation) in (tuple, dict)


class UploadForm:
    """Accumulates the parts that a `MultipartParser` emits."""

    def __init__(self, file: IO[bytes], max_file_bytes: int, *, compute_sha256: bool) -> None:
        self.filename = ""
        self.file_count = 0
        self.size_bytes = 0
        self.checksum = 0
        self.sha256 = hashlib.sha256()
        self.is_complete = False
        self._file = file
        self._max_file_bytes = max_file_bytes
        self._compute_sha256 = compute_sha256
        self._fields: list[tuple[str, bytearray]] = []
        self._field_bytes = 0
        self._part_headers = bytearray()
        self._is_file_part = False

    def create_parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_part_begin": self._part_headers.clear,
                "on_header_field": self._append_header_data,
                "on_header_value": self._append_header_data,
                "on_header_end": lambda: self._part_headers.extend(b"\n"),
                "on_headers_finished": self._start_part,
                "on_part_data": self._append_part_data,
                "on_end": self._mark_complete,
            },
        )

    def _mark_complete(self) -> None:
        self.is_complete = True

    def _append_header_data(self, data: bytes, start: int, end: int) -> None:
        self._count_field_bytes(end - start)
        self._part_headers += data[start:end]

    def _count_field_bytes(self, byte_count: int) -> None:
        self._field_bytes += byte_count
        if self._field_bytes > MAX_JSON_BYTES:
            detail = (
                f"The form's fields other than file exceed {MAX_JSON_BYTES:,} bytes. {_USAGE_HINT}"
            )
            raise ProblemError(413, "form_too_large", detail)

    def _start_part(self) -> None:
        lines = bytes(self._part_headers).split(b"\n")
        disposition = next(
            (line for line in lines if line.lower().startswith(b"content-disposition")), b""
        )
        _, parameters = parse_options_header(disposition)
        name = parameters.get(b"name", b"").decode(errors="replace")
        self._is_file_part = name == "file" and b"filename" in parameters
        if self._is_file_part:
            self.file_count += 1
            self.filename = _sanitize_filename(parameters[b"filename"].decode(errors="replace"))
        else:
            self._fields.append((name, bytearray()))

    def _append_part_data(self, data: bytes, start: int, end: int) -> None:
        chunk = memoryview(data)[start:end]
        if not self._is_file_part:
            self._count_field_bytes(len(chunk))
            _, value = self._fields[-1]
            value.extend(chunk)
            return
        self.size_bytes += len(chunk)
        if self.size_bytes > self._max_file_bytes:
            raise make_upload_too_large_error(self._max_file_bytes)
        self._file.write(chunk)
        self.checksum = compute_checksum(chunk, self.checksum)
        if self._compute_sha256:
            self.sha256.update(chunk)

    def parse_options(self, *models: type[Options]) -> list[Any]:
        """Return an instance of each model, from the fields that it declares.

        An empty field counts as absent. A list is a repeated field, or one JSON array.
        """
        models_by_field = {name: model for model in models for name in model.model_fields}
        values_by_model: dict[type[Options], dict[str, Any]] = {model: {} for model in models}
        for name, raw_value in self._fields:
            if name not in models_by_field:
                detail = describe_unknown_parameter(name, models_by_field)
                raise make_invalid_parameters_error(detail)
            if not raw_value:
                continue
            model = models_by_field[name]
            if name in model.get_field_names(Trait.NEEDS_JSON):
                raise make_invalid_parameters_error(
                    f"{name} cannot go in a form. Upload to /v1/datasets, then send JSON to "
                    "/v1/jobs."
                )
            values = values_by_model[model]
            text = raw_value.decode(errors="surrogateescape")
            if is_list_field(model, name) or name in model.get_field_names(Trait.REPEATABLE):
                values.setdefault(name, []).extend(_parse_list_field(text))
            elif values.setdefault(name, text) != text:
                raise make_invalid_parameters_error(
                    f"{name} is given twice, with different values."
                )
        return [model.parse(values) for model, values in values_by_model.items()]


def _parse_list_field(text: str) -> Iterable[Any]:
    try:
        return json.loads(text) if text.startswith(('["', "[]")) else [text]
    except ValueError, RecursionError:
        return [text]


def _sanitize_filename(filename: str) -> str:
    """Return the base name without control characters. It is for display, never for a path."""
    base_name = filename.replace("\\", "/").rpartition("/")[2]
    printable_name = "".join(
        character for character in base_name if not unicodedata.category(character).startswith("C")
    )
    return printable_name[:_MAX_FILENAME_LENGTH] or "upload"


async def receive_form(
    request: Request,
    path: Path,
    *,
    max_file_bytes: int,
    compute_sha256: bool,
    reserve_bytes: Callable[[int], None],
) -> UploadForm:
    """Parse the request's form, and write its file to `path`.

    `reserve_bytes` is called with a lower bound of the file's size, and may raise to reject it.
    """
    reserve_bytes(int(request.headers.get("content-length", 0)) - MAX_JSON_BYTES)
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not parameters.get(b"boundary"):
        raise ProblemError(415, "not_multipart", _USAGE_HINT)
    with path.open("wb") as file:
        form = UploadForm(file, max_file_bytes, compute_sha256=compute_sha256)
        buffer = bytearray()
        try:
            parser = form.create_parser(parameters[b"boundary"])
            async for chunk in request.stream():
                buffer += chunk
                if len(buffer) >= _BUFFER_BYTES or not chunk:
                    await run_in_threadpool(parser.write, bytes(buffer))
                    buffer.clear()
                    reserve_bytes(form.size_bytes)
        except (FormParserError, ValueError) as error:
            detail = f"The form is malformed: {error}. {_USAGE_HINT}"
            raise ProblemError(400, "malformed_form", detail) from None
    if form.file_count != 1:
        raise make_invalid_parameters_error(
            f"file: the form holds {form.file_count} files and needs one. {_USAGE_HINT}"
        )
    if not form.is_complete:
        detail = "The form ends before its last boundary, so the upload was cut off."
        raise ProblemError(400, "malformed_form", detail)
    return form

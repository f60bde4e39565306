"""Dumps and restores a release's data, and replays and compares its recorded responses.

A release's directory, named for its schema revision, is created by `record.py` and never edited:

    sources/                the files that were uploaded
    sqlite/, postgresql/    dump.sql, the store's files/, answers.json and, from 0004, a backup/
    docs/, examples/        the docs' runnable examples, and the files that they read
"""

import contextlib
import io
import json
import math
import re
import shutil
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
import sqlalchemy as sa

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
DATABASES = {"sqlite": "embedded", "postgresql": "production"}


def extract_examples(page):
    """Return the `bash` and `python` blocks of a page. Blocks fenced as `sh` are not run."""
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def connect_sqlite(stack):
    return contextlib.closing(sqlite3.connect(stack.engine.url.database))


def dump_state(stack, directory):
    shutil.copytree(stack.directory / "data" / "files", directory / "files")
    if stack.postgres:
        path = stack.postgres.directory / "dump.sql"
        stack.postgres.run("pg_dump", "--no-owner", "-f", str(path), stack.database_url)
        # Comments name the machine's build, and an older psql does not know \restrict.
        text = re.sub(r"^(--.*|\\(un)?restrict .*|)\n", "", path.read_text(), flags=re.MULTILINE)
    else:
        with connect_sqlite(stack) as connection:
            lines = ["PRAGMA page_size=32768;", *connection.iterdump(), ""]
        text = re.sub(r"(?<=,)Inf\b", "9e999", "\n".join(lines))  # SQLite cannot read its own Inf.
    (directory / "dump.sql").write_text(text)


def restore_state(stack, directory):
    shutil.copytree(directory / "files", stack.directory / "data" / "files")
    if stack.postgres:
        path = shutil.copy(directory / "dump.sql", stack.postgres.directory)  # readable by its user
        stack.postgres.run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", path, stack.database_url)
    else:
        with connect_sqlite(stack) as connection:
            connection.executescript((directory / "dump.sql").read_text())


def send_request(stack, sources, request, **query):
    """Send `request`, which holds httpx's arguments and, as `file`, the name of a source."""
    arguments = {"method": "GET"} | request | {"params": request.get("params", {}) | query}
    if name := arguments.pop("file", None):
        arguments["files"] = {"file": (name, (sources / name).read_bytes())}
    return stack.client.request(**arguments)


def fetch_normalized_response(stack, request):
    """Return the response as JSON values, with all pages joined and without message text."""
    response = send_request(stack, None, request)
    if not response.is_success:
        return {"status": response.status_code, "code": response.json()["code"]}
    match request.get("params", {}).get("format"):
        case "csv":
            return to_json_value(pl.read_csv(response.content).to_dicts())
        case "parquet":
            return to_json_value(pl.read_parquet(io.BytesIO(response.content)).to_dicts())
        case "jsonl":
            return [json.loads(line) for line in response.text.splitlines()]
        case "pmml":
            model = ElementTree.fromstring(response.content).find("{*}AssociationModel")
            return [{"tag": node.tag.partition("}")[2], **node.attrib} for node in model.iter()]
        case "fimi" | "spmf":
            return response.text.splitlines()
    body = response.json()
    if "next_cursor" in body:
        return stack.get_all_pages(request["url"], **request.get("params", {}))
    for reason in body.get("reasons", ()):
        del reason["detail"]
    return body


def query_rows(stack, query):
    with stack.engine.connect() as connection:
        return to_json_value([dict(row) for row in connection.execute(sa.text(query)).mappings()])


def to_json_value(value):
    match value:
        case dict():
            return {name: to_json_value(element) for name, element in value.items()}
        case list():
            return [to_json_value(element) for element in value]
        case datetime():
            return value.astimezone(UTC).isoformat()
        case float() if not math.isfinite(value):
            return str(value)
        case str() if value.startswith(("{", "[")):  # SQLite's JSON
            return json.loads(value)
    return value


def drop_added_fields(old, new):
    """Return `new` without the fields that `old` lacks, so that the two can be compared."""
    match old, new:
        case dict(), dict():
            return {name: drop_added_fields(old[name], new[name]) for name in old if name in new}
        case list(), list():
            return [*map(drop_added_fields, old, new, strict=False), *new[len(old) :]]
        case float(), float() if new == pytest.approx(old, rel=1e-12, abs=0):
            return old
    return new

"""Generated clients depend on the schema's operation ids, component names and structure.

After an intended change, run `python -m tests.service.test_openapi_snapshot` and review the diff.
"""

import json
import tempfile
from pathlib import Path

from app.application import create_app
from app.container import ServiceContainer
from app.settings import Settings

SNAPSHOT_PATH = Path(__file__).with_name("openapi_snapshot.json")
PROSE_KEYS = ("description", "summary", "version")


def strip_prose(value):
    if isinstance(value, dict):
        return {
            key: strip_prose(child)
            for key, child in value.items()
            if not (key in PROSE_KEYS and isinstance(child, str))
        }
    return list(map(strip_prose, value)) if isinstance(value, list) else value


def build_schema(data_directory):
    app = create_app(ServiceContainer(Settings(data_dir=data_directory)), needs_keys=False)
    return strip_prose(json.loads(json.dumps(app.openapi())))


def test_schema_matches_the_snapshot(tmp_path):
    assert build_schema(tmp_path) == json.loads(SNAPSHOT_PATH.read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        schema = build_schema(Path(directory))
    SNAPSHOT_PATH.write_text(json.dumps(schema, indent=1, sort_keys=True) + "\n")

"""The Compose file, as Compose renders it. No container is run."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.conftest import ROOT
from tests.service.conftest import find_executable

SERVICES = ("api", "worker", "migrate")


@pytest.fixture
def render_services(tmp_path):
    for name in ("docker-compose.yml", "docker-compose.env"):
        shutil.copy(ROOT / name, tmp_path)

    def render(dotenv, **shell_variables):
        lines = [f"{name}='{value}'\n" for name, value in dotenv.items()]
        (tmp_path / ".env").write_text("".join(lines))
        output = subprocess.check_output(
            [find_executable("docker-compose"), "config", "--format", "json"],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), **shell_variables},
        )
        return json.loads(output)["services"]

    return render


def test_bundled_servers_are_the_default_regardless_of_shell_variables(render_services):
    services = render_services(
        {"POSTGRES_PASSWORD": "secret"}, BASKETRIE_DATABASE_URL="postgresql://localhost/other"
    )
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "secret"
    expected = {
        "BASKETRIE_DATABASE_URL": "postgresql://basketrie@postgres/basketrie",
        "BASKETRIE_BROKER_URL": "redis://redis:6379/0",
        "PGPASSWORD": "secret",
    }
    for name in SERVICES:
        assert services[name]["environment"].items() >= expected.items()


def test_dotenv_overrides_the_urls_and_the_password(render_services):
    overrides = {
        "BASKETRIE_DATABASE_URL": "postgresql://shop@db.example.org/shop?sslmode=require",
        "BASKETRIE_BROKER_URL": "rediss://cache.example.org/2",
        "PGPASSWORD": "other",
    }
    services = render_services({"POSTGRES_PASSWORD": "secret", **overrides})
    for name in SERVICES:
        assert services[name]["environment"].items() >= overrides.items()


def test_documented_backups_go_to_a_volume_that_the_image_user_owns(render_services):
    services = render_services({"POSTGRES_PASSWORD": "secret"})
    operations_page = (ROOT / "docs/operations.md").read_text()
    commands = re.findall(r"compose run --rm (\w+) (backup|restore) (/\w+)/", operations_page)
    assert [command for _, command, _ in commands] == ["backup", "restore"]
    owned_directories = re.search(
        r"install -d -o basketrie -m 700 (.+)", (ROOT / "Dockerfile").read_text()
    )
    for name, _, directory in commands:
        mounts = {mount["target"]: mount["type"] for mount in services[name]["volumes"]}
        assert mounts == {"/data": "volume", directory: "volume"}
        assert directory in owned_directories[1].split()
        # A restore needs a database that nothing has migrated or is serving.
        assert list(services[name]["depends_on"]) == ["postgres"]

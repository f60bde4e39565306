"""Every kind of install works beside a project whose packages have the same names as ours."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.conftest import ROOT
from tests.service.conftest import EXAMPLE_PATH
from tests.stack import wait_until

CONFLICTING_PACKAGES = {
    f"{name}/__init__.py": "OWNER = 'shop'" for name in ("app", "migrations", "worker")
}
# Release 0.1.0 had its packages at the top, and its command began in one of them.
OLD_LAYOUT = dict.fromkeys(
    [*CONFLICTING_PACKAGES, "app/cli/main.py", "miner/__init__.py", "miner/jit.py"], ""
)
OLD_COMMAND = "[console_scripts]\nbasketrie = app.cli.main:main"


def run_checked(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_stub_wheel(directory, name, files, entry_points=""):
    metadata_files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 0",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": entry_points,
    }
    files = files | {f"{name}-0.dist-info/{file}": text for file, text in metadata_files.items()}
    files[f"{name}-0.dist-info/RECORD"] = "".join(f"{file},,\n" for file in files)
    with zipfile.ZipFile(directory / f"{name}-0-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)
    return wheel.filename


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True)
        (directory / name).write_text(text)
    return directory


def copy_checkout(directory):
    shutil.copytree(
        ROOT, directory, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__")
    )
    return directory


def build_wheel(source, directory, *options):
    run_checked(sys.executable, "-m", "build", "--no-isolation", *options, "-o", directory, source)
    (wheel,) = directory.glob("*.whl")
    return wheel


class Environment:
    """A virtual environment that reuses this one's dependencies, but not its editable install."""

    def __init__(self, directory):
        venv.create(directory, symlinks=True)
        self.directory = directory
        self.bin_directory = directory / "bin"
        self.site_packages = Path(sysconfig.get_path("purelib", vars={"base": directory}))
        host_site_packages = (path for path in sys.path if path.endswith("-packages"))
        (self.site_packages / "borrowed.pth").write_text("\n".join(host_site_packages))

    def run_python(self, *arguments):
        return run_checked(self.bin_directory / "python", *arguments, cwd=self.directory)

    def install(self, *requirement):
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--force-reinstall"]
        self.run_python("-m", "pip", "install", *options, *requirement)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist."""
    directory = tmp_path_factory.mktemp("wheel")
    return build_wheel(copy_checkout(directory / "source"), directory)


@pytest.fixture(scope="module", params=["wheel", "git", "editable"])
def installed(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    environment = Environment(directory / "environment")
    shop = build_stub_wheel(directory, "shop", CONFLICTING_PACKAGES)
    if request.param == "editable":
        environment.install(shop, "--editable", ROOT)
        return environment
    if request.param == "wheel":  # over the old layout, and before the other project
        environment.install(build_stub_wheel(directory, "basketrie", OLD_LAYOUT, OLD_COMMAND))
        environment.install(request.getfixturevalue("wheel"))
        assert not [
            file
            for file in CONFLICTING_PACKAGES
            if (environment.site_packages / file).parent.exists()
        ]
        environment.install(shop)
    else:  # after the other project
        copy = copy_checkout(directory / "source")
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
            run_checked("git", *command, cwd=copy)
        environment.install(shop)
        environment.install(f"git+{copy.as_uri()}")
        shutil.rmtree(copy)
    return environment


@pytest.fixture
def new_installed_stack(installed, new_stack, tmp_path):
    """The other project is also on PYTHONPATH, and in the working directory."""

    def create_stack(mode):
        stack = new_stack(mode, program=installed.bin_directory / "basketrie", empty_database=True)
        write_files(stack.directory, CONFLICTING_PACKAGES | {"miner/__init__.py": ""})
        stack.environment |= {"PYTHONPATH": str(write_files(tmp_path, CONFLICTING_PACKAGES))}
        return stack

    return create_stack


def test_wheel_has_only_basketrie_and_miner_at_top_level(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"basketrie", "miner"}


@pytest.mark.parametrize("name", ["celery", "kombu", "llvmlite", "numba", "psycopg"])
def test_libraries_with_private_api_use_are_pinned_to_a_minor_version(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    specifiers = {item.name: item.specifier for item in map(Requirement, project["dependencies"])}
    version = Version(metadata.version(name))
    assert version in specifiers[name]
    assert f"{version.major}.{version.minor + 1}" not in specifiers[name]


def test_docker_context_builds_the_same_wheel(wheel, tmp_path):
    context = copy_checkout(tmp_path / "context")
    included_paths = (ROOT / ".dockerignore").read_text().split()
    for path in list(context.iterdir()):
        if f"!{path.name}" not in included_paths:
            path.rename(tmp_path / path.name)
    context_wheel = build_wheel(context, tmp_path, "--wheel")
    with zipfile.ZipFile(wheel) as from_sdist, zipfile.ZipFile(context_wheel) as from_context:
        assert sorted(from_context.namelist()) == sorted(from_sdist.namelist())


def test_other_project_keeps_its_packages_and_can_use_the_library(installed):
    script = """
import basketrie, miner
import app, migrations, worker
print(app.OWNER, migrations.OWNER, worker.OWNER)
print(miner.count(miner.Transactions.from_baskets([["a", "b"], ["a"]]), min_count=1))
"""
    command = [installed.bin_directory / "python", "-c", script]
    output = run_checked(*command, cwd=installed.directory)
    assert output == "shop shop shop\n{1: 2, 2: 1}\n"


def test_command_and_embedded_server_work(new_installed_stack):
    stack = new_installed_stack("embedded").start()
    job = stack.mine(stack.upload(EXAMPLE_PATH), min_support=0.1)
    output = stack.run_command("mine", str(EXAMPLE_PATH), "--min-support", "0.1").stdout
    assert job["itemset_count"] == len(output.splitlines()) - 1 > 0
    assert "<title>" in stack.client.get("/").text
    assert stack.client.get("/web/example.csv").content == EXAMPLE_PATH.read_bytes()


def test_basketrie_and_celery_worker_commands_work(installed, new_installed_stack):
    stack = new_installed_stack("production")
    stack.run_command("migrate")
    stack.use_key(stack.create_key("first"))
    dataset = stack.start().upload(EXAMPLE_PATH)
    assert stack.mine(dataset, min_support=0.1)["status"] == "succeeded"
    stack.workers[0].popen.terminate()
    assert stack.workers[0].popen.wait(60) == 0

    # Like Celery's own script, which this environment lacks because it reuses our Celery.
    celery = [installed.bin_directory / "python", "-P", "-m", "celery"]
    stack.spawn("celery", *celery, "-A", "basketrie.worker", "worker")
    job = stack.submit(dataset, min_support=0.1)
    wait_until(lambda: stack.get_job(job["id"])["status"] == "succeeded")

"""Server processes on loopback, started for the tests and the benchmarks."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import psutil
import sqlalchemy as sa

BASKETRIE = str(Path(sys.executable).with_name("basketrie"))
# Every other table must be empty after all datasets are deleted.
PERSISTENT_TABLES = {"alembic_version", "api_keys", "job_totals", "owners", "webhooks", "workers"}


def find_free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def wait_until(condition: Callable[[], Any], timeout_seconds: float = 60) -> Any:
    """Poll `condition` and return its first true value."""
    start_time = time.monotonic()
    while not (value := condition()):
        if (elapsed_seconds := time.monotonic() - start_time) > timeout_seconds:
            raise TimeoutError(f"The condition is still false after {timeout_seconds} s.")
        time.sleep(min(0.02 + elapsed_seconds / 30, 0.2))  # Back off: polling competes for the CPU.
    return value


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_postgres_directory() -> Path | None:
    initdb_path = shutil.which("initdb")
    debian_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if initdb_path:
        return Path(initdb_path).resolve().parent
    return debian_paths[-1].parent if debian_paths else None


class ManagedProcess:
    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self.log = log
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )

    def list_descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.popen.pid).children(recursive=True)

    def signal_group(self, signal_number: int) -> None:
        """Send a signal to the process and its descendants, which share its process group."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal_number)

    def kill(self) -> None:
        self.signal_group(signal.SIGKILL)
        self.popen.wait()


class PostgresServer:
    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="basketrie-pg-"))
        self.port = find_free_port()
        self.migrated_template: tuple[str, str] | None = None  # database URL and API key
        self._process_options: dict[str, Any] = {"cwd": self.directory}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._process_options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        self.run(
            "initdb",
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )
        self.start()

    def run(self, program: str, *arguments: str) -> None:
        command = [f"{find_postgres_directory()}/{program}", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._process_options)

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self.directory} -N 300"
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self) -> None:
        self.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def create_database(self, template: str = "template1") -> str:
        """Copy the database `template`, a name or a URL, and return the URL of the copy."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        server = ("-h", "127.0.0.1", "-p", str(self.port))
        self.run("createdb", *server, "-U", "postgres", "-T", template.rpartition("/")[2], name)
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.directory)


class FakeClock:
    """Shifts the wall clock of processes that get its `environment`, through libfaketime."""

    def __init__(self, offset_path: Path) -> None:
        self._offset_path = offset_path
        self.set(0)
        # libfaketime 0.9.10 breaks the system call behind `time.sleep`.
        sleep_patch = (
            "import select, time; time.sleep = lambda s: select.select([], [], [], s) and None"
        )
        (offset_path.parent / "sitecustomize.py").write_text(sleep_patch)
        self.environment = {
            "PYTHONPATH": str(offset_path.parent),
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(offset_path),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # The fix makes threads spin on the GIL.
            "NO_FAKE_STAT": "1",
        }

    def set(self, seconds_ahead: int) -> None:
        self._offset_path.with_suffix(".new").write_text(f"{seconds_ahead:+}\n")
        self._offset_path.with_suffix(".new").replace(self._offset_path)


class Stack:
    """A deployment: embedded or, given `postgres`, with a database there, Redis and a worker."""

    def __init__(
        self,
        directory: Path,
        postgres: PostgresServer | None = None,
        *,
        program: Any = BASKETRIE,
        empty_database: Any = False,
        **settings: object,
    ) -> None:
        self.directory = directory
        self.postgres = postgres
        self.port = find_free_port()
        self.program = str(program)
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("BASKETRIE_", "AWS_"))
        }
        self.processes: list[ManagedProcess] = []
        self.workers: list[ManagedProcess] = []
        self.serve_options: list[str] = []  # additional options of `basketrie serve`
        self.configure(data_dir=directory / "data", **settings)
        self.database_url = f"sqlite:///{directory}/data/basketrie.db"
        self.key = None
        if postgres:
            is_default_install = program == BASKETRIE and "database_schema" not in settings
            self.add_broker()
            self._add_database(postgres, empty_database, is_default_install and not empty_database)
        self.engine = sa.create_engine(
            self.database_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool
        )
        self.client = self.create_client(self.key)

    def _add_database(self, postgres: PostgresServer, is_empty: bool, use_template: bool) -> None:
        """Create the database. Copying a migrated template saves running two commands."""
        if use_template and postgres.migrated_template:
            template_url, self.key = postgres.migrated_template
            self.database_url = postgres.create_database(template_url)
        else:
            self.database_url = postgres.create_database()
        self.configure(database_url=self.database_url)
        if not (self.key or is_empty):
            self.run_command("migrate")
            self.key = self.create_key("first")
            if use_template:
                postgres.migrated_template = postgres.create_database(self.database_url), self.key

    def configure(self, **settings: object) -> None:
        self.environment |= {
            f"BASKETRIE_{name.upper()}": str(value) for name, value in settings.items()
        }

    def run_command(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *arguments],
            env=self.environment,
            cwd=self.directory,
            capture_output=True,
            text=True,
            check=check,
            timeout=120,
        )

    def create_key(self, owner: str) -> str:
        return self.run_command("keys", "create", owner).stdout.strip()

    def use_key(self, key: str) -> None:
        self.key = key
        self.client.headers["Authorization"] = f"Bearer {key}"

    def create_client(self, key: str | None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        limits = httpx.Limits(max_connections=None, keepalive_expiry=2)
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=180, trust_env=False, limits=limits
        )

    def spawn(self, name: str, *command: str, **environment: str) -> ManagedProcess:
        process = ManagedProcess(
            list(command),
            self.directory / f"{name}.log",
            env=self.environment | environment,
            cwd=self.directory,
        )
        self.processes.append(process)
        return process

    def add_broker(self) -> None:
        self.redis_port = find_free_port()
        self.configure(broker_url=f"redis://127.0.0.1:{self.redis_port}/0")
        self.start_redis()

    def start_redis(self) -> None:
        self.redis = self.spawn(
            "redis",
            "redis-server",
            "--port",
            str(self.redis_port),
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            LD_PRELOAD="",  # It hangs under libfaketime.
        )
        wait_until(lambda: is_listening(self.redis_port))

    def start_pgbouncer(self, executable: str) -> str:
        """Start PgBouncer in transaction mode, and return the database's URL through it."""
        assert self.postgres
        port = find_free_port()
        config_path = self.postgres.directory / f"pgbouncer-{port}.ini"
        config_path.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
            "server_round_robin = 1\n"
        )
        user_options = ["-u", "nobody"] if os.geteuid() == 0 else []
        self.spawn("pooler", executable, *user_options, str(config_path))
        wait_until(lambda: is_listening(port))
        return self.database_url.replace(f":{self.postgres.port}/", f":{port}/")

    def start_server(self) -> None:
        self.server = self.spawn(
            "server", self.program, "serve", "--port", str(self.port), *self.serve_options
        )
        wait_until(lambda: is_listening(self.port) or self.server.popen.poll() is not None, 300)
        if self.server.popen.poll() is not None:
            raise RuntimeError(self.server.log.read_text())

    def start_worker(self, *options: str, **environment: str) -> ManagedProcess:
        self.workers.append(self.spawn("worker", self.program, "worker", *options, **environment))
        return self.workers[-1]

    def start(self) -> Stack:
        if self.postgres:
            self.start_worker()
        self.start_server()
        self.wait_until_ready()
        return self

    def wait_until_ready(self) -> None:
        wait_until(lambda: self.client.get("/readyz").is_success, 300)

    def execute_sql(self, query: str, **values: object) -> list[Any]:
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(query), values)
            return list(result.all()) if result.returns_rows else []

    def count_rows(self, from_clause: str, **values: object) -> int:
        return int(self.execute_sql(f"SELECT count(*) FROM {from_clause}", **values)[0][0])

    def list_files(self) -> list[Path]:
        directory_entries = os.walk(self.directory / "data" / "files")  # tolerates deletions
        return [Path(parent, name) for parent, _, names in directory_entries for name in names]

    def read_logs(self) -> str:
        return "".join(path.read_text() for path in sorted(self.directory.glob("*.log")))

    def upload(self, content: bytes | Path, **options: Any) -> str:
        with (
            content.open("rb")
            if isinstance(content, Path)
            else contextlib.nullcontext(content) as file
        ):
            response = self.client.post(
                "/v1/datasets?wait=60", files={"file": ("data", file)}, data=options
            )
        return str(get_json_or_fail(response)["id"])

    def submit(self, dataset_id: str, wait: float = 0, **parameters: Any) -> dict[str, Any]:
        return get_json_or_fail(
            self.client.post(f"/v1/jobs?wait={wait}", json={"dataset_id": dataset_id, **parameters})
        )

    def get_job(self, job_id: str, wait: float = 0) -> dict[str, Any]:
        return get_json_or_fail(self.client.get(f"/v1/jobs/{job_id}?wait={wait}"))

    def wait_for_job(self, job_id: str, timeout_seconds: float = 300) -> dict[str, Any]:
        """Return the finished job. A single request may end before a slow machine has finished."""
        deadline = time.monotonic() + timeout_seconds
        while (job := self.get_job(job_id, 60))["status"] in ("queued", "running"):
            if time.monotonic() > deadline:
                raise AssertionError(f"The job has not finished after {timeout_seconds} s: {job}")
        return job

    def mine(self, dataset_id: str, **parameters: Any) -> dict[str, Any]:
        job = self.submit(dataset_id, 60, **parameters)
        return self.wait_for_job(job["id"]) if job["status"] in ("queued", "running") else job

    def get_all_pages(self, path: str, **query: Any) -> list[Any]:
        page = get_json_or_fail(self.client.get(path, params=query))
        rows = list(page["data"])
        while page["next_cursor"]:
            page = get_json_or_fail(
                self.client.get(path, params=query | {"cursor": page["next_cursor"]})
            )
            rows += page["data"]
        return rows

    def delete_all_datasets(self) -> None:
        for dataset in self.get_all_pages("/v1/datasets"):
            self.client.delete(f"/v1/datasets/{dataset['id']}?cascade=true").raise_for_status()

    def list_remaining_data(self) -> list[str]:
        """Return the nonempty tables and the stored files, or only `results` if it has rows."""
        with self.engine.connect() as connection:
            if connection.scalar(sa.text("SELECT count(*) FROM results")):
                return ["results"]  # Probing the row tables would scan every deleted row.
            tables = sorted(set(sa.inspect(connection).get_table_names()) - PERSISTENT_TABLES)
            queries = (f"SELECT '{table}' WHERE EXISTS (SELECT 1 FROM {table})" for table in tables)
            nonempty_tables = connection.scalars(sa.text(" UNION ALL ".join(queries)))
            return [*nonempty_tables, *map(str, self.list_files())]

    def close(self) -> None:
        self.client.close()
        for process in self.processes:
            process.kill()


def get_json_or_fail(response: httpx.Response) -> dict[str, Any]:
    if not response.is_success:
        raise AssertionError(f"{response.status_code} {response.text}")
    return dict(response.json())

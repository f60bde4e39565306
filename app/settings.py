"""Settings, from environment variables that start with `BASKETRIE_`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from miner.ingest.options import MAX_UNPACKED_BYTES
from miner.parameters import MAX_RESULTS

PositiveByteSize = Annotated[ByteSize, Field(gt=0)]
Durations = Annotated[tuple[PositiveFloat, ...], NoDecode, Field(min_length=1)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BASKETRIE_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("basketrie"))
    database_url: str | None = None
    database_schema: Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]{0,62}$")] | None = None
    database_timeout_seconds: PositiveFloat = 15
    broker_url: str | None = None
    storage_url: str | None = None
    cache_bytes: PositiveByteSize = ByteSize(10 * 2**30)

    max_upload_bytes: PositiveByteSize = ByteSize(2 * 2**30)
    max_unpacked_bytes: PositiveByteSize = ByteSize(MAX_UNPACKED_BYTES)
    max_owner_bytes: PositiveByteSize = ByteSize(100 * 2**30)
    upload_stall_seconds: PositiveFloat = 60
    # nginx and most load balancers time out a response, and an idle connection, after 60 seconds.
    max_wait_seconds: PositiveFloat = 55
    keep_alive_seconds: PositiveInt = 75
    max_results: Annotated[int, Field(gt=0, lt=2**31 - 1)] = MAX_RESULTS
    max_active_jobs: PositiveInt = 1000
    job_memory_bytes: PositiveByteSize = ByteSize(4 * 2**30)
    job_timeout_seconds: PositiveFloat = 3600
    question_timeout_seconds: PositiveFloat = 10
    lease_seconds: PositiveFloat = 30
    lease_renewal_seconds: PositiveFloat = 0.4
    task_retry_delay_seconds: PositiveFloat = 2
    task_stop_timeout_seconds: PositiveFloat = 5
    time_slice_seconds: Durations = (1, 5)
    worker_heartbeat_seconds: PositiveFloat = 3
    sweep_interval_seconds: PositiveFloat = 0.5
    deletion_retry_seconds: PositiveFloat = 30
    shutdown_grace_seconds: PositiveInt = 10
    webhook_retry_seconds: Durations = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 36_000)
    retention_days: PositiveFloat | None = None
    webhook_hosts: Annotated[tuple[str, ...], NoDecode] = ()

    worker_concurrency: PositiveInt = 1
    worker_threads: PositiveInt | None = None
    log_format: Literal["json", "text"] | None = None

    @field_validator("webhook_hosts", "webhook_retry_seconds", "time_slice_seconds", mode="before")
    @classmethod
    def _parse_list(cls, raw_value: Any) -> Any:
        """Split a comma-separated list, or a JSON array of strings."""
        if not isinstance(raw_value, str):
            return raw_value
        if raw_value.startswith('["') or raw_value == "[]":
            raw_value = raw_value[1:-1]
        entries = (entry.strip(' "').lower() for entry in raw_value.split(","))
        return tuple(entry for entry in entries if entry)

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, directory: Path) -> Path:
        return directory.expanduser().absolute()

    @property
    def is_embedded(self) -> bool:
        return self.broker_url is None

    def ensure_directory(self, name: str = "") -> Path:
        """Create and return a directory in `data_dir`, which only the current user can read."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.data_dir / name).mkdir(exist_ok=True)
        return self.data_dir / name

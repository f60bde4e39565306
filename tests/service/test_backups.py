"""`basketrie backup` under load, and `basketrie restore`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.conftest import EXAMPLE_PATH, MODES
from tests.stack import get_json_or_fail, wait_until


def run_failing_command(stack, *command):
    result = stack.run_command(*command, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize("mode", MODES)
def test_backup_under_load_restores_every_accepted_job(new_stack, tmp_path, mode):
    stack = new_stack(mode).start()
    stop_event = threading.Event()
    retained_job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=5, min_confidence=0.5)
    rules = stack.get_all_pages(f"/v1/jobs/{retained_job['id']}/rules", contains="tea")

    def create_and_delete_jobs():
        """Delete each upload, part and dataset right after it is created."""
        form = {"min_count": 5, "min_confidence": 0.5, "parts": 3, "keep_source": False}
        while not stop_event.is_set():
            response = stack.client.post(
                "/v1/mine?wait=60", files={"file": EXAMPLE_PATH.read_bytes()}, data=form
            )
            stack.client.delete(
                f"/v1/datasets/{get_json_or_fail(response)['dataset_id']}?cascade=true"
            )

    with ThreadPoolExecutor(6) as pool:
        futures = [pool.submit(create_and_delete_jobs) for _ in range(6)]
        try:
            wait_until(lambda: stack.count_rows("jobs") > 3)
            assert stack.run_command("backup", str(tmp_path / "backup")).stderr == ""
        finally:
            stop_event.set()
    assert not any(future.result() for future in futures)
    wait_until(lambda: not stack.count_rows("leftovers"))
    stack.close()

    restored = new_stack(mode, empty_database=True)
    if restored.postgres:  # A restore can also move the data into a schema.
        restored.configure(database_schema="baskets")
        restored.use_key(stack.key)
    restored.run_command("restore", str(tmp_path / "backup"))
    assert "not empty" in run_failing_command(restored, "restore", str(tmp_path / "backup"))
    jobs = restored.start().get_all_pages("/v1/jobs")
    assert len(jobs) > 1
    for job in [
        *jobs,
        restored.submit(retained_job["dataset_id"], min_count=5, min_confidence=0.5),
    ]:
        assert restored.wait_for_job(job["id"])["status"] == "succeeded"
        assert restored.get_all_pages(f"/v1/jobs/{job['id']}/rules", contains="tea") == rules != []
    assert (
        "rebuil" not in restored.read_logs()
        and "mining a split job again" not in restored.read_logs()
    )


@pytest.mark.needs_processes
def test_deletion_resumes_after_a_backup_dies(embedded):
    embedded.upload(EXAMPLE_PATH)
    embedded.execute_sql("INSERT INTO backups VALUES ('killed', 0)")
    embedded.delete_all_datasets()
    wait_until(lambda: not embedded.list_files())
    assert not embedded.count_rows("backups")


@pytest.mark.needs_processes
def test_backup_and_restore_report_corrupt_files(embedded, new_stack, tmp_path):
    dataset = embedded.upload(EXAMPLE_PATH)
    backup = str(tmp_path / "backup")
    (embedded.directory / f"data/files/datasets/{dataset}/transactions").write_bytes(b"spoilt")
    result = embedded.run_command("backup", backup, check=False)
    assert result.returncode == 1
    assert f"{dataset}/transactions is damaged" in result.stderr
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    assert "not empty" in run_failing_command(embedded, "backup", backup)
    assert "Another server" in run_failing_command(embedded, "restore", backup)

    target = new_stack("embedded")
    (source,) = tmp_path.glob("backup/files/uploads/*/source")
    source.write_bytes(b"spoilt")
    assert "source is missing or damaged" in run_failing_command(target, "restore", backup)
    assert "no complete backup" in run_failing_command(target, "restore", str(tmp_path))
    source.write_bytes(EXAMPLE_PATH.read_bytes())
    target.configure(storage_url=embedded.directory / "data/files")
    assert "store is not empty" in run_failing_command(target, "restore", backup)
    target.configure(storage_url="")
    assert "transactions is damaged" in target.run_command("restore", backup).stderr
    assert target.start().mine(dataset)["status"] == "succeeded"

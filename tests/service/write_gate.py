"""Pauses a batched write after its first batch, so that a test can inject a fault there."""

import contextlib
from pathlib import Path

from tests.stack import wait_until

GATED_ITEM_COUNT = 17
GATED_ITEMSET_COUNT = 2**GATED_ITEM_COUNT - 1  # more rows than one bulk-load transaction takes


def get_gate_path(stack):
    return stack.directory / "write-gate"


def enable_write_gate(stack):
    """Install the gate in the processes that `stack` starts from now on, and return `stack`."""
    stack.environment["PYTHONPATH"] = str(Path(__file__).with_name("hooks"))
    stack.environment["TEST_WRITE_GATE"] = str(get_gate_path(stack))
    return stack


@contextlib.contextmanager
def permit_one_batch(stack):
    """Let one batch be written or deleted, and no further one until the block ends."""
    gate_path = get_gate_path(stack)
    gate_path.with_suffix(".permit").touch()
    gate_path.touch()
    try:
        yield
    finally:
        gate_path.unlink()


@contextlib.contextmanager
def pause_job_while_storing(stack):
    """Yield a job that has committed its first rows and commits no more until the block ends."""
    dataset_id = stack.upload(" ".join(map(str, range(GATED_ITEM_COUNT))).encode())
    initial_row_count = stack.count_rows("itemset_rows")
    with permit_one_batch(stack):
        job = stack.submit(dataset_id, min_count=1)
        wait_until(lambda: stack.count_rows("itemset_rows") > initial_row_count)
        yield job

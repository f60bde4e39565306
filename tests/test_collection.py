"""Every process of a parallel run must collect the same tests."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT


def collect_test_ids(hash_seed):
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider"]
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    return [line for line in output.splitlines() if "::" in line]


@pytest.mark.slow
def test_collection_is_independent_of_the_hash_seed():
    test_ids = collect_test_ids("1")
    assert test_ids
    assert test_ids == collect_test_ids("2")

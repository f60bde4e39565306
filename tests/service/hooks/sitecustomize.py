"""Installs the write gate of `tests/service/write_gate.py` in a server or worker process.

Python imports this module at start-up when its directory is on PYTHONPATH.
"""

import os
import sys
import time
from importlib.machinery import PathFinder
from pathlib import Path

GATED_FUNCTIONS = {
    "app.db.database": "Database.begin_low_priority_transaction",
    "app.repositories.item_rows": "delete_item_batch",
}


def install_write_gate(owner, gate_path, function_name="begin_low_priority_transaction"):
    """Make a function of `owner`, a module, class or instance, wait while the gate is closed."""
    function = getattr(owner, function_name)

    def call_gated_function(*arguments):
        try:
            gate_path.with_suffix(".permit").unlink()  # Atomic, so only one thread succeeds.
        except FileNotFoundError:
            while gate_path.exists():
                time.sleep(0.01)
        return function(*arguments)

    setattr(owner, function_name, call_gated_function)


class GatedModuleFinder:
    """Patches `GATED_FUNCTIONS` on import, so the process keeps its own import order."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in GATED_FUNCTIONS:
            return None
        spec = PathFinder.find_spec(name, path)
        execute_module = spec.loader.exec_module

        def execute_and_patch_module(module):
            execute_module(module)
            class_name, _, function_name = GATED_FUNCTIONS[name].rpartition(".")
            owner = getattr(module, class_name) if class_name else module
            install_write_gate(owner, Path(os.environ["TEST_WRITE_GATE"]), function_name)

        spec.loader.exec_module = execute_and_patch_module
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, GatedModuleFinder)

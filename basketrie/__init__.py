"""The entry points of the service, and the import hook that finds its packages.

Other projects may also have packages named `app`, `migrations` or `worker`. So a wheel installs
these in `basketrie/service/`, outside `sys.path`. In a checkout they are siblings of this package,
as `miner` always is.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_PACKAGE_NAMES = ("app", "migrations", "miner", "worker")
_SEARCH_PATH = [str(Path(__file__).parent / "service"), str(Path(__file__).parents[1])]


class _ServicePackageFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, _SEARCH_PATH) if name in _PACKAGE_NAMES else None


def prepare_process() -> None:
    # The service does not need BLAS threads, which would spin on every CPU while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An entry in `sys.path` is not enough, because Celery puts the working directory before it.
    if _ServicePackageFinder not in sys.meta_path:
        sys.meta_path.insert(0, _ServicePackageFinder)

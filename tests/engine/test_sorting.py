"""`argsort_stable` matches NumPy's stable sort."""

import numpy as np
import pytest

from miner.runtime.sorting import argsort_stable

RNG = np.random.default_rng(0)
INT64_LIMITS = np.iinfo(np.int64)
KEYS = {
    "none": np.empty(0, np.int64),
    "one": np.array([-5]),
    "ties": RNG.integers(-3, 4, 5000),
    "narrow": ~RNG.integers(0, 50, 5000, np.uint32),
    "wide": RNG.integers(INT64_LIMITS.min, INT64_LIMITS.max, 5000),
    "differing only in low bits": np.concatenate(
        [end + RNG.integers(0, 9, 2500) for end in (INT64_LIMITS.max - 8, INT64_LIMITS.min)]
    ),
}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_argsort_stable_matches_numpy_and_preserves_its_input(keys):
    input_keys = keys.copy()
    assert argsort_stable(input_keys).tolist() == np.argsort(keys, kind="stable").tolist()
    assert (input_keys == keys).all()

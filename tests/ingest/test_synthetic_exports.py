"""Synthetic exports of known baskets, values and times are never misread, and rarely ambiguous."""

from hypothesis import settings

import miner
from miner.errors import AmbiguousFileError
from tests.ingest.synthetic_exports import generate_export

REGRESSION_SEEDS = (
    1161,
    1202,
    1548,
    2372,
    60_190,
    60_534,
    61_290,
    70_621,
    100_045,
    101_490,
    101_903,
    102_009,
)


def find_misreading(export, **options):
    """Return what is read wrongly, or None. A note may explain a missing value or time."""
    dataset = miner.read(export.content, **options)
    note_codes = {note["code"] for note in dataset.notes}
    if sorted(dataset.decode_rows(slice(None))) != export.baskets:
        return "baskets"
    for name, code in (("total_value", "values_not_known"), ("time_range", "time_not_known")):
        actual = getattr(dataset, name)
        if actual != getattr(export, name) and not (actual is None and code in note_codes):
            return name
    return None


def check_export(export):
    """Check that `export` is read right or offers the right reading. Return whether it asks."""
    try:
        assert find_misreading(export) is None
    except AmbiguousFileError as error:
        readings = error.facts["readings"][:3]
        assert None in (find_misreading(export, **reading["options"]) for reading in readings)
        return True
    return False


def test_exports_are_never_misread_and_rarely_ambiguous():
    ambiguity_flags = []
    for seed in (*REGRESSION_SEEDS, *range(4 * settings.default.max_examples)):
        export = generate_export(seed)
        try:
            is_ambiguous = check_export(export)
        except AssertionError as error:
            error.add_note(f"seed {seed}: {export.traits}")
            raise
        if export.has_meaningful_names:
            ambiguity_flags.append(is_ambiguous)
    assert sum(ambiguity_flags) <= 0.1 * len(ambiguity_flags) + 2

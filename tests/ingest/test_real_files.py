"""Public data files, exactly as they were published."""

import pytest

import miner
from miner.errors import AmbiguousFileError, UnreadableFileError
from tests.conftest import get_public_data_path, load_expected_results

SUMMARY_KEYS = ("transactions", "items", "occurrences", "top_item", "top_count")


def summarize_dataset(dataset):
    top_item_id = int(dataset.item_counts.argmax())
    return [
        len(dataset),
        dataset.item_count,
        dataset.occurrence_count,
        dataset.labels[top_item_id],
        dataset.item_counts[top_item_id],
    ]


@pytest.mark.parametrize(
    "entry", load_expected_results("files"), ids=lambda entry: entry.get("file")
)
def test_public_file_is_read_or_rejected_with_valid_options(entry):
    path = get_public_data_path(f"files/{entry['file']}")
    expected = [entry[name] for name in SUMMARY_KEYS]
    assert summarize_dataset(miner.read(path, **entry["options"], fold_case=False)) == expected
    expected = [(entry | entry.get("with_spellings_merged", {}))[name] for name in SUMMARY_KEYS]
    dataset = miner.read(path, **entry["options"])
    assert summarize_dataset(dataset) == expected
    assert summarize_dataset(miner.read(path, **dataset.options)) == expected
    try:
        assert summarize_dataset(miner.read(path)) == expected
    except UnreadableFileError as error:
        assert entry["options"]
        suggestions = [reading["options"] for reading in error.facts.get("readings", [])]
        assert (
            any(entry["options"].items() <= options.items() for options in suggestions[:3])
            or "gbk" in error.detail
        )


def check_expected_reading(path, entry):
    """Check that `path` is read as `entry` says, or offers that reading among its first three."""
    keys = entry.keys() & {"transactions", "item_counts", "total_value", "time_range"}

    def read_summary(**options):
        dataset = miner.read(path, **options)
        time_range = dataset.time_range
        summary = {
            "transactions": len(dataset),
            "item_counts": dict(zip(dataset.labels, dataset.item_counts, strict=True)),
            "total_value": dataset.total_value and float(dataset.total_value),
            "time_range": time_range
            and {key: time.isoformat() for key, time in time_range.items()},
        }
        return {key: summary[key] for key in keys}

    expected = {key: entry[key] for key in keys}
    try:
        assert read_summary() == expected
    except AmbiguousFileError as error:
        assert entry["may_ask"], error.detail
        readings = error.facts["readings"][:3]
        assert expected in [read_summary(**reading["options"]) for reading in readings]


@pytest.mark.parametrize(
    "entry", load_expected_results("hard"), ids=lambda entry: entry.get("file")
)
def test_hard_file_is_read_or_reported_as_ambiguous(entry):
    check_expected_reading(get_public_data_path(f"hard/{entry['file']}"), entry)


@pytest.mark.parametrize(
    "entry", load_expected_results("column_roles"), ids=lambda entry: entry.get("file")
)
def test_column_roles_are_detected_or_reported_as_ambiguous(entry):
    check_expected_reading(get_public_data_path(f"column_roles/{entry['file']}"), entry)


@pytest.mark.parametrize(
    "entry", load_expected_results("values"), ids=lambda entry: entry.get("file")
)
def test_utility_file_has_expected_total_value(entry):
    dataset = miner.read(get_public_data_path(f"values/{entry['file']}"))
    assert (len(dataset), dataset.total_value) == (entry["transactions"], entry["total_value"])

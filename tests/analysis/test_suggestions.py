"""Suggestions for a result that is too large, and notes for a result that is empty."""

import pytest

import miner
from miner.errors import TooManyResultsError
from tests.conftest import get_public_data_path, load_benchmark_dataset


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"target": "maximal"},
        {"min_confidence": 0.5},
        {"min_confidence": 0.5, "target": "maximal"},
        {"min_confidence": 0.5, "target": "closed", "max_consequent_size": 3},
        {"min_confidence": 0.1, "max_p_value": 0.05},
        {"min_confidence": 0.9, "consequents": ["1"]},
        {"min_support": None, "top_k": 10**6},
        {"min_support": None, "min_confidence": 0, "max_consequent_size": 9},
        {"predict": ["1", "2"], "min_support": 0.05},
        {"per_item": 50, "min_support": None, "max_results": 500},
    ],
    ids=str,
)
def test_each_suggestion_gives_a_non_empty_result(parameters):
    chess = load_benchmark_dataset("chess")
    parameters = {"min_support": 0.3, "max_results": 3000} | parameters
    with pytest.raises(TooManyResultsError) as raised:
        miner.mine(chess, **parameters)
    facts = raised.value.facts
    detail = raised.value.detail
    counts = [change["min_count"] for change in facts["suggestions"] if "min_count" in change]
    # With `consequents`, every min_count that yields a rule exceeds the itemset limit.
    assert counts == ([] if "consequents" in parameters else [facts["min_count"]])
    for change in facts["suggestions"]:
        assert all(name in detail for name in change)
        changed_parameters = {
            name: value for name, value in (parameters | change).items() if value is not None
        }
        assert miner.mine(chess, **changed_parameters).note is None
    assert ("predict" in detail) == ("consequents" in parameters)


@pytest.mark.parametrize(("limit", "expected"), [(15, [{"max_size": 2}]), (4, [])])
def test_changes_that_empty_the_result_are_not_suggested(limit, expected):
    with pytest.raises(TooManyResultsError) as raised:
        miner.mine([list("abcde")] * 4, min_count=1, max_results=limit)
    assert (raised.value.facts["min_count"], raised.value.facts["suggestions"]) == (None, expected)


@pytest.mark.parametrize(
    ("baskets", "parameters", "expected_suffix"),
    [
        (["ab", "a", "a"], {"predict": "b", "min_count": 2}, "needs 2. Lower the threshold."),
        (["ab", "a", "a"], {"predict": "a"}, "nothing makes it more likely."),
        (["a", "b"], {"per_item": 3}, "(50%)."),
        (["ab", "ab"], {"per_item": 3}, "a lift above 1."),
        ([], {}, "contain no items."),
    ],
)
def test_empty_result_note_states_the_cause(baskets, parameters, expected_suffix):
    assert miner.mine(list(map(list, baskets)), **parameters).note.endswith(expected_suffix)


def test_empty_result_note_names_the_parameters():
    parameters = {"target": "closed", "consequents": ["type=p"], "min_improvement": 0.01}
    result = miner.mine(
        get_public_data_path("files/mushrooms_header.csv"),
        min_support=0.01,
        min_confidence=1,
        **parameters,
    )
    assert all(name in result.note for name in (*parameters, "min_confidence 1", "use predict"))
    note = miner.mine([["a", "b"], ["c"]], min_size=2, include=["c"], min_count=1).note
    assert "min_size 2 and include together" in note

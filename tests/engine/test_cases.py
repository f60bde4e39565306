"""Small inputs that have broken other miners."""

import math

import pytest

import miner
from miner.errors import InvalidParametersError, TooManyResultsError, UnknownItemError
from tests.conftest import get_public_data_path, parse_transactions, to_count_dict


def mine_to_dict(text, **parameters):
    result = to_count_dict(miner.mine(parse_transactions(text), **parameters))
    return {"".join(sorted(items)): count for items, count in result.items()}


def make_single_basket(size):
    return miner.Transactions.from_baskets([range(size)])


@pytest.mark.parametrize("support", [0.07, "0.07", "0.0699999999999999999999999"])
def test_support_equal_to_the_threshold_is_frequent(support):
    result = miner.mine(parse_transactions("a b x7 / c x93"), min_support=support)
    assert (result.min_count, len(result)) == (7, 4)


def test_support_just_below_the_threshold_is_infrequent():
    assert mine_to_dict("a b x7 / c x93", min_support="0.0700000000000000000000001") == {"c": 93}


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        ("a a b / a / b", {"min_count": 1}, {"a": 2, "b": 2, "ab": 1}),
        ("a b / a c", {"min_count": 1, "target": "closed"}, {"a": 2, "ab": 1, "ac": 1}),
        ("a b / a c", {"min_count": 1, "target": "generators"}, {"b": 1, "c": 1}),
        ("a b c x2", {"min_count": 2, "max_size": 2, "target": "closed"}, {}),
        ("a b c x2", {"min_count": 2, "max_size": 2, "target": "maximal"}, {}),
        ("p q x2 / p r / r x3", {"min_count": 1, "target": "maximal"}, {"pq": 2, "pr": 1}),
        ("a / b", {"min_support": 1}, {}),
        ("a b / a b / b", {"min_support": 0.6, "exclude": ["b"]}, {"a": 2}),
    ],
)
def test_small_inputs_give_the_expected_itemsets(text, parameters, expected):
    assert mine_to_dict(text, **parameters) == expected


def test_itemset_size_is_unlimited_by_default():
    assert len(mine_to_dict("w x y z x2", min_count=2)) == 15
    assert len(to_count_dict(miner.mine(make_single_basket(12), min_count=1))) == 4095


def test_long_basket_is_counted_but_too_large_to_list():
    with pytest.raises(TooManyResultsError, match="Set max_size to 3"):
        miner.mine(make_single_basket(30), min_count=1)
    assert sum(miner.count(make_single_basket(30), min_count=1).values()) == 2**30 - 1
    assert len(miner.mine(make_single_basket(30), min_count=1, target="closed")) == 1


def test_counts_are_exact_beyond_64_bits():
    baskets = miner.Transactions.from_baskets([range(1000), ["other"]])
    expected = {size: math.comb(1000, size) + (size == 1) for size in range(1, 1001)}
    assert miner.count(baskets, min_count=1) == expected


def test_size_limits_apply_within_a_long_basket():
    assert (
        len(to_count_dict(miner.mine(make_single_basket(300), min_count=1, max_size=2)))
        == 300 + 44_850
    )
    assert len(to_count_dict(miner.mine(make_single_basket(300), min_count=1, min_size=299))) == 301


@pytest.mark.parametrize(
    "target", ["all", "closed", pytest.param("generators", marks=pytest.mark.slow)]
)
def test_itemsets_of_more_than_64_items_are_counted(target):
    transactions = miner.Transactions.from_baskets(set(range(72)) - {i} for i in range(72))
    result = miner.count(transactions, min_count=1, min_size=70, target=target)
    assert result == {70: math.comb(72, 2), 71: 72}


def test_default_threshold_handles_a_few_long_baskets():
    result = miner.mine(
        miner.read(get_public_data_path("files/instacart_order_products_train_part.csv"))
    )
    assert (result.min_count, len(result)) == (2, 572)


def test_default_threshold_avoids_an_exponential_result():
    result = miner.mine(miner.Transactions.from_baskets([range(40)] * 2 + [[0, 1]]))
    assert (result.min_count, len(result)) == (2, 40 + 780)


def test_empty_input_gives_an_empty_result():
    for baskets in ([], [[], []]):
        result = miner.mine(miner.Transactions.from_baskets(baskets), min_confidence=0.5)
        assert result.to_polars().shape == (0, 3)
        assert result.rules.to_polars().is_empty()


def test_an_empty_result_names_the_top_item():
    result = miner.mine(parse_transactions("a x3 / b"), min_support=0.9)
    assert "'a'" in result.note
    assert "75%" in result.note


@pytest.mark.parametrize(
    ("parameters", "message_pattern"),
    [
        ({"min_support": 0}, "above 0"),
        ({"min_support": 2}, "min_count"),
        ({"min_support": float("nan")}, "finite"),
        ({"min_support": "1e-999999999"}, "digits"),
        ({"min_count": 0}, "min_count"),
        ({"min_count": True}, "not true or false"),
        ({"min_count": 2, "top_k": 5}, "only one"),
        ({"min_size": 3, "max_size": 2}, "above max_size"),
        ({"min_suport": 0.1}, "Did you mean min_support"),
        ({"include": ["a"], "exclude": ["a"]}, "include and exclude"),
        ({"min_lift": 2}, "needs min_confidence"),
        ({"min_confidence": 0.5, "count_only": True}, "count_only"),
        ({"engine": {"counting": "bitsets", "routing": "bit_vector"}}, "needs counting scan"),
        ({"engine": {"transaction_store": "trie", "routing": "bit_vector"}}, "does not apply"),
        ({"threads": 0}, "threads"),
    ],
)
def test_invalid_parameters_are_rejected(parameters, message_pattern):
    with pytest.raises(InvalidParametersError, match=message_pattern):
        miner.mine(parse_transactions("a / b"), **parameters)


@pytest.mark.parametrize("parameter", ["include", "exclude", "consequents"])
def test_an_unknown_label_gets_near_matches(parameter):
    baskets = miner.Transactions.from_baskets([["whole milk", "tea"]])
    with pytest.raises(UnknownItemError, match=f"{parameter}.*Did you mean 'whole milk'"):
        miner.mine(baskets, min_confidence=0.5, **{parameter: ["Milk"]})


@pytest.mark.parametrize("baskets", [["milk", "tea"], [1, 2], [["tea"], None]])
def test_scalar_basket_is_rejected(baskets):
    with pytest.raises(TypeError, match="list of labels"):
        miner.Transactions.from_baskets(baskets)


def test_rules_rejects_a_mining_result_as_input():
    with pytest.raises(TypeError, match=r"Pass the baskets.*not Itemsets"):
        miner.rules(miner.mine([["tea"]]), min_confidence=0.5)


@pytest.mark.parametrize("limits", [{}, {"min_size": 4, "max_size": 9}])
@pytest.mark.parametrize("item_count", [12, 66])
def test_count_is_exact_when_entire_subtrees_are_frequent(item_count, limits):
    """Each item is absent from one transaction, so none is a perfect extension."""
    baskets = [
        [item for item in range(item_count) if item != absent_item]
        for absent_item in range(item_count)
    ]
    baskets.append(list(range(item_count)))
    sizes = range(limits.get("min_size", 1), limits.get("max_size", item_count) + 1)
    expected = {size: math.comb(item_count, size) for size in sizes}
    assert miner.count(baskets, min_count=1, **limits) == expected

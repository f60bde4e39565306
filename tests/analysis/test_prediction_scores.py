"""`predict` with `holdout` scores the target, as a client with the earlier rules would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.results.recommendation_models import Evaluation
from tests.conftest import get_public_data_path
from tests.strategies import generate_basket_lists
from tests.test_command_line import run_mine_command as run_command

# The later half: `a` predicts `t` for four baskets and is right for three. One `t` has no `a`.
BASKETS = [["a", "t"]] * 4 + [["b"]] * 4 + [["a", "t"]] * 3 + [["a"], ["b", "t"]] + [["b"]] * 3


def compute_mean(values):
    return sum(values) / len(values) if values else None


def test_each_rate_has_its_documented_meaning():
    assert miner.mine(BASKETS, predict="t", holdout=0.5).evaluation == Evaluation(
        task="prediction",
        baskets=8,
        hit_rate=6 / 8,
        bestseller_hit_rate=4 / 8,
        coverage=4 / 8,
        precision=3 / 4,
        recall=3 / 4,
        split_by="position",
    )


@given(generate_basket_lists("abcdef"), st.sets(st.sampled_from("ab"), min_size=1))
def test_scores_equal_those_of_the_most_confident_earlier_rule(baskets, targets):
    baskets = [["a", "b"], ["a", "b"], *baskets]
    parameters = {"predict": sorted(targets), "min_count": 1}
    earlier = baskets[: len(baskets) // 2]
    later = [set(basket) for basket in baskets[len(earlier) :]]
    rules = miner.rules(earlier, **parameters).table.to_rows()
    rules.sort(key=lambda rule: -rule["confidence"])

    def predict_target(basket):
        applicable = (rule for rule in rules if set(rule["antecedent"]) <= basket - targets)
        return next((rule["consequent"][0] for rule in applicable), None)

    def is_correct(prediction, basket):
        return prediction in basket if prediction else not basket & targets

    pairs = [(predict_target(basket), basket) for basket in later]
    assert miner.mine(baskets, holdout=0.5, **parameters).evaluation == Evaluation(
        task="prediction",
        baskets=len(later),
        hit_rate=compute_mean([is_correct(*pair) for pair in pairs]),
        bestseller_hit_rate=max(
            compute_mean([is_correct(prediction, basket) for basket in later])
            for prediction in (None, *targets)
        ),
        coverage=compute_mean([prediction is not None for prediction, _ in pairs]),
        precision=compute_mean(
            [prediction in basket for prediction, basket in pairs if prediction]
        ),
        recall=compute_mean(
            [prediction in basket for prediction, basket in pairs if basket & targets]
        ),
        split_by="position",
    )


def test_mushrooms_are_classified_better_than_by_a_constant():
    mushrooms = get_public_data_path("files/mushrooms_header.csv")
    evaluation = miner.mine(mushrooms, predict="type", holdout=0.2).evaluation
    assert evaluation.baskets == 1625
    assert evaluation.hit_rate > 0.9 > evaluation.bestseller_hit_rate > 0.5


def test_an_evaluation_stored_without_a_task_is_one_of_recommendations():
    rates = {"hit_rate": 0.039, "coverage": 1.0, "bestseller_hit_rate": 0.47}
    evaluation = Evaluation.model_validate({"baskets": 9, "split_by": "time", **rates})
    assert (evaluation.task, evaluation.precision) == ("recommendation", None)


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        ("--min-count=2", "in 75.0%, and the best constant answer in 50.0%. Rules applied to 50"),
        ("--min-count=9", "Rules applied to 0.0%. Recall: 0.0%."),
    ],
)
def test_the_command_prints_the_scores(threshold, expected):
    content = "".join(" ".join(basket) + "\n" for basket in BASKETS)
    arguments = "--layout=baskets", "--no-header", "--predict=t", "--holdout=0.5", threshold
    assert expected in " ".join(run_command("-", *arguments, stdin=content).stderr.split())

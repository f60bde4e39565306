"""The note for an empty result, which names the parameters that caused it."""

from miner.association.direct.prediction import resolve_target_ids
from miner.data.transactions import Transactions
from miner.options_base import Trait
from miner.parameters import DIRECT_SEARCH_PARAMETERS, MiningParameters
from miner.results.kinds import ITEMSET_CHANGES
from miner.results.mining_result import MiningResult
from miner.text_format import format_count, format_percent, join_words

_ITEMSET_PARAMETERS = ("target", "min_size", "max_size", "include", "exclude")
_RULE_PARAMETERS = (
    "predict",
    "per_item",
    "min_confidence",
    *MiningParameters.get_field_names(Trait.NEEDS_RULES),
)


def _format_parameters(parameters: MiningParameters, *names: str) -> str:
    """List those of `names` that are set, with their values if those are scalars."""
    values = parameters.model_dump(mode="json", include=set(names), exclude_defaults=True)
    phrases = [
        name if isinstance(values[name], list | dict) else f"{name} {values[name]}"
        for name in names
        if name in values
    ]
    text = join_words(phrases or ["the parameters"])
    return f"{text} together" if len(phrases) > 1 else text


def _describe_most_frequent_item(transactions: Transactions) -> str:
    item_id = int(transactions.item_counts.argmax())
    count = int(transactions.item_counts[item_id])
    label = transactions.labels[item_id]
    name = None if transactions.names is None else transactions.names[item_id]
    item_text = repr(label) if name in (None, label) else f"{label!r} ({name!r})"
    return (
        f"The commonest item, {item_text}, is in {count:,} of "
        f"{format_count(len(transactions), 'transaction[|s]')} "
        f"({format_percent(count / len(transactions))})."
    )


def _explain_unpredictable_targets(itemsets: MiningResult) -> str | None:
    transactions = itemsets.transactions
    target_ids = resolve_target_ids(transactions, itemsets.parameters)
    counts = transactions.item_counts[target_ids]
    label = transactions.labels[int(target_ids[counts.argmax()])]
    max_count = int(counts.max())
    if max_count < itemsets.min_count:
        note = (
            f"predict: {label!r} is in only {format_count(max_count, 'transaction[|s]')}, "
            f"and a rule needs {itemsets.min_count:,}."
        )
        return f"{note} Lower the threshold." if max_count > 0 else note
    if counts.min() == len(transactions):
        return f"predict: {label!r} is in every transaction, so nothing makes it more likely."
    return None


def _explain_rejected_rules(parameters: MiningParameters, test_count: int) -> str:
    constraints = _format_parameters(
        parameters, *_RULE_PARAMETERS, *_ITEMSET_PARAMETERS, "min_value"
    )
    note = f"No candidate rule ({test_count:,} tested) meets {constraints}."
    if parameters.per_item:
        note += " per_item keeps only rules with a lift above 1."
    if parameters.target in ("closed", "maximal") and (parameters.min_improvement or 0) > 0:
        note += (
            f" A {parameters.target} itemset contains redundant items, so its rules rarely "
            "improve on a simpler rule. Omit target, or use predict."
        )
    return note


def explain_empty_result(itemsets: MiningResult, frequent_count: int) -> str | None:
    """Return the reason why there are no itemsets or no rules, or None if there are some.

    `frequent_count` is the number of itemsets before `min_value` was applied.
    """
    rules = itemsets.rule_table
    parameters = itemsets.parameters
    transactions = itemsets.transactions
    min_count = itemsets.min_count
    changes = itemsets.get_table(ITEMSET_CHANGES)
    if changes is not None and not changes.baseline_transaction_count:
        return "No transaction is in the baseline. See the dataset's time_range and attributes."
    if itemsets.itemset_count and (rules is None or len(rules)):
        return None
    if frequent_count and not itemsets.itemset_count:
        return f"No frequent itemset reaches min_value ({frequent_count:,} tested). Lower it."
    if not len(transactions) and parameters.get_set_fields(Trait.SELECTS):
        selection = _format_parameters(parameters, *parameters.get_set_fields(Trait.SELECTS))
        return (
            f"No transaction is in the selection ({selection}). "
            "See the dataset's time_range and attributes."
        )
    if not transactions.occurrence_count:
        return "The transactions contain no items."

    top_item = _describe_most_frequent_item(transactions)
    if transactions.item_counts.max() < min_count:
        return f"No item reaches the count {min_count:,}. {top_item} Lower the threshold."
    if parameters.predict and (note := _explain_unpredictable_targets(itemsets)):
        return note
    if rules is None or not (itemsets.itemset_count or parameters.is_direct):
        constraints = _format_parameters(parameters, *_ITEMSET_PARAMETERS)
        return f"No itemset at count {min_count:,} meets {constraints}. {top_item}"
    if not itemsets.rule_test_count:
        constraints = _format_parameters(
            parameters, *_ITEMSET_PARAMETERS, "min_value", "consequents", *DIRECT_SEARCH_PARAMETERS
        )
        note = (
            f"No itemset at count {min_count:,} can be split into a rule with {constraints}. "
            f"{top_item}"
        )
        return f"{note} Lower the threshold." if min_count > 1 else note
    return _explain_rejected_rules(parameters, itemsets.rule_test_count)

"""Parameter changes for a result that exceeds `max_results`, each verified by a trial run."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from miner.errors import InvalidParametersError, OutOfMemoryError, TooManyResultsError
from miner.options_base import Trait
from miner.parameters import MiningParameters
from miner.text_format import join_quoted

ParameterChange = dict[str, Any]  # A value of None removes the parameter.
TrialFunction = Callable[[MiningParameters], bool]  # returns whether the result has rows
_SEARCH_STEPS = 8  # between the failed and the highest count, while no count is known to suffice


class TrialResult(NamedTuple):
    has_succeeded: bool
    has_rows: bool = False
    suggested_count: int | None = None  # the `min_count` that the error reports, if any


class ParameterSuggester:
    def __init__(
        self,
        parameters: MiningParameters,
        run_trial: TrialFunction,
        count_range: tuple[int, int],
        item_count: int,
    ) -> None:
        """`count_range` is the `min_count` that failed (1 if unknown) and the top item count."""
        self._parameters = parameters
        self._run_trial = run_trial
        self._failed_count, self._max_item_count = count_range
        self._item_count = item_count

    def add_suggestions(self, error: TooManyResultsError) -> TooManyResultsError:
        """Return a copy of `error` with the changes that give a non-empty result in the limit."""
        parameters = self._parameters
        limit = error.facts["max_results"]
        min_count = self._find_min_count(error.facts["min_count"])
        changes = [self._make_count_change(min_count)] if min_count else []
        for alternatives in self._iter_alternatives(limit):
            for change in alternatives:
                if self._try_change(change).has_rows:
                    changes.append(change)
                    break
        if changes:
            remedy = f"Set {', or '.join(map(_format_change, changes))}."
        else:
            remedy = (
                "No threshold gives a non-empty result within the limit. "
                "Mine fewer items or raise the limit."
            )
        detail = f"{error.detail} {remedy}"
        if not (parameters.generates_rules or parameters.has_values or parameters.baseline):
            detail += " To get only the number of itemsets, set count_only."
        return TooManyResultsError(
            detail, max_results=limit, min_count=min_count, suggestions=changes
        )

    def _try_change(self, change: ParameterChange) -> TrialResult:
        current = self._parameters.model_dump(
            include=set(MiningParameters.model_fields), exclude_defaults=True
        )
        changed = {name: value for name, value in (current | change).items() if value is not None}
        try:
            has_rows = self._run_trial(MiningParameters.parse(changed))
        except (TooManyResultsError, OutOfMemoryError, InvalidParametersError) as error:
            return TrialResult(has_succeeded=False, suggested_count=error.facts.get("min_count"))
        return TrialResult(has_succeeded=True, has_rows=has_rows)

    def _make_count_change(self, min_count: int) -> ParameterChange:
        removals = dict.fromkeys(self._parameters.get_set_fields(Trait.SETS_THRESHOLD))
        return removals | {"min_count": min_count}

    def _find_min_count(self, suggested_count: int | None) -> int | None:
        """Search between a count that exceeds the limit and one that gives an empty result."""
        failed_count = self._failed_count
        empty_count = self._max_item_count + 1
        while empty_count - failed_count > 1:
            if suggested_count and suggested_count >= empty_count:
                return None
            if suggested_count and suggested_count > failed_count:
                count = suggested_count
            else:
                step = min(failed_count // 2, (empty_count - failed_count) // _SEARCH_STEPS)
                count = failed_count + max(step, 1)
            trial = self._try_change(self._make_count_change(count))
            if trial.has_rows:
                return count
            if trial.has_succeeded:
                empty_count = count
            else:
                failed_count = count
                suggested_count = trial.suggested_count
        return None

    def _iter_alternatives(self, limit: int) -> Iterator[list[ParameterChange]]:
        """Yield the changes to try for each parameter, least restrictive first."""
        parameters = self._parameters
        if parameters.per_item:
            yield [{"per_item": max(limit // max(self._item_count, 1), 1)}]
            return
        yield [
            {"max_size": size}
            for size in (3, 2, 1)
            if parameters.min_size <= size < (parameters.max_size or 4)
        ]
        if parameters.consequents:
            removals: ParameterChange = {"consequents": None}
            if parameters.target != "all":
                removals["target"] = None
            yield [removals | {"predict": list(parameters.consequents)}]


def _format_change(change: ParameterChange) -> str:
    ((name, value),) = ((name, value) for name, value in change.items() if value is not None)
    text = f"{name} to {join_quoted(value) if isinstance(value, list) else value}"
    removed_names = [removed_name for removed_name in change if removed_name != name]
    if removed_names:
        text += f" in place of {' and '.join(removed_names)}"
    return text

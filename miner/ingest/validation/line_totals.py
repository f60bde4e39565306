"""Checks on a whole file what its first rows may not show: whether amounts include the quantity."""

from dataclasses import replace

import numpy as np

from miner.data.vocabulary import Vocabulary
from miner.ingest.detection.money import score_line_total
from miner.ingest.detection.profile import ColumnProfile
from miner.ingest.plan import Alternative, Ambiguity, Plan
from miner.runtime.array_types import F64, U32, BoolArray

_LINES_PER_BLOCK = 1000
_MAX_BLOCK_COUNT = 20
_CONTRADICTING_SCORE = 5  # odds of about 150 to 1


def _parse_amounts(vocabulary: Vocabulary, codes: U32) -> F64:
    return ColumnProfile(vocabulary.get_texts().gather(codes).to_list()).amounts


class LineTotalValidator:
    def __init__(self, plan: Plan, *, is_line_total: bool) -> None:
        self._plan = plan
        self._is_line_total = is_line_total
        self._vocabularies: dict[int, Vocabulary] = {}
        self._amount_column = 0
        self._samples: list[U32] = []  # (3, lines): the codes of amount, quantity and item

    def add_lines(
        self,
        codes: dict[int, U32],
        vocabularies: dict[int, Vocabulary],
        is_line: BoolArray,
        amount_column: int,
    ) -> None:
        plan = self._plan
        if plan.quantity_column is None or plan.quantity_column == amount_column:
            return
        self._vocabularies = vocabularies
        self._amount_column = amount_column
        rows = np.arange(0, len(is_line), 1 + len(is_line) // _LINES_PER_BLOCK)
        columns = (amount_column, plan.quantity_column, plan.item_columns[0])
        self._samples.append(np.array([codes[column][rows[is_line[rows]]] for column in columns]))

    def find_ambiguity(self) -> Ambiguity | None:
        plan = self._plan
        if not self._samples or plan.quantity_column is None:
            return None
        samples = self._samples[:: 1 + len(self._samples) // _MAX_BLOCK_COUNT]
        amount_codes, quantity_codes, items = np.hstack(samples)
        amounts = _parse_amounts(self._vocabularies[self._amount_column], amount_codes)
        quantities = _parse_amounts(self._vocabularies[plan.quantity_column], quantity_codes)
        score = score_line_total(amounts, quantities, items)
        if (-score if self._is_line_total else score) < _CONTRADICTING_SCORE:
            return None
        column = self._amount_column
        name = plan.column_names[column]
        as_price = Alternative(
            replace(plan, price_column=column, value_column=None), {"price_column": name}
        )
        as_total = Alternative(
            replace(plan, price_column=None, value_column=column), {"value_column": name}
        )
        if self._is_line_total:
            cause = f"{name!r} was taken for line totals, but it does not grow with the quantity."
            return Ambiguity(cause, [as_price, as_total])
        cause = f"{name!r} was taken for unit prices, but it grows with the quantity."
        return Ambiguity(cause, [as_total, as_price])

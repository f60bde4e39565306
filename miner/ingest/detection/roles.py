"""Assigns the roles besides key and item: each is tested against the data, and names break ties."""

import re
from typing import NamedTuple

from miner.ingest.detection.features import RoleChoice, RoleEvidence
from miner.ingest.detection.money import choose_value_columns
from miner.ingest.detection.name_roles import detect_role, has_word, is_name_column
from miner.ingest.detection.profile import is_identifier, is_number
from miner.ingest.detection.times import TimeChooser
from miner.ingest.options import MAX_ATTRIBUTES
from miner.ingest.plan import Ambiguity

_STATUS_WORDS = "status statut estado situacao state$ type$ flag$ статус 状态"
_ORDER_STEP_WORDS = (
    "order sale transa invoice receipt item line pay financ deliver fulfil bestell pedido"
)


class VoidColumn(NamedTuple):
    column: int
    is_flag: bool  # whether `yes`, 1 and a date mark a row too, besides words such as `void`
    is_per_transaction: bool  # whether a mark on a transaction's first line stands for all


class ColumnRoles(NamedTuple):
    time: RoleChoice
    value: RoleChoice
    customer_column: int | None
    name_column: int | None
    void_columns: list[VoidColumn]

    def find_ambiguity(self) -> Ambiguity | None:
        choice = self.value if self.value.alternatives else self.time
        if not (choice.alternatives and choice.unresolved_reason):
            return None
        return Ambiguity(choice.unresolved_reason, list(choice.alternatives))


def assign_roles(evidence: RoleEvidence, *, auto_detect: bool) -> ColumnRoles:
    """Return the plan's own roles and, with `auto_detect`, those of its other columns."""
    plan = evidence.plan
    columns = plan.attribute_columns[:MAX_ATTRIBUTES]
    candidates = columns if auto_detect else []
    customer_column = plan.customer_column
    if customer_column is None:
        customer_column = _find_customer_column(evidence, candidates)

    time = RoleChoice([])
    time_candidates = sorted({*columns, *plan.key_columns})
    if plan.time_columns:
        item_columns = plan.unassigned_columns[:MAX_ATTRIBUTES] if plan.is_wide else []
        time = TimeChooser(evidence, time_candidates + item_columns).resolve_explicit_columns()
    elif auto_detect and (time_candidates or plan.layout == "table"):
        chooser = TimeChooser(evidence, time_candidates)
        time = chooser.choose_columns(customer_column)
        if plan.layout == "table" and not (time.columns or time.unresolved_reason):
            reason = chooser.explain_date_items(plan.unassigned_columns[:MAX_ATTRIBUTES])
            time = RoleChoice([], reason)

    candidates = [index for index in candidates if index not in (*time.columns, *plan.key_columns)]
    value = RoleChoice([])
    name_column = plan.name_column
    if plan.layout == "long":
        value = choose_value_columns(evidence, candidates)
        if name_column is None:
            name_column = _find_name_column(evidence, candidates)
    void_columns = [] if plan.is_wide else _find_void_columns(evidence, columns)
    return ColumnRoles(time, value, customer_column, name_column, void_columns)


def _find_customer_column(evidence: RoleEvidence, candidates: list[int]) -> int | None:
    """Return a column that is named like a customer and is constant in each transaction."""
    names = evidence.plan.column_names
    columns = [index for index in candidates if detect_role(names[index]) == ("person", True)]
    columns.sort(key=lambda index: not evidence.body[index].has_codes)
    for index in columns + [index for index in candidates if has_word(names[index], "e.?mail$")]:
        order_count, varying_count = evidence.count_varying_transactions(evidence.body[index].cells)
        is_flag = evidence.body[index].has_only_flags and evidence.body[index].filled_count > 2
        if varying_count <= order_count / 2 and not is_flag:
            return index
    return None


def _find_name_column(evidence: RoleEvidence, candidates: list[int]) -> int | None:
    """Return the text column that maps one-to-one to the items, if those are codes."""
    items = evidence.body[evidence.plan.item_column or 0]
    if evidence.plan.extra_item_columns or items.compute_fraction(is_identifier) < 0.8:
        return None
    for index in candidates:
        name = evidence.plan.column_names[index]
        if is_name_column(name) and (detect_role(name).name or sum(map(str.isalnum, name)) < 14):
            column = evidence.body[index]
            pairs = set(filter(all, zip(items.cells, column.cells, strict=True)))
            is_text = column.filled_count and column.compute_fraction(is_number) < 0.5
            if is_text and len(pairs) <= 1.1 * min(len(items.values), len(column.values)) + 1:
                return index
    return None


def _find_void_columns(evidence: RoleEvidence, columns: list[int]) -> list[VoidColumn]:
    """Return every flag such as `Voided` and every status, since a void row may come late."""
    void_columns = []
    for index in columns:
        name = evidence.plan.column_names[index]
        is_date = bool(re.fullmatch(r"(?i)(void|cancel|delet)[a-z]*?[\W_]*(at|date)", name))
        is_flag = is_date or detect_role(name) == ("void", True)
        # The status of a subscription or a refund says nothing about the sale.
        is_status = has_word(name, _STATUS_WORDS)
        is_sale_status = is_status and (
            (name.isalpha() and len(name) < 9) or has_word(name, _ORDER_STEP_WORDS)
        )
        if is_flag or is_sale_status or index == evidence.plan.void_column:
            fraction = evidence.compute_first_line_fraction(index)
            if is_date and fraction >= 0:  # It is rarely filled, so other columns show the style.
                fraction = max(map(evidence.compute_first_line_fraction, columns[:30]))
            void_columns.append(VoidColumn(index, is_flag or not is_status, fraction > 0.9))
    return void_columns

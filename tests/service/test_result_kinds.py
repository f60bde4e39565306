"""The result registry agrees with the SQL schema and with the released file layout."""

from dataclasses import fields

import pytest

from app.repositories.records import JobRecord
from app.results.table_mapping import TABLE_MAPPINGS
from miner.results.kinds import ITEMSET_CHANGES, ITEMSETS, RULE_CHANGES, RULES, STORED_KINDS
from miner.results.tables import VALUE_COLUMN

RULE_ARRAYS = {"antecedents", "consequents", "counts", "antecedent_counts", "consequent_counts"}
BASELINE_ARRAYS = {"baseline_counts", "baseline_antecedent_counts", "baseline_consequent_counts"}
RELEASED_ARRAYS = {
    ITEMSETS: {"items", "counts", "values", "basket_values"},
    RULES: RULE_ARRAYS | {"p_values", "improvements", "values", "basket_values", "weights"},
    ITEMSET_CHANGES: {"items", "counts", "baseline_counts", "p_values"},
    RULE_CHANGES: RULE_ARRAYS | BASELINE_ARRAYS | {"p_values"},
}


@pytest.mark.parametrize("kind", STORED_KINDS, ids=lambda kind: kind.name)
def test_sql_table_has_the_declared_columns(kind):
    mapping = TABLE_MAPPINGS[kind]
    stored_names = {column.name for column in kind.columns.values()}
    computed_names = {name for column in kind.columns.values() for name in column.computed}
    sql_names = {column.name for column in mapping.table.columns} - {"id"}
    assert stored_names <= sql_names <= stored_names | computed_names

    job_fields = {field.name for field in fields(JobRecord)}
    assert set(kind.table_type.HEADER_FIELDS) <= job_fields
    assert mapping.is_comparison or mapping.count_field in job_fields


@pytest.mark.parametrize("kind", RELEASED_ARRAYS, ids=lambda kind: kind.name)
def test_array_names_are_those_of_released_files(kind):
    assert set(kind.columns) == RELEASED_ARRAYS[kind]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [({}, False), ({"value": False}, False), ({"value": True}, True), ({"min_value": 0}, True)],
)
def test_optional_column_is_enabled_by_its_parameters(parameters, expected):
    assert VALUE_COLUMN.is_enabled(parameters) is expected

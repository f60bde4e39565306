"""The registry of result kinds.

The result file's layout, the SQL mapping, the row schema and the routes derive from a kind.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from miner.parameters import MiningParameters
from miner.results.changes import ItemsetChangeTable, RuleChangeTable
from miner.results.columns import Column
from miner.results.highlights import BundleTable, CoverTable
from miner.results.queries import ItemsetFilter, RowFilter, RuleFilter
from miner.results.tables import ItemsetTable, ResultTable, RuleTable

_TABULAR_FORMATS = ("csv", "jsonl", "parquet", "xlsx")


@dataclass(frozen=True, eq=False)
class ResultKind[Table: ResultTable]:
    """One kind of table that a run can produce."""

    name: str
    """Stored: the name of the result file, and part of URLs, cursors and download names."""
    table_type: type[Table]
    """Declares the columns."""
    filter_model: type[RowFilter] | None = None
    """Declares the filters, and in its field `sort` the sort keys."""
    line_templates: Mapping[str, str] = field(default_factory=dict)
    """For each line-based export format, the template of a row, with column names as fields."""
    supports_pmml: bool = False

    @property
    def columns(self) -> Mapping[str, Column]:
        """The stored columns, by field name."""
        return self.table_type.get_column_declarations()

    @property
    def export_formats(self) -> list[str]:
        formats = [*_TABULAR_FORMATS, *self.line_templates]
        return [*formats, "pmml"] if self.supports_pmml else formats


ITEMSETS = ResultKind(
    "itemsets",
    ItemsetTable,
    filter_model=ItemsetFilter,
    line_templates={"fimi": "{items} ({count})", "spmf": "{items} #SUP: {count}"},
    supports_pmml=True,
)
RULES = ResultKind(
    "rules",
    RuleTable,
    filter_model=RuleFilter,
    line_templates={"spmf": "{antecedent} ==> {consequent} #SUP: {count} #CONF: {confidence}"},
    supports_pmml=True,
)
ITEMSET_CHANGES = ResultKind("changes", ItemsetChangeTable)
RULE_CHANGES = ResultKind("rule_changes", RuleChangeTable)

# Highlights are selected rows of a stored table, with additional columns.
BUNDLES = replace(ITEMSETS, name="highlights", table_type=BundleTable, filter_model=None)
COVERING_RULES = replace(RULES, name="highlights", table_type=CoverTable, filter_model=None)

STORED_KINDS: tuple[ResultKind[Any], ...] = (ITEMSETS, RULES, ITEMSET_CHANGES, RULE_CHANGES)
_KINDS_BY_TABLE_TYPE = {kind.table_type: kind for kind in (*STORED_KINDS, BUNDLES, COVERING_RULES)}


def get_result_kind[Table: ResultTable](table: Table) -> ResultKind[Table]:
    return _KINDS_BY_TABLE_TYPE[type(table)]


def get_highlight_source_kind(parameters: MiningParameters) -> ResultKind[Any]:
    """Return the kind of table from which the highlights of a run are selected."""
    return RULES if parameters.predict else ITEMSETS

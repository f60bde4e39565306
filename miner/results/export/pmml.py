"""Writes itemsets and rules as a PMML association model."""

from collections.abc import Iterator

import polars as pl

from miner.errors import InvalidParametersError
from miner.results.chunks import TableSource
from miner.results.export.text import format_lines
from miner.results.tables import ResultTable

_XML_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "\t": "&#9;",
    "\n": "&#10;",
    "\r": "&#13;",
}
_INVALID_XML_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
<Header><Application name="Basketrie"/></Header>
<DataDictionary numberOfFields="2">
<DataField name="transaction" optype="categorical" dataType="string"/>
<DataField name="item" optype="categorical" dataType="string"/>
</DataDictionary>
<AssociationModel functionName="associationRules" numberOfTransactions="{transactions}" \
minimumSupport="{support}" minimumConfidence="{confidence}" numberOfItems="{items}" \
numberOfItemsets="{itemsets}" numberOfRules="{rules}">
<MiningSchema>
<MiningField name="transaction" usageType="group"/>
<MiningField name="item" usageType="active"/>
</MiningSchema>
"""
_ITEM = '<Item id="{id}" value="{label}"/>'
_ITEMSET = '<Itemset id="{id}" numberOfItems="{size}" support="{support}">{items}</Itemset>'
_RULE_SIDE = '<Itemset id="{id}" numberOfItems="{size}">{items}</Itemset>'
_RULE = (
    '<AssociationRule antecedent="{antecedent_id}" consequent="{consequent_id}" '
    'support="{support}" confidence="{confidence}" lift="{lift}" leverage="{leverage}"/>'
)


def check_xml_labels(table: ResultTable) -> None:
    if table.labels.str.contains(_INVALID_XML_CHARACTER).any():
        raise InvalidParametersError(
            "An item label contains a control character, which XML cannot represent. Use csv."
        )


def write_pmml(tables: TableSource, min_count: int, min_confidence: float) -> Iterator[bytes]:
    """Write the model. Each side of each rule is a separate itemset, which needs no lookup table.

    Itemset ids start at 1, and number all antecedents before all consequents.
    """
    first_table = next(iter(tables()))
    row_count = sum(map(len, tables()))
    list_names = list(first_table.get_list_columns())
    has_rules = "consequent" in list_names
    yield _HEADER.format(
        transactions=first_table.transaction_count,
        support=min_count / max(first_table.transaction_count, 1),
        confidence=min_confidence,
        items=len(first_table.labels),
        itemsets=row_count * len(list_names),
        rules=row_count if has_rules else 0,
    ).encode()
    labels = first_table.labels.str.replace_many(_XML_ESCAPES)
    items = labels.to_frame("label").with_row_index("id", 1)
    yield format_lines(items, _ITEM)
    references = '<ItemRef itemRef="' + items["id"].cast(pl.String) + '"/>'
    first_ids = {name: index * row_count + 1 for index, name in enumerate(list_names)}
    for name, first_id in first_ids.items():
        for start_row, table in _iter_with_start_rows(tables):
            column = table.get_list_columns()[name]
            joined_references = column.to_string_lists(references).list.join("")
            frame = pl.DataFrame({"size": column.compute_lengths(), "items": joined_references})
            frame = frame.with_row_index("id", first_id + start_row)
            if has_rules:
                yield format_lines(frame, _RULE_SIDE)
            else:
                yield format_lines(frame.with_columns(**table.get_scalar_columns()), _ITEMSET)
    if has_rules:
        for start_row, table in _iter_with_start_rows(tables):
            frame = pl.DataFrame(table.get_scalar_columns())
            for name, first_id in first_ids.items():
                frame = frame.with_row_index(f"{name}_id", first_id + start_row)
            yield format_lines(frame, _RULE)
    yield b"</AssociationModel>\n</PMML>\n"


def _iter_with_start_rows(tables: TableSource) -> Iterator[tuple[int, ResultTable]]:
    start_row = 0
    for table in tables():
        yield start_row, table
        start_row += len(table)

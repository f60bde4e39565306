"""Saves and opens result files. A table's field names are the array names in its file."""

from pathlib import Path
from typing import Any

from miner.data.serialization.array_file import ArrayField, open_arrays, save_arrays
from miner.errors import CorruptFileError
from miner.results.columns import ColumnType
from miner.results.kinds import ResultKind
from miner.results.tables import ResultTable


def save_table(table: ResultTable, path: Path) -> None:
    arrays: dict[str, ArrayField] = {"labels": table.labels, "item_ids": table.item_ids}
    arrays |= table.get_stored_columns()
    if table.names is not None:
        arrays["names"] = table.names
    header = {name: getattr(table, name) for name in table.HEADER_FIELDS}
    save_arrays(path, arrays, header)


def open_table[Table: ResultTable](kind: ResultKind[Table], path: Path) -> Table:
    file = open_arrays(path)
    arrays, header, _ = file
    if not file.has_checksum:
        raise CorruptFileError("The file has no checksum.")
    columns: dict[str, Any] = {}
    for field_name, column in kind.columns.items():
        if column.type is ColumnType.ITEM_LIST:
            columns[field_name] = file.get_ragged_array(field_name)
        elif field_name in arrays or not column.is_optional:
            columns[field_name] = arrays[field_name]
    return kind.table_type(
        labels=file.get_strings("labels"),
        item_ids=arrays["item_ids"],
        names=file.get_strings("names") if "names.text" in arrays else None,
        **header,
        **columns,
    )

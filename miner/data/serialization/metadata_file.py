"""Saves and opens times and attributes. The string keys are the stored format: keep them."""

from pathlib import Path

from miner.data.attributes import Attribute
from miner.data.metadata import TransactionMetadata
from miner.data.serialization.array_file import ArrayField, open_arrays, save_arrays
from miner.data.timestamps import Timestamps

METADATA_FILE = "context"


def save_metadata(metadata: TransactionMetadata, path: Path) -> None:
    times = metadata.times
    fields: dict[str, ArrayField] = {
        f"time.{order}": seconds for order, seconds in times.seconds_by_order.items()
    }
    if times.offsets is not None:
        fields["time_offsets"] = times.offsets
    for index, column in enumerate(metadata.columns.values()):
        fields[f"column.{index}"] = column.values
        fields[f"column.{index}.codes"] = column.codes
        fields[f"column.{index}.mixed"] = column.mixed_rows
    values = {
        "time_columns": times.columns,
        "date_orders": list(times.seconds_by_order),
        "time_doubt": times.unresolved_reason,
        "columns": list(metadata.columns),
        "varying": metadata.varying_columns,
    }
    save_arrays(path, fields, values)


def open_metadata(path: Path) -> TransactionMetadata:
    arrays, values, _ = file = open_arrays(path)
    seconds_by_order = {order: arrays[f"time.{order}"] for order in values["date_orders"]}
    columns = {
        name: Attribute(
            file.get_strings(f"column.{index}"),
            arrays[f"column.{index}.codes"],
            arrays[f"column.{index}.mixed"],
        )
        for index, name in enumerate(values["columns"])
    }
    times = Timestamps(
        values["time_columns"], seconds_by_order, values["time_doubt"], arrays.get("time_offsets")
    )
    return TransactionMetadata(times, columns, values["varying"])

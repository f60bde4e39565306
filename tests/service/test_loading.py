"""Result rows get the correct ids and items in SQLite, however their loads interleave."""

import itertools
import json

import numpy as np
import pytest

import miner
from app.db import migrate
from app.db.database import Database
from app.db.tables import ROWS_PER_RESULT
from app.results.sql_writer import RowLoader
from app.results.table_mapping import TABLE_MAPPINGS
from app.settings import Settings
from miner.data.json_arrays import JsonArrayEncoder
from miner.data.ragged_array import RaggedArray
from miner.results.kinds import get_result_kind

# (result id, chunk index) pairs: appended, behind a later result, and out of order.
LOAD_ORDER = [
    (1, 0),
    (1, 1),
    (3, 0),
    (1, 2),
    (3, 1),
    (2, 2),
    (2, 0),
    (2, 1),
    (3, 2),
    (4, 0),
    (4, 2),
    (4, 1),
]


def test_ids_of_every_digit_count_are_encoded():
    item_ids = np.array(
        [0, *(10**exponent + delta for exponent in range(1, 10) for delta in (-1, 0)), 2**32 - 1]
    )
    rows = [*itertools.product(range(len(item_ids)), repeat=2), (0,), (19,), (19,) * 40]
    ragged_array = RaggedArray(
        np.cumsum([0, *map(len, rows)]), np.concatenate(rows).astype(np.uint8)
    )
    expected = [json.dumps(item_ids[list(row)].tolist(), separators=(",", ":")) for row in rows]
    encoder = JsonArrayEncoder(item_ids.astype(np.uint32))
    assert encoder.encode_rows(ragged_array).to_list() == expected
    batches = encoder.encode_batches(ragged_array, np.array([0, 1, 7, len(rows)]))
    assert list(map(json.loads, batches)) == [expected[:1], expected[1:7], expected[7:]]


@pytest.mark.parametrize("table_name", ["itemsets", "rules"])
def test_interleaved_loads_store_the_correct_rows(tmp_path, table_name):
    baskets = [range(size) for size in range(1, 13)]
    mining_result = miner.mine(baskets, min_count=1, min_confidence=0).result
    table = mining_result.tables[table_name]
    database = Database(Settings(data_dir=tmp_path))
    migrate.migrate_database(database)
    chunk_size = len(table) // 3 + 1
    mapping = TABLE_MAPPINGS[get_result_kind(table)]
    for result_id, chunk_index in LOAD_ORDER:
        rows = slice(chunk_index * chunk_size, min((chunk_index + 1) * chunk_size, len(table)))
        load = RowLoader(database, table, result_id).prepare(rows)
        with database.begin_low_priority_transaction() as connection:
            load(connection)
    loaded_rows = database.fetch_all(mapping.table.select().order_by("id"))
    database.engine.dispose()

    ids = [
        result_id * ROWS_PER_RESULT + index
        for result_id in (1, 2, 3, 4)
        for index in range(len(table))
    ]
    assert [row.id for row in loaded_rows] == ids
    assert [row._mapping["count"] for row in loaded_rows] == 4 * table.counts.tolist()
    for name, ragged_array in table.get_list_columns().items():
        expected = (
            RaggedArray(ragged_array.offsets, table.item_ids[ragged_array.values])
            .to_polars()
            .to_list()
        )
        assert [json.loads(row._mapping[name]) for row in loaded_rows] == 4 * expected

"""Passes records on as they are found, so that a result of any size can be written to a file."""

from collections.abc import Callable, Iterator

import numpy as np

from miner.engine.output.collector import NO_HISTOGRAM, BatchPosition, RecordCollector
from miner.engine.output.records import HEADER_WORDS, count_batch_itemsets, find_chunk_end
from miner.engine.search_config import SearchConfig
from miner.runtime.array_types import U32
from miner.runtime.execution_context import ExecutionContext

_ROWS_PER_TABLE = 1 << 20


def split_record(record: U32, config: SearchConfig) -> Iterator[U32]:
    """Yield `record` as up to two records: with its first optional item, and without it."""
    count, fixed_count, optional_count = record[:HEADER_WORDS].tolist()
    items = record[HEADER_WORDS:]
    for header, record_items in (
        ([count, fixed_count + 1, optional_count - 1], items),
        ([count, fixed_count, optional_count - 1], np.delete(items, fixed_count)),
    ):
        if header[1] <= config.max_size and header[1] + header[2] >= config.min_size:
            yield np.concatenate([np.array(header, np.uint32), record_items])


class StreamCollector(RecordCollector):
    """Calls `consume` with chunks of records of at most `_ROWS_PER_TABLE` itemsets."""

    def __init__(
        self, config: SearchConfig, context: ExecutionContext, consume: Callable[[U32], object]
    ) -> None:
        super().__init__(config, context)
        self._consume = consume

    def add_batch(self, position: BatchPosition, records: U32) -> None:
        pending = [records]
        while pending:
            records = pending.pop()
            end = find_chunk_end(records, self.config, _ROWS_PER_TABLE)
            if end < len(records):
                pending.append(records[end:])
            if count_batch_itemsets(records[:end], self.config, NO_HISTOGRAM) > _ROWS_PER_TABLE:
                pending += split_record(records[:end], self.config)
                continue
            with self._lock, self.context.track_temporary_memory():
                self._consume(records[:end])

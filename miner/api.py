"""The library's entry points."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from miner.data.dataset import Dataset
from miner.data.selection import select as select_from
from miner.data.transactions import Transactions
from miner.errors import InvalidParametersError
from miner.ingest import catalogs
from miner.ingest.format_detection import Source
from miner.ingest.formats.dataframes import is_dataframe
from miner.ingest.multi_file import AppendedFile, append_files, read_files
from miner.ingest.options import (
    MAX_UNPACKED_BYTES,
    AppendOptions,
    CatalogOptions,
    MergeOptions,
    ReadingOptions,
)
from miner.ingest.reader import FileReader
from miner.options_base import describe_unknown_parameter
from miner.parameters import DIRECT_SEARCH_PARAMETERS, MiningParameters, Selection
from miner.runtime.execution_context import ExecutionContext
from miner.views import Itemsets, Rules
lazy from miner.pipeline import Pipeline  # Reading alone does not load the engine.

_CONTEXT_FIELDS = [field.name for field in dataclasses.fields(ExecutionContext) if field.init]


def read(
    *sources: Source | Sequence[Source],
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
    between_blocks: Callable[[], object] = lambda: None,
    **options: Any,
) -> Dataset:
    """Read one or more sources into a dataset. Formats are detected from content, not names.

    Args:
        *sources: Paths, bytes, binary files, Polars or pandas frames, or lists of these.
        max_unpacked_bytes: The limit on the decompressed size of a source.
        between_blocks: Called between blocks of rows. It may raise to stop reading.
        **options: The fields of `ReadingOptions` and `MergeOptions`.
    """
    merge_options = MergeOptions.parse(_pop_fields(options, MergeOptions.model_fields))
    reading_options = ReadingOptions.parse(options)
    first_source, *later_sources = _flatten_sources(sources)
    append_options = reading_options.model_dump(include={"confirmed", "date_order", "decimal_mark"})
    appended_files = _build_appended_files(
        later_sources, append_options | merge_options.model_dump()
    )
    reader = FileReader(max_unpacked_bytes, between_blocks)
    return read_files(reader, first_source, reading_options, appended_files)


def append(dataset: Dataset, *sources: Source | Sequence[Source], **options: Any) -> Dataset:
    """Return a new dataset with the transactions of `sources` appended.

    Args:
        dataset: A dataset from `read`. Its options are used to read `sources`.
        *sources: As for `read`.
        **options: The fields of `AppendOptions`.
    """
    if not isinstance(dataset, Dataset):
        raise InvalidParametersError(
            "append takes a dataset from miner.read, and then the new files."
        )
    appended_files = _build_appended_files(_flatten_sources(sources), options)
    return append_files(FileReader(), dataset, appended_files)


def with_catalog(dataset: Dataset, source: Source, **options: Any) -> Dataset:
    """Implement `Dataset.with_catalog`. `options` are the fields of `CatalogOptions`."""
    return catalogs.attach_catalog(FileReader(), dataset, source, CatalogOptions.parse(options))


def select(dataset: Transactions, **selection: Any) -> Transactions:
    """Return the transactions of `dataset` that match a selection.

    Args:
        dataset: The transactions to filter.
        **selection: `where`, `where_not`, `since`, `before`, `last_days` and `levels`.
    """
    return select_from(dataset, Selection.parse(selection))


def mine(transactions: Any, **arguments: Any) -> Itemsets:
    """Mine frequent itemsets.

    Args:
        transactions: A dataset, lists of labels, or any source that `read` accepts.
        **arguments: The fields of `MiningParameters` and `ExecutionContext`, and for a source the
            options of `read`.
    """
    context = ExecutionContext(**_pop_fields(arguments, _CONTEXT_FIELDS))
    read_options = _pop_fields(
        arguments, [*ReadingOptions.model_fields, *MergeOptions.model_fields]
    )
    known_names = [*MiningParameters.model_fields, *ReadingOptions.model_fields, *_CONTEXT_FIELDS]
    unknown_names = [name for name in arguments if name not in known_names]
    if unknown_names:
        raise InvalidParametersError(describe_unknown_parameter(unknown_names[0], known_names))
    parameters = MiningParameters.parse(arguments)
    source = _load_transactions(transactions, read_options, context)
    return Itemsets(Pipeline(source, parameters, context).run())


def count(transactions: Any, **arguments: Any) -> dict[int, int]:
    """Count frequent itemsets without materializing them. Takes the arguments of `mine`.

    Returns:
        The exact number of frequent itemsets, keyed by itemset size.
    """
    return mine(transactions, **{**arguments, "count_only": True}).counts_by_size


def rules(transactions: Any, **arguments: Any) -> Rules:
    """Mine association rules.

    Takes the arguments of `mine`, and requires `min_confidence`, `per_item` or `predict`.
    """
    rule_parameters = ("min_confidence", *DIRECT_SEARCH_PARAMETERS)
    if all(arguments.get(name) in (None, (), []) for name in rule_parameters):
        raise InvalidParametersError(
            "Rules need min_confidence, such as 0.5, or per_item or predict."
        )
    mined_rules = mine(transactions, **arguments).rules
    assert mined_rules is not None
    return mined_rules


def _load_transactions(
    data: Any, read_options: dict[str, Any], context: ExecutionContext
) -> Transactions:
    if isinstance(data, Iterator) and not _is_source(data):
        data = list(data)
    sources = data if isinstance(data, list | tuple) else [data]
    if sources and all(map(_is_source, sources)):
        return read(sources, between_blocks=context.raise_if_stopped, **read_options)
    if read_options:
        raise InvalidParametersError(
            f"{next(iter(read_options))} is a reading option, which needs a file or a data frame."
        )
    return data if isinstance(data, Transactions) else Transactions.from_baskets(data)


def _pop_fields(arguments: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: arguments.pop(name) for name in names if name in arguments}


def _is_source(value: object) -> bool:
    return (
        isinstance(value, str | os.PathLike | bytes)
        or is_dataframe(value)
        or hasattr(value, "read")
    )


def _flatten_sources(arguments: tuple[Any, ...]) -> list[Source]:
    """Expand each iterable of sources, such as a list or the generator of `Path.glob`."""
    sources: list[Source] = []
    for argument in arguments:
        if not _is_source(argument) and hasattr(argument, "__iter__"):
            sources.extend(argument)
        else:
            sources.append(argument)
    if not sources:
        raise InvalidParametersError("There is nothing to read. Name at least one file.")
    return sources


def _build_appended_files(sources: list[Source], raw_options: dict[str, Any]) -> list[AppendedFile]:
    options = AppendOptions.parse(raw_options)
    files = []
    for source in sources:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        files.append(AppendedFile(source, options, name))
    return files

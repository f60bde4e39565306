"""Reads a catalogue: a table with a row for each item, its name and its categories."""

import itertools
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from miner.data.catalog import CATALOG_FILE_WEIGHT, EMPTY_NAMES, find_item_ids
from miner.data.dataset import Dataset
from miner.data.label_lookup import LabelNormalizer
from miner.data.read_warnings import ReadWarnings
from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import MISSING_WORDS
from miner.ingest.columns import find_column
from miner.ingest.detection.header import HeaderPosition, detect_header_positions
from miner.ingest.detection.name_roles import detect_role_name, is_name_column
from miner.ingest.detection.profile import TableProfile, is_identifier
from miner.ingest.format_detection import Source, SourceOpener
from miner.ingest.formats.nested_csv import detect_inner_delimiter, read_nested_csv
from miner.ingest.metadata.catalog_builder import check_level_names, create_catalog
from miner.ingest.options import (
    MAX_LISTED_COLUMNS,
    CatalogOptions,
    FileFormatOptions,
    ReadingOptions,
)
from miner.ingest.plan import Plan
from miner.ingest.plan_defaults import extract_features
from miner.ingest.reader import FileReader
from miner.parameters import ITEM_LEVEL, MAX_LEVELS
from miner.text_format import format_column_names, join_quoted

_MAX_CANDIDATE_COLUMNS = 100
_MAX_COUNTED_DUPLICATES = 1000  # of a row, when the most frequent name is chosen
_CATEGORY_NAME_PATTERN = re.compile(
    r"[ck]ateg|gr[ou]+p|type|class|famil|line|depart|aisle|brand", re.IGNORECASE
)
_MIN_NESTED_FRACTION = 0.9  # of a level's categories, which must have one parent in the next level


def attach_catalog(
    reader: FileReader, dataset: Dataset, source: Source, options: CatalogOptions
) -> Dataset:
    """Return `dataset` with the item names and categories of the catalogue file `source`."""
    dataset.metadata.require_retained("catalog", "its columns")
    table = _read_table(reader, source, options).group_by(pl.all(), maintain_order=True).len("\0")
    row_counts = table.drop_in_place("\0").cast(pl.Int64).clip(upper_bound=_MAX_COUNTED_DUPLICATES)
    item_column = _find_item_column(table, dataset, options)
    _check_header(table.to_series(item_column), dataset, options)
    name_column, category_columns = _find_description_columns(table, item_column, dataset, options)

    items = table.to_series(item_column).alias(ITEM_LEVEL)
    names = EMPTY_NAMES
    if name_column is not None:
        names = items.to_frame().with_columns(
            name=table.to_series(name_column), rows=row_counts * CATALOG_FILE_WEIGHT
        )
    categories = pl.DataFrame([items, *map(table.to_series, category_columns)])
    normalizer = LabelNormalizer.from_options(dataset.options)
    warnings = ReadWarnings()
    catalog = dataset.catalog.add_file(create_catalog(names, categories, is_file=True), normalizer)
    details = replace(
        dataset.details, catalog=catalog.bind_labels(dataset.labels, normalizer, warnings)
    )
    result = Dataset(dataset, dataset.source_info, dataset.metadata, details)
    retained_notes = [
        note for note in dataset.notes if not note["code"].startswith("items_without")
    ]
    result.notes = retained_notes + warnings.to_list()
    return result


def _read_table(
    reader: FileReader, source: Source, catalog_options: CatalogOptions
) -> pl.DataFrame:
    """Return the catalogue's cells as text, without titles, comments and footers."""
    format_options = catalog_options.model_dump(
        include=set(FileFormatOptions.model_fields), exclude_none=True
    )
    options = ReadingOptions.parse(
        format_options | {"layout": "table", "item_column": catalog_options.item_column}
    )
    with tempfile.TemporaryDirectory(prefix="basketrie-") as temp_directory:
        opener = SourceOpener(Path(temp_directory), reader.max_unpacked_bytes)
        table = opener.open(opener.decompress(source), options, ReadWarnings())
        first_block = next(table.blocks, None)
        sample = first_block.get_sample() if first_block else None
        if not (first_block and sample and any(sample.rows)):
            raise UnreadableFileError("The catalogue is empty.")
        if table.is_freeform and (inner_delimiter := detect_inner_delimiter(sample)):
            table = read_nested_csv(table, first_block, inner_delimiter)
            first_block = next(table.blocks)
            sample = first_block.get_sample()
        position = HeaderPosition(0, 1)
        header = []
        if table.column_names is None:
            position = detect_header_positions(
                sample.rows, options, is_whitespace_delimited=table.is_whitespace_delimited
            )[0]
            header = sample.rows[position.skip_rows]
        plan = extract_features(sample, table, position, options).plan
        is_shifted = plan.has_header and header[:1] == plan.column_names[1:2]
        if is_shifted and detect_role_name(header[0]) == "item":
            raise UnreadableFileError(
                "The catalogue has more columns than headings. Give each column a heading."
            )
        frames = []
        for block in itertools.chain([first_block], table.blocks):
            reader.between_blocks()
            excess_count = 1 if block.is_ragged else 0
            columns = block.read_columns(range(len(plan.column_names) + excess_count))
            frames.append(
                pl.DataFrame({str(index): column for index, column in enumerate(columns)})
            )
    return _select_data_rows(pl.concat(frames), plan)


def _select_data_rows(rows: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Return the data rows under their column names. `rows` has columns named by index."""
    rows = rows.with_columns(pl.all().str.strip_chars().replace("", None)).with_row_index("row", 1)
    rows = rows[plan.first_data_row : rows.height - (plan.skip_footer or 0)]
    if plan.comment_pattern:
        rows = rows.filter(~pl.col("0").str.contains(plan.comment_pattern).fill_null(False))
    if plan.repeated_header:
        matches_header = pl.all_horizontal(
            pl.col(str(index)).eq_missing(name or None)
            for index, name in enumerate(plan.repeated_header)
        )
        rows = rows.filter(~matches_header)
    width = len(plan.column_names)
    excess_column = str(width)
    if excess_column in rows.columns and rows[excess_column].count():
        row_number = rows.drop_nulls(excess_column)["row"][0]
        raise UnreadableFileError(
            f"Row {row_number:,} has more cells than the {width} columns. Put quotes around "
            "values that contain the delimiter.",
            row=row_number,
        )
    return pl.DataFrame({name: rows[str(index)] for index, name in enumerate(plan.column_names)})


def _find_item_column(table: pl.DataFrame, dataset: Dataset, options: CatalogOptions) -> int:
    """Return the explicit item column, or the one that contains most of the dataset's items."""
    names = table.columns
    candidates = list(range(min(table.width, _MAX_CANDIDATE_COLUMNS)))
    if options.item_column is not None:
        candidates = [find_column(names, options.item_column, "item_column")]
    normalizer = LabelNormalizer.from_options(dataset.options)

    def count_matches(index: int) -> int:
        texts = table.to_series(index).drop_nulls().str.normalize("NFC").unique()
        return find_item_ids(texts, dataset.labels, normalizer).drop_nulls().n_unique()

    match_counts = {index: count_matches(index) for index in candidates}
    best = max(match_counts, key=match_counts.__getitem__)
    if not match_counts[best]:
        subject = "no column" if options.item_column is None else f"no cell of {names[best]!r}"
        raise UnreadableFileError(
            f"In the catalogue, {subject} holds any of the dataset's items, such as "
            f"{join_quoted(dataset.labels[:3].to_list())}. Its columns are "
            f"{format_column_names(names)}.",
            columns=names[:MAX_LISTED_COLUMNS],
        )
    # Row numbers, prices and other ids match numeric items by chance, so names take precedence.
    matching_indices = [
        index
        for index in candidates
        if match_counts[index] and not _is_repetitive(table.to_series(index))
    ] or [best]
    preferred = [index for index in matching_indices if detect_role_name(names[index]) == "item"]
    if _is_text(table.to_series(best)) or not preferred:
        preferred = list({best, *matching_indices})
    max_count = max(match_counts[index] for index in preferred)
    tied_columns = [
        table.to_series(index) for index in sorted(preferred) if 2 * match_counts[index] > max_count
    ]
    if _is_row_counter(tied_columns[0]) and not _is_key_name(tied_columns[0].name):
        tied_columns += [
            table.to_series(index)
            for index in candidates
            if detect_role_name(names[index]) == "item" and not is_name_column(names[index])
        ]
    if not all(column.equals(tied_columns[0]) for column in tied_columns):
        tied_names = list(dict.fromkeys(column.name for column in tied_columns))
        raise UnreadableFileError(
            f"Any of {format_column_names(tied_names)} may hold the items. Set item_column.",
            columns=tied_names,
        )
    return names.index(tied_columns[0].name)


def _is_key_name(name: str) -> bool:
    return detect_role_name(name) == "item" or name.lower() == "id"


def _is_row_counter(column: pl.Series) -> bool:
    return bool((column.cast(pl.Int64, strict=False).diff()[1:] == 1).fill_null(False).all())


def _is_text(column: pl.Series) -> bool:
    body = TableProfile([[cell] for cell in column.drop_nulls().head(1000)])
    return bool(body.row_count) and not (
        body[0].is_numeric or body[0].has_dates or body[0].has_only_flags
    )


def _is_repetitive(column: pl.Series) -> bool:
    return column.drop_nulls().n_unique() < 0.6 * column.count()


def _check_header(items: pl.Series, dataset: Dataset, options: CatalogOptions) -> None:
    """Reject a detected header whose name for the item column looks like an item."""
    normalizer = LabelNormalizer.from_options(dataset.options)
    is_item = normalizer.find_indices(dataset.labels, [items.name]) != [None]
    is_code = is_identifier(items.name) and all(map(is_identifier, items.drop_nulls().head(20)))
    if options.header is None and not detect_role_name(items.name) and (is_item or is_code):
        raise UnreadableFileError(
            f"The catalogue's heading {items.name!r} looks like an item. Add a first row with a "
            "heading for each column, or set header to true if this is one."
        )


def _find_description_columns(
    table: pl.DataFrame, item_column: int, dataset: Dataset, options: CatalogOptions
) -> tuple[int | None, list[int]]:
    """Return the name column, if any, and the category columns."""
    candidates = [index for index in range(table.width) if index != item_column]
    category_columns = [
        find_column(table.columns, name, "category_columns") for name in options.category_columns
    ]
    level_columns = _find_level_columns(table, candidates, dataset.levels[1:])
    name_candidates = [
        index for index in candidates if index not in (*category_columns, *level_columns)
    ]
    name_column = _find_name_column(table, name_candidates, options)
    if not (options.category_columns or options.name_column):
        category_candidates = [index for index in candidates if index != name_column]
        category_columns = _detect_category_columns(table, category_candidates, level_columns)
    if len({item_column, name_column, *category_columns}) < 2 + len(category_columns):
        raise UnreadableFileError("One column is named twice in the options. Give each one role.")
    if name_column is None and not category_columns:
        raise UnreadableFileError(
            "Cannot detect a column of names or categories in the catalogue. Set name_column or "
            f"category_columns. Its columns are {format_column_names(table.columns)}.",
            columns=table.columns,
        )
    check_level_names([table.columns[index] for index in category_columns])
    return name_column, category_columns


def _find_name_column(
    table: pl.DataFrame, candidates: list[int], options: CatalogOptions
) -> int | None:
    names = table.columns
    if options.name_column is not None:
        return find_column(names, options.name_column, "name_column")
    text_columns = [index for index in candidates if _is_text(table.to_series(index))]
    for index in text_columns:
        has_name_role = is_name_column(names[index]) or detect_role_name(names[index]) == "item"
        if has_name_role and not _is_repetitive(table.to_series(index)):
            return index
    # Names may repeat, because the sizes or colours of a product share its name.
    for index in text_columns:
        if is_name_column(names[index]) and not _CATEGORY_NAME_PATTERN.search(names[index]):
            return index
    return None


def _find_level_columns(table: pl.DataFrame, candidates: list[int], levels: list[str]) -> list[int]:
    """Return the columns named like `levels`. In a short catalogue their values may not repeat."""
    indices = {table.columns[index].lower(): index for index in candidates}
    return [indices[level.lower()] for level in levels if level.lower() in indices]


def _is_category(column: pl.Series) -> bool:
    has_repeats = column.drop_nulls().n_unique() < column.count()
    return (
        (has_repeats or detect_role_name(column.name) == "other")
        and _is_text(column)
        and not column.drop_nulls().str.to_lowercase().is_in(MISSING_WORDS).all()
    )


def _detect_category_columns(
    table: pl.DataFrame, candidates: list[int], required_columns: list[int]
) -> list[int]:
    """Return the text columns whose values repeat, finest first. Raise unless they are nested."""
    new_columns = [
        index
        for index in candidates[:_MAX_CANDIDATE_COLUMNS]
        if index not in required_columns and _is_category(table.to_series(index))
    ]
    if not new_columns:
        return required_columns
    columns = sorted(
        required_columns + new_columns, key=lambda index: -table.to_series(index).n_unique()
    )
    parent_tables = (
        table[:, [finer, coarser]].drop_nulls().unique()
        for finer, coarser in itertools.pairwise(columns)
    )
    if len(columns) > MAX_LEVELS or any(
        pairs.to_series().n_unique() < _MIN_NESTED_FRACTION * pairs.height
        for pairs in parent_tables
    ):
        names = [table.columns[index] for index in columns]
        raise UnreadableFileError(
            f"The columns {format_column_names(names)} may be categories, but do not form a "
            "hierarchy. Set category_columns, from finest to coarsest.",
            columns=names,
        )
    return columns

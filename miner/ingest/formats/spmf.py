"""Reads SPMF's formats: baskets with named items, utilities, and sequences."""

import itertools
import re
from collections.abc import Iterator

import polars as pl

from miner.errors import AmbiguousFileError, UnreadableFileError
from miner.ingest.formats.delimited import iter_text_blocks
from miner.ingest.formats.text import read_numbered_lines, terminate_lines
from miner.ingest.options import WHITESPACE, ReadingOptions
from miner.ingest.raw_table import DataFrameBlock, RawTable, RowBlock

_HEADER_PATTERN = re.compile(r"(?:\s|[#%].*\n)*+@(CONVERTED_FROM|ITEM=)")
_COMMENT_PATTERN = re.compile(r"^[@#%].*\n", re.MULTILINE)
_ITEM_NAME_PATTERN = re.compile(r"^@ITEM=([^=\n]*)=(.*)", re.MULTILINE)
_NUMBER_PATTERN = r"-?(?:0|[1-9]\d*)(?:\.\d+)?"
_UTILITY_PATTERN = re.compile(
    rf"([^:,;]+):\s*({_NUMBER_PATTERN})\s*:(\s*{_NUMBER_PATTERN}(?:\s+{_NUMBER_PATTERN})*)\s*(?::\s*\d+\s*)?"
)
_SEQUENCE_PATTERN = re.compile(r".* -2(\s+SUtility:\S+)?|(\d+\s+(-1\s+)?)+-1")
_SEQUENCE_MARKER_PATTERN = re.compile(
    r"(?<!\S)(?:-[12]|<\d+>|SUtility:\S+)(?!\S)|(?<=\d)\[-?[\d.]+\]"
)
_TIMESTAMP_PATTERN = re.compile(r"(?<=\d)\|\d+[ \t]*$", re.MULTILINE)
_DATA_LINE_PATTERN = re.compile(r"^[^@#%\n].*", re.MULTILINE)
_SAMPLE_LINES = 20


def read_spmf(
    first_chunk: str, remaining_chunks: Iterator[str], options: ReadingOptions
) -> RawTable | None:
    """Read an SPMF file, or return None if `first_chunk` is in no SPMF format."""
    matches = itertools.islice(_DATA_LINE_PATTERN.finditer(first_chunk), _SAMPLE_LINES)
    lines = [match[0].strip() for match in matches if match[0].strip()]
    is_whitespace_delimited = options.delimiter in (None, WHITESPACE, "\t") and bool(lines)
    has_sequences = (
        is_whitespace_delimited
        and all(map(_SEQUENCE_PATTERN.fullmatch, lines))
        and " -1" in " ".join(lines)
    )
    has_utilities = is_whitespace_delimited and _has_utilities(lines)
    has_spmf_header = bool(_HEADER_PATTERN.match(first_chunk)) or (
        "@" in first_chunk and "\n@ITEM=" in first_chunk
    )
    if not (has_sequences or has_utilities or has_spmf_header):
        return None
    if has_sequences and options.layout != "baskets":
        meaning = "Each sequence is one basket of all its items, and their order is lost"
        raise AmbiguousFileError(
            "Rows that end in -1 or -2 are SPMF sequences, not transactions.",
            readings=[{"meaning": meaning, "options": {"layout": "baskets"}}],
        )
    item_names: dict[str, str] = {}

    def strip_annotations(chunk: str) -> str:
        if any(prefix in chunk for prefix in "@#%"):
            item_names.update(_ITEM_NAME_PATTERN.findall(chunk))
            # Utility rows are keyed by line number, so their comments leave empty lines.
            chunk = _COMMENT_PATTERN.sub("\n" if has_utilities else "", chunk)
        chunk = _TIMESTAMP_PATTERN.sub("", chunk) if "|" in chunk and not has_utilities else chunk
        return _SEQUENCE_MARKER_PATTERN.sub("", chunk) if has_sequences else chunk

    chunks = filter(
        None,
        map(strip_annotations, terminate_lines(itertools.chain([first_chunk], remaining_chunks))),
    )
    if has_utilities:
        roles = {"transaction_columns": ("line",), "item_column": "item", "value_column": "value"}
        return RawTable(
            _iter_utility_blocks(chunks),
            ["line", "item", "value"],
            item_names=item_names,
            forced_options=roles | {"layout": "long"},
            numeric_columns=frozenset([2]),
            has_source_keys=False,
        )
    delimiter = options.delimiter or WHITESPACE
    blocks = iter_text_blocks(map(str.encode, chunks), delimiter, 0, [])
    return RawTable(blocks, None, "baskets", {"delimiter": delimiter, "header": False}, item_names)


def _has_utilities(lines: list[str]) -> bool:
    """Return whether most `lines` have the form `items:total:utilities`, such as `1 2:9:4 5`."""
    return 2 * sum(map(_is_utility_line, lines)) > len(lines)


def _is_utility_line(line: str) -> bool:
    match = _UTILITY_PATTERN.fullmatch(line)
    if not match:
        return False
    items, total, utility_texts = match.groups()
    utilities = list(map(float, utility_texts.split()))
    if len(utilities) not in (len(items.split()), items.count("\t") + 1):
        return False
    # With a single item, only the total distinguishes the line from a clock time.
    return len(utilities) > 1 or any(
        abs(float(total) - expected) < 0.011 for expected in (utilities[0], max(utilities[0], 0))
    )


def _iter_utility_blocks(chunks: Iterator[str]) -> Iterator[RowBlock]:
    line_offset = 0
    for chunk in chunks:
        lines = read_numbered_lines(chunk, line_offset + 1)
        line_offset += lines.height
        # Tab-separated item names may contain spaces.
        item_pattern = r"[^\t]*\S[^\t]*" if "\t" in chunk else r"\S+"
        fields = pl.col("line").str.split(":")
        rows = lines.filter(pl.col("line").str.contains(r"\S")).select(
            "number",
            item=fields.list.first().str.extract_all(item_pattern),
            value=fields.list.get(2, null_on_oob=True).str.extract_all(r"\S+"),
        )
        has_length_mismatch = pl.col("item").list.len().ne_missing(pl.col("value").list.len())
        invalid_rows = rows.filter(has_length_mismatch)
        if invalid_rows.height:
            line_number = invalid_rows["number"][0]
            raise UnreadableFileError(
                f"Line {line_number:,} is not like items:total:values, with a value for each item.",
                line=line_number,
            )
        if rows.height:
            yield DataFrameBlock(rows.explode("item", "value"))

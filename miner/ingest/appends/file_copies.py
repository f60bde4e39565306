"""Recognises a file that was added before, by the digest of its contents."""

from typing import NamedTuple

from miner.data.dataset import SourceRange
from miner.runtime.array_types import BoolArray

_PARTLY_REPLACED = "~"  # a suffix of a stored digest


class FileCopy(NamedTuple):
    original_rows: slice
    rows: slice
    is_original_intact: bool  # whether none of its transactions can have been replaced


def _list_row_ranges(source_ranges: list[SourceRange]) -> list[slice]:
    ends = [source_range.end for source_range in source_ranges]
    return list(map(slice, [0, *ends], ends, strict=False))


def find_file_copies(source_ranges: list[SourceRange], new_file_count: int) -> list[FileCopy]:
    """Pair each of the last `new_file_count` files with each earlier file that it equals."""
    originals_by_digest: dict[str, list[tuple[slice, bool]]] = {}
    copies = []
    for index, rows in enumerate(_list_row_ranges(source_ranges)):
        digest = source_ranges[index].digest
        originals = originals_by_digest.setdefault(digest.rstrip(_PARTLY_REPLACED), [])
        if index >= len(source_ranges) - new_file_count and rows.stop > rows.start:
            copies += [FileCopy(original, rows, is_intact) for original, is_intact in originals]
        originals.append((rows, not digest.endswith(_PARTLY_REPLACED)))
    return copies


def list_copied_parts(source_ranges: list[SourceRange], new_file_count: int) -> list[int]:
    """Return the number, from 1, of each new file that equals an earlier one, even an empty one."""
    digests = [source_range.digest.rstrip(_PARTLY_REPLACED) for source_range in source_ranges]
    first_new_index = len(digests) - new_file_count
    return [
        index - first_new_index + 1
        for index in range(first_new_index, len(digests))
        if digests.index(digests[index]) < index
    ]


def mark_replaced_files(source_ranges: list[SourceRange], is_kept: BoolArray) -> list[SourceRange]:
    """Mark the first file that lost a transaction, and later ones, which may have merged into it.

    A file that replaces itself is intact again, so its earlier digest is cleared.
    """
    marked = []
    is_affected = False
    for source_range, rows in zip(
        source_ranges[:-1], _list_row_ranges(source_ranges), strict=False
    ):
        is_affected |= not is_kept[rows].all()
        digest = source_range.digest.rstrip(_PARTLY_REPLACED)
        if digest == source_ranges[-1].digest:
            digest = ""
        elif is_affected or digest != source_range.digest:
            digest += _PARTLY_REPLACED
        marked.append(SourceRange(digest, source_range.end))
    return [*marked, source_ranges[-1]]

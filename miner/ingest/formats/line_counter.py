"""Counts the lines of a text, and those that may be comments, in one pass."""

import numpy as np

from miner.runtime.jit import inline_kernel, kernel

_LINE_FEED, _QUOTE, _SPACE, _HASH, _PERCENT, _AT, _SLASH = b'\n" #%@/'


@inline_kernel
def _may_start_comment(first: int, second: int) -> bool:
    """Return whether a line whose first two bytes are `first` and `second` may be a comment."""
    character = second if first == _QUOTE else first
    return (
        ((character <= _SPACE) & (character != _LINE_FEED))
        | (character == _HASH)
        | (character == _PERCENT)
        | (character == _AT)
        | (character == _SLASH)
    )


@kernel
def count_lines(text: np.ndarray) -> tuple[int, int]:
    """Return the number of lines, and the number that may be comments.

    `text` is uint8 and ends with a line feed. The loop is branch-free, so that it vectorizes.
    """
    size = len(text)
    if size < 3:
        return int(size > 0) + int(size > 1 and text[0] == _LINE_FEED), 1
    line_count = 1 + int(text[size - 2] == _LINE_FEED)
    candidate_count = int(_may_start_comment(text[0], text[1]))
    for i in range(size - 2):
        is_line_feed = text[i] == _LINE_FEED
        line_count += is_line_feed
        candidate_count += is_line_feed & _may_start_comment(text[i + 1], text[i + 2])
    return line_count, candidate_count

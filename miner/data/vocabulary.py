"""Interns texts as integer codes, so that each distinct text is parsed only once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from miner.errors import UnreadableFileError
from miner.runtime.array_types import U32

BLANK_CODE = 0  # the code of an empty cell
MARKER_CODE = 1  # the code of `MARKER_TEXT`
# Rejected in input, so it can mark the end of a row and separate the parts of a key or a list.
MARKER_TEXT = "\0"
# Stands for a nested or binary value, which is an error only if it is used as an item.
NESTED_PLACEHOLDER = "\x01nested"


def cast_to_text(values: pl.Series) -> pl.Series:
    """Cast `values` to strings. Raise if one contains `MARKER_TEXT`."""
    texts = values.cast(pl.String)
    if not values.dtype.is_numeric() and texts.str.contains(MARKER_TEXT, literal=True).any():
        raise UnreadableFileError(
            "A value contains a NUL character, which is not allowed. Remove it."
        )
    return texts


class Vocabulary:
    """A growing mapping between texts and consecutive integer codes."""

    def __init__(self) -> None:
        self.dtype = pl.Categorical(pl.Categories.random())
        self._size = MARKER_CODE + 1
        self._results_by_converter: dict[object, np.ndarray] = {}
        # The last texts that `map_codes` decoded, and their range of codes.
        self._cached_range = (0, 0)
        self._cached_texts = pl.Series([], dtype=pl.String)
        # Keeps the reserved codes alive: Polars frees categories that no series refers to.
        self._reserved_texts = pl.Series(["", MARKER_TEXT], dtype=self.dtype)

    def encode(self, texts: pl.Series) -> U32:
        """Return the code of each text, adding new texts. A null gets `BLANK_CODE`."""
        if texts.dtype != self.dtype:
            # The lazy engine interns on all threads, and about four times as fast for each.
            texts = texts.to_frame().lazy().select(pl.all().cast(self.dtype)).collect().to_series()
        physical = texts.to_physical()
        codes = (physical.fill_null(BLANK_CODE) if physical.has_nulls() else physical).to_numpy()
        self._size = max(self._size, int(codes.max(initial=0)) + 1)
        return codes

    def get_texts(self, first_code: int = 0) -> pl.Series:
        """Return the texts from `first_code` on. Polars' own accessor is a slow Python loop."""
        texts = pl.int_range(first_code, self._size, dtype=pl.UInt32).cat.to(
            self.dtype, strict=False
        )
        return pl.select(text=texts.cast(pl.String).fill_null("")).to_series()

    def map_codes(self, convert: Callable[[pl.Series], np.ndarray], codes: U32) -> np.ndarray:
        """Return `convert`'s result for each of `codes`. Results are cached for each text."""
        results = self._results_by_converter.get(convert)
        if results is None or codes.max(initial=0) >= len(results):
            first_code = 0 if results is None else len(results)
            if self._cached_range != (first_code, self._size):
                self._cached_texts = self.get_texts(first_code)
                self._cached_range = (first_code, self._size)
            new_results = convert(self._cached_texts)
            results = new_results if results is None else np.concatenate([results, new_results])
            self._results_by_converter[convert] = results
        return results.take(codes, axis=0)

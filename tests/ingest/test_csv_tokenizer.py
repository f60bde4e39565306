import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from miner.data.vocabulary import Vocabulary
from miner.ingest.formats import csv_tokenizer
from miner.ingest.formats.csv_tokenizer import split_cells

# Around the length of a word, where a text stops being its own key.
CELLS = st.text('ab,; "\né', max_size=3) | st.text("ab", min_size=6, max_size=18)
ROWS = st.lists(st.lists(CELLS, max_size=8), max_size=12)


def write_and_tokenize(rows, delimiter, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    vocabulary = Vocabulary()
    cells = split_cells(text.getvalue().encode(), delimiter, vocabulary)
    assert cells.height == len(rows)
    texts = vocabulary.get_texts().gather(cells.codes)
    return list(zip(cells.rows.tolist(), cells.columns.tolist(), texts, strict=True))


def list_expected_cells(rows):
    return [
        (row_index, column_index, cell)
        for row_index, row in enumerate(rows)
        for column_index, cell in enumerate(row)
        if cell
    ]


@given(ROWS, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_tokenizer_returns_written_cells(rows, delimiter, quoting):
    assert write_and_tokenize(rows, delimiter, quoting) == list_expected_cells(rows)


@given(ROWS)
def test_run_of_spaces_is_one_delimiter(rows):
    assert write_and_tokenize(rows, " ") == list_expected_cells(
        [list(filter(None, row)) for row in rows]
    )


def test_hash_collisions_keep_texts_distinct(monkeypatch):
    monkeypatch.setattr(csv_tokenizer, "_HASH_MULTIPLIER", 0)
    rows = [["a" * 8, "b" * 8, "a" * 16, "a"], ["b" * 8, "a" * 8 + "b" * 8]]
    assert write_and_tokenize(rows, ",") == list_expected_cells(rows)

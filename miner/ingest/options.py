"""The reading options, and the limits on what is read."""

import codecs
import contextlib
import functools
import io
import json
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from miner.options_base import Options, Text, Trait, format_validation_errors, make_validation_error
from miner.parameters import MAX_LEVELS, Days

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_COLUMNS = 100_000
MAX_ROW_CHARACTERS = 2**26
MAX_JSON_NESTING = 32
MAX_ATTRIBUTES = 200
MAX_LISTED_COLUMNS = 200
MAX_BINS = 1000
DEFAULT_BINS = 4

WHITESPACE = " "
_DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
}


def _parse_delimiter(value: str) -> str:
    character = _DELIMITER_NAMES.get(value.lower(), value)
    if len(character) != 1 or not character.isascii() or character in '"\r\n\x01':
        raise make_validation_error(
            "must be one ASCII character, or comma, semicolon, tab, pipe or space; "
            f"got {value[:20]!a}"
        )
    return character


def _parse_item_delimiter(value: str) -> str:
    character = (_DELIMITER_NAMES | {"newline": "\n", "\\n": "\n"}).get(value.lower(), value)
    if len(character) != 1 or character in '"\r\x01':
        raise make_validation_error(
            "must be one character, or comma, semicolon, tab, pipe, space or newline"
        )
    return character


def _validate_variant(annotation: Any, value: Any) -> Any:
    """Validate one variant of a union. The union itself would report an error for each variant."""
    try:
        return _get_adapter(annotation).validate_python(value)
    except ValidationError as error:
        raise make_validation_error(format_validation_errors(error.errors())) from None


@functools.cache
def _get_adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(coerce_numbers_to_str=True))


def _parse_item_columns(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) > 1:
        return _validate_variant(_ItemColumnNames, value)
    name = next(iter(value), None) if isinstance(value, list | tuple) else value
    return name if name is None else _validate_variant(Text, name)


def _parse_bins(value: Any) -> Any:
    """Accept the JSON text that a form or a command line gives too."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    return _validate_variant(dict[Text, BinEdges] if isinstance(value, dict) else _BinCount, value)


def _check_edges(edges: tuple[float, ...]) -> tuple[float, ...]:
    if list(edges) != sorted(set(edges)):
        raise make_validation_error("must be in ascending order, without repeats")
    return edges


BinEdges = Annotated[
    tuple[FiniteFloat, ...],
    Field(min_length=1, max_length=2 * MAX_BINS),
    AfterValidator(_check_edges),
]
_BinCount = Annotated[int, Field(ge=2, le=MAX_BINS)]
Bins = Annotated[_BinCount | dict[Text, BinEdges], BeforeValidator(_parse_bins)]
_ItemColumnNames = Annotated[tuple[Text, ...], Field(max_length=10)]
ItemColumns = Annotated[
    Text | _ItemColumnNames | None,
    BeforeValidator(_parse_item_columns),
    Trait.REPEATABLE,
    Trait.NAMES_COLUMNS,
]
Delimiter = Annotated[Text, AfterValidator(_parse_delimiter)]
ItemDelimiter = Annotated[Text, AfterValidator(_parse_item_delimiter)]
Layout = Literal["auto", "baskets", "long", "one_hot", "table"]
ColumnNames = Annotated[tuple[Text, ...], Field(max_length=MAX_COLUMNS), Trait.NAMES_COLUMNS]
LevelColumnNames = Annotated[tuple[Text, ...], Field(max_length=MAX_LEVELS), Trait.NAMES_COLUMNS]
MissingValues = Annotated[tuple[Text, ...], Field(max_length=100)]
ColumnName = Annotated[Text | None, Trait.NAMES_COLUMNS]


class FileFormatOptions(Options):
    """The options that describe a file's format."""

    delimiter: Delimiter | None = None
    """One character, or `comma`, `semicolon`, `tab`, `pipe` or `space` (any white space)."""
    encoding: Text | None = None
    """The text encoding if it is not UTF-8, such as `cp1252`, `utf-16` or `gbk`."""
    header: bool | None = None
    """Whether a row names the columns. Without one they are `column_1`, `column_2` and so on."""
    skip_rows: int | None = Field(None, ge=0, le=500)
    """The number of rows, blank ones included, above the header or the data."""
    sheet: Text | None = None
    """The sheet of a workbook."""

    @field_validator("encoding")
    @classmethod
    def _normalize_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(io.TextIOWrapper(io.BytesIO(), name).encoding).name
        except LookupError:
            raise make_validation_error(
                f"{str(name)[:40]!a} is not a known text encoding. Try utf-8, cp1252, utf-16 or gbk"
            ) from None


class CatalogOptions(FileFormatOptions):
    item_column: ColumnName = None
    """The catalogue's column of the dataset's items. Default: the one that holds most of them."""
    name_column: ColumnName = None
    """The column of item names. It is detected if it is unambiguous."""
    category_columns: LevelColumnNames = ()
    """The columns of categories, from finest to coarsest. Detected unless this or `name_column` is
    given."""


class FileOptions(FileFormatOptions):
    """The options in which the files of one dataset may differ."""

    all_sheets: bool = False
    """Read all visible sheets of a workbook as one table."""
    header_rows: int | None = Field(None, ge=1, le=500)
    """The number of rows that the header takes, with units or types below the names."""
    skip_footer: int | None = Field(None, ge=0, le=500)
    """The number of rows, blank ones included, below the data."""
    comments: bool = True
    """Whether a row that starts with `# `, `% ` or `// ` is a comment."""
    inner_delimiter: Delimiter | None = None
    """Splits rows that were saved as one cell each, as text pasted into a spreadsheet is."""
    fill_down: bool | None = None
    """Whether a row with no transaction id belongs to the transaction above."""
    confirmed: bool = False
    """Skip the plausibility checks. It applies to this request's files, not to later ones."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """Whether 03/01/2026 has the day or the month first. `ymd` is for 26-01-03."""
    decimal_mark: Literal["point", "comma"] | None = None
    """The decimal separator of prices, values and their quantities."""
    quantity_column: ColumnName = None
    """In a `long` file, rows whose quantity is 0 or less stay out of the baskets. Those below 0
    are returns."""
    ignore_columns: ColumnNames = ()
    """Columns to ignore. Where every column would hold items, these become attributes."""

    @field_validator("decimal_mark", mode="before")
    @classmethod
    def _normalize_decimal_mark(cls, value: Any) -> Any:
        if value == ".":
            return "point"
        return "comma" if value == "," else value

    def dump_explicit_fields(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class MergeOptions(Options):
    """The options for merging a file with the earlier files of a dataset."""

    repeated_keys: Literal["merge", "separate", "replace"] | None = None
    """For transaction ids that an earlier file has too. `replace`: the later file has those
    transactions whole. `merge`: it has more of their lines. `separate`: they are other
    transactions. Unset, such ids are an error, and so is a file that was added before."""


class AppendOptions(FileOptions, MergeOptions):
    keep_days: Days | None = None
    """Drop the transactions that are this many days older than the newest, or more."""
    transaction_columns: ColumnNames = ()
    """Extends the dataset's key: its columns, plus the date or the store if ids restart."""
    missing_values: MissingValues = ()
    """Cells of this file that hold no item and no id, in addition to the dataset's."""


class ReadingOptions(FileOptions):
    layout: Layout = "auto"
    """`baskets`: a row lists a transaction's items. `long`: a row for each transaction and item.
    `one_hot`: a column for each item. `table`: each cell is an item `column=value`."""
    transaction_columns: ColumnNames = ()
    """The columns that together identify a transaction."""
    item_column: ItemColumns = None
    """The column with the item (`long`), or with a list of items (`baskets`). In a `long` file it
    may be several, whose values together are the item."""
    item_delimiter: ItemDelimiter | None = None
    """What separates the items of a list in one cell: a character, a `delimiter`'s name, or
    `newline`."""
    item_multipliers: bool | None = None
    """Whether labels such as `2× tea` or `tea x2` hold a quantity, which is then removed."""
    time_column: ColumnName = None
    """The column of dates or times. A column of clock times beside it is joined to it."""
    price_column: ColumnName = None
    """In a `long` file, the unit price. A line's value is its quantity (default 1) times this."""
    value_column: ColumnName = None
    """In a `long` file, the column of line totals. It excludes `price_column`."""
    customer_column: ColumnName = None
    """The column of customer ids. It stays an attribute too."""
    net_returns: bool = True
    """Subtract each return's value from the sale that it reverses."""
    void_column: ColumnName = None
    """A column that marks void rows, besides those named like `Void` or `Status`. Such rows are
    dropped."""
    keep_voided: bool = False
    """Count void rows as sales."""
    name_column: ColumnName = None
    """In a `long` file, the column of the items' names. An item gets its most frequent name."""
    category_columns: LevelColumnNames = ()
    """In a `long` file, the columns of the items' categories, from finest to coarsest."""
    bins: Bins = DEFAULT_BINS
    """In a `table`, a numeric column of more than 10 values is cut into this many ranges of about
    equal frequency. Or the edges of the ranges by column, as in `{"age": [18, 30, 65]}`."""
    missing_values: MissingValues = ()
    """Cells that hold no item and no id, such as `NA`."""
    fold_case: bool | None = None
    """Unset, variants such as `Milk` and `milk` are merged under the most frequent. `false`
    keeps them apart, and `true` puts items in lower case."""
    keep_source: Annotated[bool, Trait.NEEDS_SERVER] = True
    """Keep the uploaded file until the dataset is deleted, so that it can be read again."""

    @model_validator(mode="after")
    def _validate_value_columns(self) -> Self:
        if self.price_column and self.value_column:
            raise make_validation_error("set only one of price_column and value_column")
        return self

    @property
    def determines_baskets(self) -> bool:
        """Whether the caller has chosen the layout, the key or the item."""
        return bool(
            self.layout != "auto" or self.confirmed or self.transaction_columns or self.item_column
        )

    def get_named_columns(self) -> list[str]:
        values = self.get_set_fields(Trait.NAMES_COLUMNS).values()
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]

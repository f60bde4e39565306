"""Plans an appended file: the dataset's column roles, matched by column name.

The format options are detected again, because each export may have another file format.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from miner.data.dataset import Dataset
from miner.data.read_warnings import ReadWarnings
from miner.errors import AmbiguousFileError, UnreadableFileError
from miner.ingest.columns import (
    assign_columns,
    normalize_column_name,
)
from miner.ingest.detection.delimiter import detect_delimiter, make_delimiter_error
from miner.ingest.detection.header import HeaderPosition, detect_header_positions
from miner.ingest.detection.name_roles import get_name_stem
from miner.ingest.detection.profile import TextRow
from miner.ingest.options import WHITESPACE, AppendOptions, FileOptions, ReadingOptions
from miner.ingest.plan import Plan
from miner.ingest.plan_defaults import complete_plan, extract_features
from miner.ingest.raw_table import RawTable, RowSample
from miner.text_format import format_column_names

_REDETECTED_OPTIONS = (
    "delimiter",
    "encoding",
    "header",
    "skip_rows",
    "sheet",
    "decimal_mark",
    "header_rows",
    "skip_footer",
    "inner_delimiter",
)
_VALUE_OPTIONS = {"quantity_column", "price_column", "value_column"}
_HEADER_SEARCH_ROWS = 501  # the maximum of `skip_rows`, plus the header
_DELIMITER_SEARCH_LINES = 20
_DELIMITER_SEARCH_CHARACTERS = 100_000


class AppendPlanner:
    def __init__(self, dataset: Dataset, append_options: AppendOptions) -> None:
        self.dataset = dataset
        self._append_options = append_options
        self._base_options = ReadingOptions.parse(dataset.options)
        self._base_names = dataset.source_info.columns
        times = dataset.metadata.times
        update: dict[str, Any] = dict.fromkeys(_REDETECTED_OPTIONS)
        update["time_column"] = ",".join(times.columns) if times.seconds_by_order else None
        update |= append_options.model_dump(
            include=set(FileOptions.model_fields), exclude_defaults=True
        )
        update["all_sheets"] = append_options.all_sheets or (
            self._base_options.all_sheets and not append_options.sheet
        )
        update["confirmed"] = append_options.confirmed
        for name in ("missing_values", "ignore_columns"):
            update[name] = (*getattr(self._base_options, name), *getattr(append_options, name))
        self.options = self._base_options.model_copy(update=update)

    def find_delimiter(self, text: str) -> str:
        """Return the delimiter of `text`, preferring the dataset's: a short file may have none."""
        base_options = self._base_options
        inherited = base_options.inner_delimiter or base_options.delimiter
        lines = text[:_DELIMITER_SEARCH_CHARACTERS].split("\n")[:_DELIMITER_SEARCH_LINES]
        if text.startswith('"') and all(
            line[:1] == line[-1:] == '"' and line.count('"') == 2 for line in lines[:-1]
        ):
            return "\t"  # Each line is one cell.
        if base_options.header:
            name_counts = {
                delimiter: max(self._count_known_names([line.split(delimiter) for line in lines]))
                for delimiter in (inherited or ",", *"\t;|,", WHITESPACE)
            }
            if max(name_counts.values()) > 1:
                return max(name_counts, key=name_counts.__getitem__)
        try:
            detected = detect_delimiter(text)
        except AmbiguousFileError:
            if inherited is None or inherited not in text:
                raise
            return inherited
        if inherited is None or detected == inherited:
            return detected
        is_explicit = "delimiter" in self.dataset.source_info.explicit_options
        if detected == WHITESPACE or (is_explicit and inherited in text):
            return inherited
        if base_options.header:
            return detected
        raise make_delimiter_error([inherited, detected])

    def _count_known_names(self, rows: list[TextRow]) -> list[int]:
        """Return how many of the dataset's column names each row contains."""
        names = set(map(normalize_column_name, self._base_names)) - {""}
        return [len(names.intersection(map(normalize_column_name, row))) for row in rows]

    def build_plan(self, sample: RowSample, table: RawTable, warnings: ReadWarnings) -> Plan:
        position = HeaderPosition(0, 1)
        if table.column_names is None:
            position = self._find_header(sample.rows, table)
        features = extract_features(sample, table, position, self.options)
        names = self._resolve_column_names(features.plan, warnings)
        plan = replace(features.plan, column_names=names)
        plan = assign_columns(plan, self._restrict_options(names))
        has_date_key = self.dataset.source_info.is_key_daily and plan.time_columns
        plan = replace(
            plan,
            ignored_columns=plan.ignored_columns + self._find_new_attribute_columns(plan),
            keeps_voided_transactions=self._append_options.repeated_keys == "replace",
            date_key=plan.time_columns[0] if has_date_key else None,
        )
        return complete_plan(plan, replace(features, plan=plan), self.options)

    def _resolve_column_names(self, plan: Plan, warnings: ReadWarnings) -> list[str]:
        """Return the file's column names, with the dataset's name for each matching column."""
        base_options = self._base_options
        base_names = self._base_names
        if not (base_options.header or plan.has_header):
            return plan.column_names
        if not (base_options.header and plan.has_header):  # Columns can only match by position.
            return base_names + plan.column_names[len(base_names) :]
        names = self._match_base_names(plan.column_names, str.lower)
        # Items such as `a+` and `a-` may differ only in punctuation.
        if base_options.layout != "one_hot":
            names = self._match_base_names(names, normalize_column_name)
        missing_names = sorted(set(base_names) - set(names))
        if len(missing_names) == len(base_names) > 1 and base_options.layout != "one_hot":
            raise self._make_column_mismatch_error(names)
        if base_options.layout == "table" or base_options.item_column is not None:
            warnings.add("missing_columns", len(missing_names), next(iter(missing_names), None))
        return names

    def _match_base_names(self, names: list[str], normalize: Callable[[str], str]) -> list[str]:
        """Replace each new name with an unmatched name of the dataset that normalizes equally."""
        file_names = set(names)
        base_names = set(self._base_names)
        unmatched = {normalize(name): name for name in self._base_names if name not in file_names}
        unmatched.pop("", None)
        return [
            name if name in base_names else unmatched.pop(normalize(name), name) for name in names
        ]

    def _find_new_attribute_columns(self, plan: Plan) -> list[int]:
        """Return the new columns of a `baskets` file, except those that continue `Item 8`."""
        base_options = self._base_options
        if not (
            base_options.layout == "baskets"
            and plan.is_wide
            and base_options.header
            and plan.has_header
        ):
            return []
        names = plan.column_names
        unassigned = sorted(
            set(range(len(names))) - {*plan.assigned_columns, *plan.descriptive_columns}
        )
        stems = {
            get_name_stem(name)
            for name in self._base_names
            if name not in base_options.ignore_columns
        } - {None}
        if not stems or len(unassigned) <= 1:
            return []
        return [
            index
            for index in unassigned
            if names[index] not in self._base_names and get_name_stem(names[index]) not in stems
        ]

    def _restrict_options(self, names: list[str]) -> ReadingOptions:
        """Return the options without the columns that this file lacks or ignores."""
        options = self.options
        present = set(map(normalize_column_name, names))
        ignored = set(map(normalize_column_name, self._append_options.ignore_columns))
        usable = present - ignored
        distinct_ignored = {
            normalize_column_name(name) or name: name
            for name in options.ignore_columns
            if normalize_column_name(name) in present
        }
        update: dict[str, Any] = {"ignore_columns": tuple(distinct_ignored.values())}
        # An appended file may omit the columns that describe items.
        update["category_columns"] = tuple(
            name for name in options.category_columns if normalize_column_name(name) in usable
        )
        for option in ("name_column", "void_column"):
            if normalize_column_name(getattr(options, option) or "") not in usable:
                update[option] = None
        if normalize_column_name(options.customer_column or "") not in present:
            update["customer_column"] = None
        date_name, *clock_names = (
            self.dataset.metadata.times.columns if options.time_column else [""]
        )
        time_names = [date_name, *(set(clock_names) & set(names))]
        update["time_column"] = ",".join(time_names) if date_name else None
        required_names = {"time_column": date_name, **options.model_dump(include=_VALUE_OPTIONS)}
        is_quantity_optional = not (
            options.price_column
            or self._append_options.quantity_column
            or "quantity_column" in self.dataset.source_info.explicit_options
        )
        for option, name in required_names.items():
            is_optional = option == "quantity_column" and is_quantity_optional
            key = normalize_column_name(name or "")
            if name and (key in ignored or (is_optional and key not in present)):
                update[option] = None
            elif name and key not in present and not name.isdecimal():
                raise UnreadableFileError(
                    f"The file has no column {name!r}, which is the dataset's {option}. Its "
                    f"columns are {format_column_names(names)}. To append the file without it, "
                    f"put {name!r} in ignore_columns."
                )
        return options.model_copy(update=update)

    def _find_header(self, rows: list[TextRow], table: RawTable) -> HeaderPosition:
        base_options = self._base_options
        header = self.options.header
        skip_rows = self.options.skip_rows

        def detect_positions(**update: Any) -> list[HeaderPosition]:
            options = ReadingOptions(
                layout=base_options.layout, header_rows=self.options.header_rows
            )
            return detect_header_positions(
                rows,
                options.model_copy(update=update),
                is_whitespace_delimited=table.is_whitespace_delimited,
            )

        if header is None and "header" in table.options:  # The format has no header.
            return HeaderPosition(skip_rows or 0, 0)
        expects_header = base_options.header if header is None else header
        if expects_header:
            name_counts = self._count_known_names(rows[:_HEADER_SEARCH_ROWS])
            if skip_rows is None and max(name_counts):
                skip_rows = name_counts.index(max(name_counts))
            elif skip_rows is None and header is None and base_options.layout != "one_hot":
                raise self._make_column_mismatch_error(next(filter(None, rows), []))
            return detect_positions(header=True, skip_rows=skip_rows)[0]
        has_explicit_skip = "skip_rows" in self.dataset.source_info.explicit_options
        if skip_rows is None and not base_options.header and has_explicit_skip:
            skip_rows = base_options.skip_rows
        may_have_header = header is None and base_options.layout in ("baskets", "long")
        position = detect_positions(skip_rows=skip_rows, header=None if may_have_header else False)[
            -1
        ]
        if position.header_rows:
            raise AmbiguousFileError(
                "The file seems to have a header, but the dataset's first had none. Set header.",
                readings=[
                    {"meaning": "The first row is a header", "options": {"header": True}},
                    {"meaning": "The first row is data", "options": {"header": False}},
                ],
            )
        return position

    def _make_column_mismatch_error(self, names: list[str]) -> UnreadableFileError:
        return UnreadableFileError(
            "The file has none of the dataset's columns, "
            f"{format_column_names(self._base_names)}. It starts with "
            f"{format_column_names(names)}. If it has the same columns but no header, set header "
            "to false."
        )

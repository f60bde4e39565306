"""The names and categories of items, from a catalogue file or from columns of the upload."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from miner.data.label_lookup import LabelNormalizer, find_near_matches, format_suggestion
from miner.data.label_normalization import choose_canonical_labels, make_variant_keys
from miner.data.read_warnings import ReadWarnings
from miner.errors import FileTooLargeError, InvalidParametersError, UnreadableFileError
from miner.options_base import MAX_LABEL_LENGTH
from miner.parameters import ITEM_LEVEL

# The `rows` of a name from a catalogue file, so that it outweighs any name from an upload.
CATALOG_FILE_WEIGHT = 2**40
EMPTY_NAMES = pl.DataFrame(schema={ITEM_LEVEL: pl.String, "name": pl.String, "rows": pl.Int64})
EMPTY_CATEGORIES = pl.DataFrame(schema={ITEM_LEVEL: pl.String})


def _normalize_texts(frame: pl.DataFrame) -> pl.DataFrame:
    """Trim and NFC-normalize the text columns, and drop rows without an item."""
    texts = pl.col(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)
    frame = frame.with_columns(texts).drop_nulls(ITEM_LEVEL)
    for column in frame.select(pl.col(pl.String)):
        long_texts = column.filter(column.str.len_chars() > MAX_LABEL_LENGTH)
        if len(long_texts):
            raise FileTooLargeError(
                f"{long_texts[0][:40]!r}… is longer than {MAX_LABEL_LENGTH:,} characters."
            )
    return frame


def _merge_variants(column: pl.Series) -> pl.Series:
    variant_counts = column.drop_nulls().alias("text").value_counts(name="rows")
    canonical = choose_canonical_labels(variant_counts)
    return column.replace(canonical["text"], canonical["label"]) if canonical.height else column


def _deduplicate_categories(categories: pl.DataFrame, key: pl.Series) -> pl.DataFrame:
    """Return one row for each `key`, sorted by it. Raise if its non-empty categories conflict."""
    for column in categories.get_columns()[1:]:
        pairs = pl.DataFrame(
            {"key": key, "item": categories[ITEM_LEVEL], "in": column}
        ).drop_nulls()
        pairs = pairs.unique(["key", "in"], maintain_order=True)
        conflicts = pairs.filter(pl.col("key").is_duplicated())
        if conflicts.height:
            conflict = conflicts.partition_by("key")[0]
            raise UnreadableFileError(
                f"The item {conflict['item'][0]!r} is listed under {conflict['in'][0]!r} and under "
                f"{conflict['in'][1]!r} in {column.name}. Give it one category.",
                item=conflict["item"][0],
            )
    first_rows = categories.group_by(key.alias("\0")).agg(pl.all().drop_nulls().first())
    return first_rows.drop_nulls("\0").sort("\0")


def _compute_item_keys(frame: pl.DataFrame, normalizer: LabelNormalizer) -> pl.Series:
    """Return a key for each row that is equal for all variants of one label."""
    items = frame[ITEM_LEVEL]
    if normalizer.is_lower_case:
        return items.str.to_lowercase()
    return make_variant_keys(items, letters_differ=True) if normalizer.merges_variants else items


def _is_listed(frame: pl.DataFrame, other: pl.DataFrame, normalizer: LabelNormalizer) -> pl.Series:
    """Return a mask of the rows of `frame` whose item is in `other`."""
    other_keys = _compute_item_keys(other, normalizer)
    return _compute_item_keys(frame, normalizer).is_in(other_keys.implode())


def _normalize_categories(categories: pl.DataFrame) -> pl.DataFrame:
    categories = _normalize_texts(categories)
    return categories.with_columns(map(_merge_variants, categories.get_columns()[1:]))


def keep_first_categories(
    categories: pl.DataFrame, normalizer: LabelNormalizer, notes: ReadWarnings
) -> pl.DataFrame:
    """Return one row for each item, with the first category that `categories` gives it."""
    categories = _normalize_categories(categories)
    groups = categories.group_by(_compute_item_keys(categories, normalizer).alias("\0"))
    if categories.width > 1:
        conflicts = pl.all().exclude(ITEM_LEVEL).drop_nulls().n_unique() > 1
        changes = groups.agg(pl.first(ITEM_LEVEL), pl.any_horizontal(conflicts).alias("\1"))
        changed_items = changes.filter(changes["\1"])[ITEM_LEVEL]
        notes.add("recategorized_items", len(changed_items), changed_items.min())
    return groups.agg(pl.all().drop_nulls().first()).drop("\0").sort(ITEM_LEVEL)


def resolve_levels(names: Sequence[str], levels: list[str]) -> list[str]:
    """Match `names` to `levels`, ignoring case. Return them from finest to coarsest."""
    levels_by_name = {level.lower(): level for level in levels} | {level: level for level in levels}
    resolved_levels = set()
    for name in names:
        level = levels_by_name.get(name.strip()) or levels_by_name.get(name.strip().lower())
        if not level:
            raise _make_unknown_level_error(name, levels)
        resolved_levels.add(level)
    return [level for level in levels if level in resolved_levels]


def _make_unknown_level_error(name: str, levels: list[str]) -> InvalidParametersError:
    near_matches = find_near_matches(name, levels)
    if near_matches:
        remedy = format_suggestion(near_matches)
    elif len(levels) > 1:
        remedy = f" It has {', '.join(levels)}."
    else:
        remedy = " Add a catalogue, or read it with category_columns."
    detail = f"levels: the dataset has no level {name!r}.{remedy}"
    return InvalidParametersError(detail, near_matches=near_matches)


@dataclass(frozen=True, eq=False)
class Catalog:
    """Item names and categories, also of items that only a later append may add."""

    names: pl.DataFrame = field(default_factory=EMPTY_NAMES.clone)  # with their row counts
    categories: pl.DataFrame = field(default_factory=EMPTY_CATEGORIES.clone)  # finest first
    # The items whose categories come from a catalogue file, which later uploads do not change.
    file_items: pl.DataFrame = field(default_factory=EMPTY_CATEGORIES.clone)
    # Indexed by item id: the name (in `ITEM_LEVEL`) and the categories. Set by `bind_labels`.
    by_item: pl.DataFrame = field(default_factory=pl.DataFrame)

    @classmethod
    def from_frames(
        cls, names: pl.DataFrame, categories: pl.DataFrame, *, is_file: bool
    ) -> Catalog:
        names = _normalize_texts(names).drop_nulls().group_by(ITEM_LEVEL, "name").sum()
        categories = _normalize_categories(categories)
        categories = _deduplicate_categories(categories, categories[ITEM_LEVEL]).drop("\0")
        has_file_categories = is_file and categories.width > 1
        file_items = categories.select(ITEM_LEVEL) if has_file_categories else EMPTY_CATEGORIES
        return cls(names.sort(ITEM_LEVEL, "name"), categories, file_items)

    def __bool__(self) -> bool:
        return bool(self.names.height or self.categories.width > 1)

    def add_uploads(
        self,
        names: pl.DataFrame,
        categories: pl.DataFrame,
        normalizer: LabelNormalizer,
        notes: ReadWarnings,
    ) -> Catalog:
        """Return a catalogue of all uploads' `names`, and their `categories` newest first."""
        if self.file_items.height:
            file_categories = self.categories.filter(
                _is_listed(self.categories, self.file_items, normalizer)
            )
            categories = categories.filter(~_is_listed(categories, file_categories, normalizer))
            categories = pl.concat([file_categories, categories], how="diagonal").select(
                self.levels
            )
        categories = keep_first_categories(categories, normalizer, notes)
        return replace(
            Catalog.from_frames(names, categories, is_file=False), file_items=self.file_items
        )

    def add_file(self, file: Catalog, normalizer: LabelNormalizer) -> Catalog:
        """Overlay a catalogue `file`. Items that it does not list keep what they have."""
        is_renamed = _is_listed(self.names, file.names, normalizer)
        names = self.names.filter(~(is_renamed & (pl.col("rows") >= CATALOG_FILE_WEIGHT)))
        names = pl.concat([names, file.names])
        if not file.file_items.height:
            return replace(self, names=names)
        item_keys = _compute_item_keys(file.categories, normalizer)
        categories = _deduplicate_categories(file.categories, item_keys).drop("\0")
        known_levels = {level.lower(): level for level in self.levels}
        categories = categories.rename(lambda level: known_levels.get(level.lower(), level))
        if not set(categories.columns[1:]) & set(self.levels[1:]):
            self._check_replacement(categories, normalizer)
            return Catalog(names, categories, file.file_items)
        has_new_levels = not set(categories.columns) <= set(self.levels)
        categories = pl.concat([categories, self.categories], how="diagonal")
        categories = categories if has_new_levels else categories.select(self.levels)
        file_items = pl.concat([self.file_items, file.file_items]).unique().sort(ITEM_LEVEL)
        return Catalog(
            names, keep_first_categories(categories, normalizer, ReadWarnings()), file_items
        )

    def _check_replacement(self, categories: pl.DataFrame, normalizer: LabelNormalizer) -> None:
        """Reject other levels for a few items, which would erase the categories of the rest."""
        listed_count = _is_listed(self.categories, categories, normalizer).sum()
        if len(self.levels) > 1 and 2 * listed_count < self.categories.height:
            raise UnreadableFileError(
                f"The catalogue's category columns ({', '.join(categories.columns[1:])}) would "
                f"replace the dataset's levels ({', '.join(self.levels[1:])}), but it lists only "
                f"{listed_count:,} of the {self.categories.height:,} items. Name its columns "
                "like the levels, or list all items."
            )

    def bind_labels(
        self, labels: pl.Series, normalizer: LabelNormalizer, notes: ReadWarnings
    ) -> Catalog:
        """Return a copy with `by_item` set for `labels`. An item gets its most frequent name."""
        ids = pl.int_range(len(labels), dtype=pl.UInt32, eager=True).to_frame("\0")
        categories = self.categories
        item_categories = _deduplicate_categories(
            categories, find_item_ids(categories[ITEM_LEVEL], labels, normalizer)
        )
        names = self.names.with_columns(find_item_ids(self.names[ITEM_LEVEL], labels, normalizer))
        names = names.drop_nulls().group_by("\0", "name").agg(pl.sum("rows"))
        names = names.sort("rows", "name", descending=[True, False]).unique("\0", keep="first")
        by_item = ids.join(names.drop("rows").rename({"name": ITEM_LEVEL}), "\0", "left")
        by_item = by_item.join(item_categories.drop(ITEM_LEVEL), "\0", "left").sort("\0").drop("\0")
        name_columns = [ITEM_LEVEL] if self.names.height else []
        for code, columns in (
            ("items_without_name", name_columns),
            ("items_without_category", self.levels[1:]),
        ):
            if columns:
                is_incomplete = pl.any_horizontal(by_item[name].is_null() for name in columns)
                incomplete_labels = labels.filter(by_item.select(is_incomplete).to_series())
                notes.add(code, len(incomplete_labels), incomplete_labels.first())
        group_labels = self._build_groups(by_item)["label"]
        collisions = group_labels.filter(group_labels.is_in(labels.implode()))
        if len(collisions):
            raise UnreadableFileError(
                f"{collisions[0]!r} is both an item and a group. Rename the category column."
            )
        return replace(self, by_item=by_item)

    @property
    def levels(self) -> list[str]:
        return self.categories.columns

    @property
    def item_names(self) -> pl.Series | None:
        """The names, indexed by item id; null for an item without one."""
        return self.by_item[ITEM_LEVEL] if self.names.height else None

    def _build_groups(self, by_item: pl.DataFrame) -> pl.DataFrame:
        frames = [pl.DataFrame(schema=dict.fromkeys(("level", "name"), pl.String))]
        for level in self.levels[1:]:
            names = by_item[level].drop_nulls().unique().sort()
            frames.append(names.to_frame("name").select(level=pl.lit(level), name="name"))
        return pl.concat(frames).with_columns(label=pl.format("{}={}", "level", "name"))

    @cached_property
    def groups(self) -> pl.DataFrame:
        """The `id`, `level`, `name` and `label` of each group. Group ids follow the item ids."""
        return self._build_groups(self.by_item).with_row_index("id", self.by_item.height)

    def get_group_ids(self, level: str) -> np.ndarray:
        """Return each item's group id on `level`, or -1 for an item without a group."""
        level_groups = self.groups.filter(level=level)
        ids = self.by_item[level].replace_strict(
            level_groups["name"], level_groups["id"], default=None, return_dtype=pl.Int64
        )
        return ids.fill_null(-1).to_numpy()


def find_item_ids(texts: pl.Series, labels: pl.Series, normalizer: LabelNormalizer) -> pl.Series:
    """Return the item id of each text, or null. Variants match if `normalizer` merges them."""
    ids = pl.int_range(len(labels), dtype=pl.UInt32, eager=True)
    if normalizer.is_lower_case:
        texts = texts.str.to_lowercase().str.normalize("NFC")
    item_ids = texts.replace_strict(labels, ids, default=None, return_dtype=pl.UInt32)
    if normalizer.merges_variants and item_ids.has_nulls():
        keys = make_variant_keys(labels)
        is_first = keys.is_first_distinct()
        unmatched_indices = item_ids.is_null().arg_true()
        variant_ids = make_variant_keys(texts.gather(unmatched_indices)).replace_strict(
            keys.filter(is_first), ids.filter(is_first), default=None, return_dtype=pl.UInt32
        )
        item_ids = item_ids.scatter(unmatched_indices, variant_ids)
    return item_ids.alias("\0")

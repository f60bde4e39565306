"""Resolves a recommendation request's labels, for both the library and the service."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol


class ItemLookup(Protocol):
    """A dataset's items, whether they are in memory or in SQL."""

    def resolve_labels(self, input_labels: Sequence[str]) -> Mapping[str, str | None]:
        """Map each input label to its canonical label, or to None."""

    def find_groups(self, input_labels: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """Map the input labels that name an item to the labels of its mined groups."""


class ResolvedBasket(NamedTuple):
    labels: list[str]  # of the basket's items and their groups
    excluded_labels: list[str]
    unknown_items: list[str]  # the basket's distinct input labels that name nothing


def resolve_basket(
    lookup: ItemLookup, basket: Sequence[str], exclude: Sequence[str]
) -> ResolvedBasket:
    labels_by_input = lookup.resolve_labels(basket)
    groups_by_input = lookup.find_groups(basket)
    labels = [label for label in labels_by_input.values() if label]
    labels += [group for groups in groups_by_input.values() for group in groups]
    # If only groups were mined, an item can have groups without having a label.
    unknown_items = [
        input_label
        for input_label, label in labels_by_input.items()
        if not label and input_label not in groups_by_input
    ]
    excluded_labels = [label for label in lookup.resolve_labels(exclude).values() if label]
    return ResolvedBasket(labels, excluded_labels, unknown_items)

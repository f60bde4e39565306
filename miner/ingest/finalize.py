"""The last step, over all of a dataset's files: bins, the catalogue, options and warnings."""

from dataclasses import replace
from typing import Any

import numpy as np

from miner.data.column_roles import VARYING_COLUMN
from miner.data.dataset import Dataset
from miner.data.label_lookup import LabelNormalizer
from miner.data.read_warnings import ReadWarnings
from miner.data.returns import net_returns
from miner.data.timestamps import NO_TIME
from miner.ingest.discretization import discretize_table


def get_date_order_option(dataset: Dataset) -> dict[str, Any]:
    order = dataset.metadata.times.date_order
    return {"date_order": order} if order else {}


def finalize_dataset(dataset: Dataset, warnings: ReadWarnings) -> Dataset:
    options = dataset.options
    metadata = dataset.metadata
    details = dataset.details
    unbinned_labels = dataset.labels
    if options["layout"] == "table":
        binned, edges = discretize_table(dataset, options, warnings)
        if binned is not None:
            details = replace(details, unbinned=dataset)
            source_info = replace(dataset.source_info, requested_bins=options["bins"])
            dataset = Dataset(binned, source_info, metadata, details)
            options = options | {"bins": edges or options["bins"]}
    if details.values and details.returns:
        values, returns = net_returns(dataset, metadata, details.values, details.returns)
        details = replace(details, values=values, returns=returns)
        dataset = Dataset(dataset, dataset.source_info, metadata, details)
    if details.catalog:
        normalizer = LabelNormalizer.from_options(options)
        catalog = details.catalog.bind_labels(dataset.labels, normalizer, warnings)
        dataset = Dataset(dataset, dataset.source_info, metadata, replace(details, catalog=catalog))
    if details.variant_counts is not None:
        variants = details.variant_counts["text"]
        merged = variants.filter(~variants.is_in(unbinned_labels.implode()))
        warnings.add("merged_spellings", len(merged), merged.first())
    times = metadata.times
    if times.is_known:
        options = {"time_column": times.columns[0]} | get_date_order_option(dataset) | options
        warnings.add("transactions_without_time", np.count_nonzero(times.seconds == NO_TIME))
    for name, attribute in metadata.attributes.items():
        if len(attribute.mixed_rows):
            warnings.add("mixed_attributes", len(attribute.mixed_rows), name)
    if reason := times.unresolved_reason:
        warnings.add_unresolved("time_not_known", f"The time is not known. {reason}")
    if reason := details.value_unresolved_reason:
        warnings.add_unresolved("values_not_known", f"No values were kept. {reason}")
    dataset.options = {name: options[name] for name in ("layout", "header", *options)}
    if options["layout"] == "long":
        roles = dataset.column_roles
        varying_names = [name for name, role in roles.items() if role == VARYING_COLUMN]
        warnings.add("dropped_columns", len(varying_names), next(iter(varying_names), None))
    dataset.notes = warnings.inspect_transactions(dataset.labels, dataset.starts).to_list()
    return dataset

"""Collects the proposals for each header position and layout, and keeps those near the best."""

from dataclasses import replace

from miner.errors import UnreadableFileError
from miner.ingest.columns import assign_columns
from miner.ingest.detection import baskets, tables
from miner.ingest.detection.features import Proposal, TableFeatures
from miner.ingest.detection.header import HeaderPosition, detect_header_positions
from miner.ingest.detection.long import propose_long
from miner.ingest.options import ReadingOptions
from miner.ingest.plan_defaults import complete_plan, extract_features
from miner.ingest.raw_table import RawTable, RowSample
from miner.text_format import format_column_names

_DECISIVE_SCORE_GAP = 3  # odds of about 20 to 1
_MAX_OFFERED_SCORE_GAP = 6
_MAX_PROPOSALS_PER_POSITION = 12
_SECOND_POSITION_PENALTY = 2  # Two plausible header positions start with nearly equal scores.
_HEADER_CAUSE = "The first row may name the columns, or be data."


def _propose_layouts(features: TableFeatures, options: ReadingOptions) -> list[Proposal]:
    """Return the proposals of every layout that `options` allow, best first."""
    plan = features.plan
    layout = "long" if plan.needs_long_layout else plan.layout
    if options.confirmed and layout == "baskets":
        return [Proposal(0, plan)]
    is_wide = plan.item_column is None and not plan.item_delimiter
    propose_cells = (
        baskets.propose_with_header if plan.has_header else baskets.propose_without_header
    )
    proposers = (
        ("baskets", baskets.propose_list_column, features.table.layout == "auto" or not is_wide),
        ("baskets", propose_cells, is_wide),
        ("long", propose_long, True),
        ("one_hot", tables.propose_one_hot, is_wide),
        ("table", tables.propose_table, is_wide),
    )
    proposals: list[Proposal] = []
    for proposed_layout, propose, is_applicable in proposers:
        if is_applicable and layout in ("auto", proposed_layout):
            proposals += propose(features)
    if layout == "baskets":
        proposals = [proposal for proposal in proposals if not proposal.ambiguity_cause]
    if not proposals:
        raise UnreadableFileError(
            f"The layout {layout} needs a column of items and, if it is long, one of transaction "
            f"ids. But the columns are {format_column_names(plan.column_names)}. Check delimiter "
            "and header."
        )
    return sorted(proposals, key=lambda proposal: -proposal.score)


def propose_plans(
    sample: RowSample, table: RawTable, options: ReadingOptions
) -> tuple[list[Proposal], int]:
    """Return the plausible proposals, best first, and how many of them tie for first."""
    if options.layout == "auto" and options.item_column is None:
        options = options.model_copy(update={"layout": table.layout})
    if options.header is None and "header" in table.options:
        options = options.model_copy(update={"header": False, "skip_rows": options.skip_rows or 0})
    positions = [HeaderPosition(0, 1)]
    if table.column_names is None:
        positions = detect_header_positions(
            sample.rows, options, is_whitespace_delimited=table.is_whitespace_delimited
        )
    ranked = []
    for position in positions:
        features = extract_features(sample, table, position, options)
        features = replace(features, plan=assign_columns(features.plan, options))
        proposals = _propose_layouts(features, options)
        penalty = 0 if position == positions[0] else _SECOND_POSITION_PENALTY
        for score, plan, cause in proposals[:_MAX_PROPOSALS_PER_POSITION]:
            score_gap = proposals[0].score - score
            if score_gap < _MAX_OFFERED_SCORE_GAP:
                if len(positions) > 1:
                    cause = _HEADER_CAUSE
                ranked.append(
                    Proposal(-score_gap - penalty, complete_plan(plan, features, options), cause)
                )
    ranked.sort(key=lambda proposal: -proposal.score)
    return ranked, sum(proposal.score > -_DECISIVE_SCORE_GAP for proposal in ranked)

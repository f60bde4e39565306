"""Reads one file with the best plan, or raises `AmbiguousFileError` with the alternatives."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from miner.data.dataset import Dataset
from miner.data.read_warnings import ReadWarnings
from miner.errors import AmbiguousFileError, UnreadableFileError
from miner.ingest.append_plan import AppendPlanner
from miner.ingest.detection.candidates import propose_plans
from miner.ingest.detection.features import Proposal
from miner.ingest.format_detection import Source, SourceOpener
from miner.ingest.formats.nested_csv import detect_inner_delimiter, read_nested_csv
from miner.ingest.options import MAX_UNPACKED_BYTES, AppendOptions, FileOptions, ReadingOptions
from miner.ingest.plan import Alternative, Ambiguity, Plan
from miner.ingest.plan_executor import OpenedSource, ParsedFile
from miner.ingest.plan_preview import (
    MAX_READINGS,
    PlanPreview,
    PlanPreviewer,
    Reading,
    make_ambiguity_error,
    order_by_likelihood,
)
from miner.options_base import Trait

_DEFAULT_AMBIGUITY_CAUSE = "Cannot detect the file layout."


class FileReader(NamedTuple):
    """Returns datasets that still need `finalize_dataset`, which bins a table's numbers."""

    max_unpacked_bytes: int = MAX_UNPACKED_BYTES
    between_blocks: Callable[[], object] = lambda: None  # may raise, to cancel reading
    detects_roles: bool = True  # whether a first file's time, value and the like may be detected

    def read(
        self,
        source: Source,
        options: FileOptions,
        warnings: ReadWarnings,
        base_dataset: Dataset | None = None,
    ) -> ParsedFile:
        """Parse `source`. With a `base_dataset` to append to, `options` are `AppendOptions`."""
        with tempfile.TemporaryDirectory(prefix="basketrie-") as temp_directory:
            opener = SourceOpener(Path(temp_directory), self.max_unpacked_bytes)
            session = FileReadSession(
                self, opener, opener.decompress(source), options, base_dataset
            )
            try:
                return session.read(warnings)
            except AmbiguousFileError as error:
                readings = session.expand_readings(error.facts["readings"])
                raise make_ambiguity_error(
                    error.detail, readings, error.facts.get("columns")
                ) from None


class PlanCandidates(NamedTuple):
    previewer: PlanPreviewer
    proposals: list[Proposal]  # best first
    tied_count: int  # of the leading proposals, whose scores are too close to decide

    def preview_tied(self) -> list[PlanPreview]:
        tied_proposals = self.proposals[: self.tied_count]
        return self.previewer.preview_distinct(
            [Alternative(proposal.plan, {}) for proposal in tied_proposals]
        )


class FileReadSession(NamedTuple):
    reader: FileReader
    opener: SourceOpener
    source: Source  # decompressed
    explicit_options: FileOptions
    base_dataset: Dataset | None

    def read(self, warnings: ReadWarnings) -> ParsedFile:
        file_warnings = ReadWarnings()
        candidates = self._propose_plans(file_warnings)
        previewer = candidates.previewer
        outcome: Plan | ParsedFile | Ambiguity = _select_plan(candidates)
        if isinstance(outcome, Plan):
            outcome = previewer.source.execute_plan(outcome, previewer.options, file_warnings)
        if isinstance(outcome, Ambiguity):
            readings = _build_readings(previewer, outcome)
            columns = outcome.alternatives[0].plan.column_names
            raise AmbiguousFileError(outcome.cause, readings=readings, columns=columns)
        warnings.merge(file_warnings)
        return outcome

    def _propose_plans(self, warnings: ReadWarnings) -> PlanCandidates:
        if self.base_dataset is not None:
            assert isinstance(self.explicit_options, AppendOptions)
            planner = AppendPlanner(self.base_dataset, self.explicit_options)
            source = self._open_source(planner.options, planner, warnings)
            plan = planner.build_plan(source.sample, source.table, warnings)
            return PlanCandidates(PlanPreviewer(source, planner.options), [Proposal(0, plan)], 1)
        options = ReadingOptions.parse(self.explicit_options.dump_explicit_fields())
        source = self._open_source(options, None, warnings)
        has_roles = options.layout != "auto" or options.get_set_fields(Trait.NAMES_COLUMNS)
        defaults = {} if has_roles or options.header is not None else source.table.default_options
        detection_options = options.model_copy(update=defaults | source.table.forced_options)
        proposals, tied_count = propose_plans(source.sample, source.table, detection_options)
        return PlanCandidates(PlanPreviewer(source, options), proposals, tied_count)

    def _open_source(
        self, options: ReadingOptions, planner: AppendPlanner | None, warnings: ReadWarnings
    ) -> OpenedSource:
        opener = self.opener
        if planner is None:
            is_layout_final = options.confirmed or options.layout == "baskets"
        else:
            base_options = planner.dataset.options
            is_layout_final = (
                base_options.get("confirmed", False) and base_options["layout"] == "baskets"
            )
            opener = opener._replace(
                find_delimiter=planner.find_delimiter,
                inherited_sheet=base_options.get("sheet"),
                inherited_encoding=base_options.get("encoding"),
            )
        table = opener.open(self.source, options, warnings)
        block = next(table.blocks, None)
        sample = block.get_sample() if block else None
        if not (
            block and sample and (any(sample.rows) or (sample.rows and block.has_explicit_baskets))
        ):
            raise UnreadableFileError("The file is empty: it holds no transactions.")
        inner_delimiter = options.inner_delimiter
        if (
            not inner_delimiter
            and table.is_freeform
            and not (options.item_delimiter or is_layout_final)
        ):
            inner_delimiter = detect_inner_delimiter(sample)
        if inner_delimiter:
            table = read_nested_csv(table, block, inner_delimiter)
            block = next(table.blocks)
            sample = block.get_sample()
        detects_roles = self.reader.detects_roles and self.base_dataset is None
        return OpenedSource(
            table,
            block,
            sample,
            self.base_dataset,
            self.reader.between_blocks,
            detects_roles=detects_roles,
        )

    def expand_readings(self, readings: list[Reading]) -> list[Reading]:
        """Add the explicit options, and expand a choice of delimiter or sheet into its plans."""
        groups = [
            [reading]
            if "layout" in reading["options"] and "preview" in reading
            else self._expand_choice(reading)
            for reading in readings[:MAX_READINGS]
        ]
        expanded = order_by_likelihood(groups)
        for reading in expanded:
            reading["options"] = self._merge_options(reading["options"])
        return expanded[:MAX_READINGS] + readings[MAX_READINGS:]

    def _merge_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the explicit options plus the applicable `options`: an append has no `layout`."""
        fields = type(self.explicit_options).model_fields
        applicable = {name: value for name, value in options.items() if name in fields}
        return self.explicit_options.dump_explicit_fields() | applicable

    def _expand_choice(self, choice: Reading) -> list[Reading]:
        """Return the readings that detection finds with the options of `choice`."""
        options = self.explicit_options.parse(self._merge_options(choice["options"]))
        try:
            session = self._replace(explicit_options=options)
            previews = session._propose_plans(ReadWarnings()).preview_tied()
        except UnreadableFileError:
            return [choice]
        readings = [preview.to_reading() for preview in previews]
        for reading in readings:
            reading["meaning"] = f"{choice['meaning']}. {reading['meaning']}"
            reading["options"] = reading["options"] | choice["options"]
        return readings or [choice]


def _select_plan(candidates: PlanCandidates) -> Plan | Ambiguity:
    """Return the best plan, or an ambiguity if tied plans give different baskets."""
    plans = [proposal.plan for proposal in candidates.proposals]
    if candidates.tied_count <= 1:
        return plans[0]
    # Plans with equal results, such as those for two variants of one id, are not ambiguous.
    previews = candidates.preview_tied()
    if len(previews) > 1:
        return _make_tie_ambiguity(candidates)
    return next(
        (plan for plan in plans if previews and _has_same_roles(plan, previews[0].plan)), plans[0]
    )


def _has_same_roles(plan: Plan, other_plan: Plan) -> bool:
    return (
        plan.layout == other_plan.layout
        and plan.key_columns == other_plan.key_columns
        and plan.item_column == other_plan.item_column
        and plan.has_header == other_plan.has_header
    )


def _make_tie_ambiguity(candidates: PlanCandidates) -> Ambiguity:
    _, proposals, tied_count = candidates
    causes = (proposal.ambiguity_cause for proposal in proposals[:tied_count])
    baskets_count = sum(proposal.plan.layout == "baskets" for proposal in proposals)
    alternatives = []
    for _score, plan, _cause in proposals:
        needs_confirmation = plan.layout == "baskets" and plan.is_wide and baskets_count > 1
        alternatives.append(Alternative(plan, {"confirmed": True} if needs_confirmation else {}))
    return Ambiguity(next(filter(None, causes), _DEFAULT_AMBIGUITY_CAUSE), alternatives)


def _build_readings(previewer: PlanPreviewer, ambiguity: Ambiguity) -> list[Reading]:
    """Return the alternatives of `ambiguity` as readings, with previews where possible."""
    alternatives = ambiguity.alternatives
    previews = previewer.preview_distinct(alternatives)
    # Alternatives that differ only after the first block, as for a late return, are all offered.
    if len(previews) < min(len(alternatives), 2):
        previews = [
            preview
            for alternative in alternatives
            for preview in previewer.preview_distinct([alternative])[:1]
        ]
    readings = [preview.to_reading() for preview in previews]
    if not readings:
        readings = [
            {"meaning": plan.describe(), "options": plan.to_options() | extra_options}
            for plan, extra_options in alternatives
        ]
    if inner_delimiter := previewer.source.table.options.get("inner_delimiter"):
        for reading in readings:
            reading["options"] = {"inner_delimiter": inner_delimiter} | reading["options"]
    return readings

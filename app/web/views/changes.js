// The Changes tab: what differs between a job's transactions and its baseline.

import * as api from "../api.js";
import { renderAsync } from "../components/async_content.js";
import {
  renderCard,
  renderEmptyState,
  renderItemList,
  renderRuleItems,
} from "../components/common.js";
import { renderExportBar } from "../components/exports.js";
import { getPagination, renderTable } from "../components/tables.js";
import { describeComparison } from "../descriptions.js";
import { h } from "../dom.js";
import { formatDecimal, formatInteger, formatMeasure } from "../format.js";
import { getTabState } from "../router.js";

const createMeasureColumn = (title, measure) => ({
  title,
  isNumeric: true,
  renderCell: (row) => formatMeasure(row, measure),
});

/** Create the columns that compare `measure` with its baseline. */
function createComparisonColumns(title, measure) {
  function renderChange(row) {
    const points = 100 * (row[measure] - row[`baseline_${measure}`]);
    return h(
      `span.${points < 0 ? "down" : "up"}`,
      `${points < 0 ? "−" : "+"}${formatDecimal(Math.abs(points))} points`,
    );
  }
  return [
    createMeasureColumn(title, measure),
    createMeasureColumn("In the baseline", `baseline_${measure}`),
    { title: "Change", isNumeric: true, renderCell: renderChange },
  ];
}

const CHANGE_KINDS = {
  itemsets: {
    title: "Itemsets",
    countField: "change_count",
    columns: [
      { title: "Itemset", renderCell: (row) => renderItemList(row) },
      ...createComparisonColumns("Support here", "support"),
      createMeasureColumn("Count here", "count"),
      createMeasureColumn("Baseline count", "baseline_count"),
    ],
  },
  rules: {
    title: "Rules",
    countField: "rule_change_count",
    columns: [
      { title: "Rule", renderCell: renderRuleItems },
      ...createComparisonColumns("Confidence here", "confidence"),
      createMeasureColumn("Lift here", "lift"),
      createMeasureColumn("Baseline lift", "baseline_lift"),
    ],
  },
};

export function renderChangesTab(job) {
  const { values, buildTabUrl } = getTabState("changes");
  const getCount = (name) => job.comparison[CHANGE_KINDS[name].countField];
  const availableKinds = Object.keys(CHANGE_KINDS).filter((name) => getCount(name) !== null);
  const kind = availableKinds.includes(values.kind) ? values.kind : availableKinds[0];
  function renderKindLink(name) {
    const attributes = {
      href: buildTabUrl({ kind: name }),
      "aria-current": name === kind && "page",
    };
    return h(
      "a.button",
      attributes,
      `${CHANGE_KINDS[name].title}: ${formatInteger(getCount(name))}`,
    );
  }
  async function loadChanges() {
    const { query, renderLinks } = getPagination();
    const page = await api.get(`/jobs/${job.id}/changes`, { kind, ...query });
    if (!page.data.length) return renderEmptyState("Nothing differs by more than chance.");
    return [
      renderTable(CHANGE_KINDS[kind].columns, page.data),
      renderLinks(page, "change", getCount(kind)),
    ];
  }
  const kindLinks = h(
    "nav.row",
    { "aria-label": "Kinds of change" },
    availableKinds.map(renderKindLink),
  );
  return renderCard(
    "What differs from the baseline",
    h("p.soft", `${describeComparison(job.comparison)} Larger baskets raise every support.`),
    h(
      ".row.spread",
      kindLinks,
      renderExportBar(job, "changes", () => ({ kind })),
    ),
    renderAsync(loadChanges),
  );
}

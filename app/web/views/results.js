// The Itemsets, Rules and Charts tabs. The server filters, sorts and paginates the rows.

import * as api from "../api.js";
import { renderRuleScatter } from "../charts/plots.js";
import { renderRuleGroups } from "../charts/rule_groups.js";
import { renderAsync } from "../components/async_content.js";
import { renderCard, renderEmptyState, renderItemList, renderRule } from "../components/common.js";
import { getPagination, renderTable } from "../components/tables.js";
import { h } from "../dom.js";
import { formatCount, formatInteger, formatMeasure } from "../format.js";
import { getChoiceLabel } from "../labels.js";
import { OPTIONS } from "../schema.js";
import { createFilterForm } from "./filters.js";
import { hasValues } from "./highlights.js";

const ASCENDING_SORTS = ["p_value", "imbalance"];
const MAX_PLOTTED_RULES = 1000; // for each of two sort orders

export function createMeasureColumn(measure, thresholds) {
  return {
    title: getChoiceLabel(OPTIONS.rules.sort, measure),
    isNumeric: true,
    renderCell: (row) => formatMeasure(row, measure, thresholds),
  };
}

const renderNoResults = (filter) =>
  renderEmptyState(filter.isFiltered ? "Nothing passes these filters." : "The job found none.");
const fetchMatchCount = async (job, kind, filter) =>
  (await api.get(`/jobs/${job.id}/${kind}/count`, filter.query)).count;

function renderResultTable(job, kind, filter, columnsByName) {
  function addSorting([name, column]) {
    if (!OPTIONS[kind].sort.choices.includes(name)) return column;
    const sortOrder =
      name === filter.sort && (ASCENDING_SORTS.includes(name) ? "ascending" : "descending");
    return { ...column, sortOrder, sortUrl: filter.buildSortUrl(name) };
  }
  async function loadPage() {
    const { query, renderLinks } = getPagination();
    const [page, totalCount] = await Promise.all([
      api.get(`/jobs/${job.id}/${kind}`, { ...filter.query, ...query }),
      fetchMatchCount(job, kind, filter),
    ]);
    if (!page.data.length) return renderNoResults(filter);
    const noun = `${filter.isFiltered ? "matching " : ""}${kind.slice(0, -1)}`;
    return [
      renderTable(Object.entries(columnsByName).map(addSorting), page.data),
      renderLinks(page, noun, totalCount),
    ];
  }
  return renderCard(null, filter.element, renderAsync(loadPage));
}

/** Create columns by name for `measures`, the job's values, and the current sort key. */
function createMeasureColumns(job, filter, measures) {
  const thresholds = { ...job.parameters, ...filter.query };
  const names = [...measures, hasValues(job) && "value", filter.sort].filter(
    (name) => name && name !== "size",
  );
  return Object.fromEntries(names.map((name) => [name, createMeasureColumn(name, thresholds)]));
}

export function renderItemsetsTab(job, dataset) {
  const filter = createFilterForm(job, dataset, "itemsets");
  return renderResultTable(job, "itemsets", filter, {
    items: { title: "Itemset", renderCell: (row) => renderItemList(row) },
    size: { title: "Size", isNumeric: true, renderCell: (row) => row.items.length },
    ...createMeasureColumns(job, filter, ["count", "support"]),
  });
}

export function renderRulesTab(job, dataset) {
  const filter = createFilterForm(job, dataset, "rules");
  return renderResultTable(job, "rules", filter, {
    rule: {
      title: "Rule",
      renderCell: (row) => renderRule(row, { ...job.parameters, ...filter.query }),
    },
    ...createMeasureColumns(job, filter, ["count", "support", "confidence", "lift"]),
  });
}

export function renderChartsTab(job, dataset) {
  const filter = createFilterForm(job, dataset, "rules");
  const fetchTopRules = async (sort) =>
    (await api.get(`/jobs/${job.id}/rules`, { ...filter.query, sort, limit: MAX_PLOTTED_RULES }))
      .data;
  async function loadCharts() {
    const [topRules, frequentRules, totalCount] = await Promise.all([
      fetchTopRules(filter.sort),
      fetchTopRules("support"),
      fetchMatchCount(job, "rules", filter),
    ]);
    if (!totalCount) return renderCard(null, renderNoResults(filter));
    const plottedRules = [
      ...new Map(
        [...topRules, ...frequentRules].map((rule) => [JSON.stringify(rule), rule]),
      ).values(),
    ];
    const totalText = formatCount(totalCount, filter.isFiltered ? "matching rule" : "rule");
    const describeSubset = (rules, order) =>
      rules.length < totalCount
        ? `${formatInteger(rules.length)} of ${totalText}, the best by ${order}`
        : `the ${totalText}`;
    const sortLabel = getChoiceLabel(OPTIONS.rules.sort, filter.sort).toLowerCase();
    const plottedOrder = filter.sort === "support" ? sortLabel : `${sortLabel} or by support`;
    return [
      renderCard(
        "What belongs together",
        renderRuleGroups(topRules, describeSubset(topRules, sortLabel)),
      ),
      renderCard(
        "Support and confidence",
        h("small", `A dot for each of ${describeSubset(plottedRules, plottedOrder)}.`),
        renderRuleScatter(plottedRules),
      ),
    ];
  }
  return [renderCard(null, filter.element), renderAsync(loadCharts)];
}

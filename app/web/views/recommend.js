// The tab that recommends items for a basket.

import * as api from "../api.js";
import { renderAsync } from "../components/async_content.js";
import {
  renderCard,
  renderEmptyState,
  renderItem,
  renderLinkButton,
  renderRule,
} from "../components/common.js";
import { FieldSet } from "../components/fields.js";
import { renderQueryForm, renderSubmitRow } from "../components/forms.js";
import { renderTable } from "../components/tables.js";
import { describeEvaluation } from "../descriptions.js";
import { h } from "../dom.js";
import { formatCount, formatDecimal } from "../format.js";
import { getTabState } from "../router.js";
import { OPTIONS } from "../schema.js";
import { createMeasureColumn } from "./results.js";

const { default: PAGE_SIZE, maximum: MAX_LIMIT } = OPTIONS.recommend.limit;

function createRuleMeasureColumn(measure) {
  const column = createMeasureColumn(measure);
  return { ...column, renderCell: ({ rule }) => (rule ? column.renderCell(rule) : "–") };
}

function renderRecommendations(rows, sort) {
  const measures = new Set(["confidence", "lift", sort].filter((name) => name && name !== "score"));
  const columns = [
    { title: "Add", renderCell: (row) => h("strong", renderItem(row.item, row.name)) },
    {
      title: "Because",
      renderCell: ({ rule }) => (rule ? renderRule(rule) : "It is a bestseller."),
    },
    ...[...measures].map(createRuleMeasureColumn),
  ];
  if (rows[0].score != null)
    columns.push({
      title: "Score",
      isNumeric: true,
      renderCell: (row) => formatDecimal(row.score),
    });
  return renderTable(columns, rows);
}

export function renderRecommendTab(job, dataset) {
  const { values, buildTabUrl } = getTabState("recommend");
  const { sort } = OPTIONS.recommend;
  const unavailableSort = job.parameters.per_item ? "improvement" : "score";
  const options = {
    ...OPTIONS.recommend,
    sort: { ...sort, choices: sort.choices.filter((name) => name !== unavailableSort) },
  };
  const fields = new FieldSet(options, values, {
    dataset,
    required: ["items"],
    titles: { exclude: "Never suggest" },
  });
  const request = fields.readValues();

  async function loadRecommendations() {
    const limit = request.limit ?? PAGE_SIZE;
    // One extra row shows whether there are more.
    const { data, unknown_items } = await api.post(`/jobs/${job.id}/recommendations`, {
      ...request,
      limit: Math.min(limit + 1, MAX_LIMIT),
    });
    if (!data.length) {
      const advice =
        !unknown_items.length &&
        !job.parameters.per_item &&
        " Mine again for “What to recommend”, or with lower thresholds.";
      return renderEmptyState("No rule applies to this basket.", advice);
    }
    const moreLink =
      data.length > limit &&
      renderLinkButton("Show more", buildTabUrl({ limit: Math.min(limit + PAGE_SIZE, MAX_LIMIT) }));
    const caption =
      moreLink || limit === MAX_LIMIT
        ? `The best ${formatCount(limit, "suggestion")}.`
        : `${formatCount(data.length, "suggestion")}. There are no more.`;
    return [
      renderRecommendations(data.slice(0, limit), request.sort),
      h(".row.spread", h("small", caption), moreLink),
    ];
  }
  return renderCard(
    "What goes with this basket?",
    job.evaluation && h("p.soft", describeEvaluation(job.evaluation)),
    renderQueryForm(
      () => buildTabUrl(fields.readAllValues()),
      h(".broad", fields.renderFields("items")),
      fields.renderCollapsed("More options"),
      renderSubmitRow("Suggest items"),
    ),
    request.items && renderAsync(loadRecommendations),
  );
}

// The Highlights tab: a job's most notable results, as sentences.

import * as api from "../api.js";
import { renderAsync } from "../components/async_content.js";
import {
  renderActionButton,
  renderCard,
  renderEmptyState,
  renderItem,
  renderLinkButton,
} from "../components/common.js";
import { renderExportBar } from "../components/exports.js";
import {
  describeComparison,
  describeEvaluation,
  describeHighlight,
  getItemNames,
} from "../descriptions.js";
import { h } from "../dom.js";
import { translateMessage } from "../error_messages.js";
import { formatCount } from "../format.js";
import { buildUpdatedUrl, getTabState, toArray } from "../router.js";
import { resubmitJob } from "./job_form.js";

const PAGE_SIZE = 20;
const MAX_HIGHLIGHT_COUNT = 1000;
const SORT_TOGGLES = {
  value: {
    caption: "Most valuable first. ",
    linkText: "Order by baskets beyond chance",
    nextSort: null,
  },
  default: {
    caption: "Most baskets beyond chance first. ",
    linkText: "Put the most valuable first",
    nextSort: "value",
  },
};

export const hasValues = ({ parameters }) => parameters.value || "min_value" in parameters;

function renderHighlight(job, row) {
  const column = row.items ? "items" : "antecedent";
  const errorSlot = h(".slot");
  const { exclude, include, consequents } = job.parameters;
  const excludeButtons = getItemNames(row, column).map((name, index) => {
    const label = row[column][index];
    if (consequents?.includes(label)) return null;
    const excludeItem = () =>
      resubmitJob(job, {
        exclude: [...toArray(exclude), label],
        include: toArray(include).filter((item) => item !== label),
      });
    const button = renderActionButton(
      [renderItem(label, name), " ×"],
      excludeItem,
      errorSlot,
      ".item",
    );
    button.ariaLabel = `Leave out ${name} and mine again`;
    return button;
  });
  return h(
    "li",
    h(".stack.tight", h("p", describeHighlight(row)), h(".items", excludeButtons), errorSlot),
  );
}

const renderTabLink = (job, tab, text) =>
  h("a", { href: buildUpdatedUrl({}, `#/jobs/${job.id}/${tab}`) }, text);

function renderTabSummaries(job) {
  return [
    job.comparison &&
      h(
        "p",
        describeComparison(job.comparison),
        " ",
        renderTabLink(job, "changes", `See ${formatCount(job.comparison.change_count, "change")}.`),
      ),
    job.evaluation &&
      h(
        "p",
        describeEvaluation(job.evaluation),
        " ",
        renderTabLink(job, "recommend", "Try a basket."),
      ),
  ];
}

function renderListEnd(job) {
  if (job.parameters.predict) return "That is all of them.";
  const tab = job.rule_count ? "rules" : "itemsets";
  return [
    "An item is in one highlight at most. For its other partners, ",
    renderTabLink(job, tab, `see the ${tab}.`),
  ];
}

export function renderHighlightsTab(job) {
  const { values, buildTabUrl } = getTabState("highlights");
  const { sort } = values;
  const limit = Math.min(Number(values.limit) || PAGE_SIZE, MAX_HIGHLIGHT_COUNT);
  const { predict } = job.parameters;
  const { caption, linkText, nextSort } =
    sort === "value" ? SORT_TOGGLES.value : SORT_TOGGLES.default;
  async function loadHighlights() {
    const { data, note } = await api.get(`/jobs/${job.id}/highlights`, {
      sort,
      limit: Math.min(limit + 1, MAX_HIGHLIGHT_COUNT),
    });
    if (!data.length) return renderEmptyState(translateMessage(note));
    const sortToggle = hasValues(job) &&
      !predict && [caption, h("a", { href: buildTabUrl({ sort: nextSort }) }, linkText)];
    const footer =
      data.length > limit
        ? renderLinkButton("Show more", buildTabUrl({ limit: limit + PAGE_SIZE }))
        : h("small", limit < MAX_HIGHLIGHT_COUNT && renderListEnd(job));
    return [
      h("p.soft", "Press an item to leave it out and mine again. ", sortToggle),
      h(
        "ol.highlights",
        data.slice(0, limit).map((row) => renderHighlight(job, row)),
      ),
      h(
        ".row.spread",
        footer,
        renderExportBar(job, "highlights", () => ({ sort })),
      ),
    ];
  }
  return renderCard(
    predict ? "The rules that cover most" : "What belongs together",
    renderTabSummaries(job),
    renderAsync(loadHighlights),
  );
}

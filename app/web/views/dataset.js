// The dataset view: how it was read, the job form, and the operations that derive another dataset.

import * as api from "../api.js";
import { renderBarChart } from "../charts/plots.js";
import { renderAsync, renderLoadingText, renderPolled } from "../components/async_content.js";
import {
  renderBasketList,
  renderCard,
  renderDatasetName,
  renderFigures,
  renderItem,
  renderLinkButton,
  renderTitleBar,
} from "../components/common.js";
import { describeAliasLoss, describeOrigin, formatShortId } from "../descriptions.js";
import { h } from "../dom.js";
import { translateMessage } from "../error_messages.js";
import {
  formatAmount,
  formatCount,
  formatDecimal,
  formatInteger,
  formatPercent,
} from "../format.js";
import { summarizeSettings } from "../option_values.js";
import { getRoute } from "../router.js";
import { OPTIONS } from "../schema.js";
import { renderJobForm } from "./job_form.js";
import { renderRecentJobs } from "./lists.js";
import { renderFileUpload, renderRereadForm } from "./read_options_form.js";

const MAX_COUNTED_JOBS = 100;

const renderOperationUpload = (dataset, operation, prompt) =>
  renderFileUpload(`/datasets/${dataset.id}/${operation}`, OPTIONS[operation], prompt);

const OPERATIONS = {
  reread: {
    title: "Read again",
    description: "Reads the same files with other options.",
    render: renderRereadForm,
  },
  append: {
    title: "Add a file",
    description: "Adds more transactions, such as the next day's.",
    render: (dataset) =>
      renderOperationUpload(dataset, "append", "Drop a file with the same columns here"),
  },
  catalog: {
    title: "Add a catalogue",
    description: "Gives the items names and categories.",
    render: (dataset) =>
      renderOperationUpload(dataset, "catalog", "Drop a table with a row for each item here"),
  },
};

export function renderDatasetView(datasetId, tab) {
  return renderPolled({
    fetchState: (signal, wait) => api.get(`/datasets/${datasetId}`, { wait }, signal),
    isBusy: (dataset) => dataset.status === "reading",
    renderState: (dataset, previousDataset) =>
      dataset.status !== previousDataset?.status && [
        renderHeading(dataset),
        renderBody(dataset, tab),
      ],
  });
}

function renderHeading(dataset) {
  async function getConfirmation() {
    const { data, next_cursor } = await api.get("/jobs", {
      dataset_id: dataset.id,
      limit: MAX_COUNTED_JOBS,
    });
    const jobs = data.length
      ? ` and its ${next_cursor ? "more than " : ""}${formatCount(data.length, "job")}`
      : "";
    return `Delete “${dataset.name}” ${formatShortId(dataset)} (${describeOrigin(dataset)})${jobs}?${describeAliasLoss(dataset)}`;
  }
  return renderTitleBar(h("h1", renderDatasetName(dataset)), null, {
    getConfirmation,
    deletePath: `/datasets/${dataset.id}?cascade=true`,
    redirectUrl: "#/datasets",
  });
}

function renderBody(dataset, tab) {
  if (dataset.status === "reading") return renderLoadingText(`Reading ${dataset.name}…`);
  if (dataset.error) return renderCard(null, renderRereadForm(dataset));
  if (!Object.hasOwn(OPERATIONS, tab)) return renderOverview(dataset);
  const { title, description, render } = OPERATIONS[tab];
  const backLink = h("a", { href: `#/datasets/${dataset.id}` }, "this one");
  return renderCard(
    title,
    h("p.soft", `${description} That makes a new dataset, and `, backLink, " stays as it is."),
    render(dataset),
  );
}

function renderOverview(dataset) {
  const { time_range, total_value, returned_value } = dataset;
  return [
    renderFigures({
      Transactions: formatInteger(dataset.transaction_count),
      Items: formatInteger(dataset.item_count),
      "Items in a basket": formatDecimal(dataset.occurrence_count / dataset.transaction_count),
      Period: time_range && `${time_range.first.slice(0, 10)} to ${time_range.last.slice(0, 10)}`,
      Value: total_value === null ? null : formatAmount(total_value),
      "Returns, subtracted": returned_value ? formatAmount(returned_value) : null,
    }),
    h(
      ".columns",
      renderReadingSummary(dataset),
      renderCard(
        "Mine it",
        renderAsync(() => loadJobForm(dataset)),
      ),
    ),
    renderTopItems(dataset.id),
    renderCard("Its jobs", renderRecentJobs({ dataset_id: dataset.id }, 10)),
  ];
}

/** Render the job form, with the parameters of the URL's `from` job if that still exists. */
async function loadJobForm(dataset) {
  const { from } = getRoute().query;
  const job =
    from &&
    (await api
      .get(`/jobs/${encodeURIComponent(from)}`)
      .catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  return renderJobForm(dataset, job?.parameters);
}

function renderReadingSummary({ id, options, notes, preview }) {
  return renderCard(
    "How it was read",
    h("small", summarizeSettings(options)),
    notes.length > 0 &&
      h(
        "ul",
        notes.map((note) => h("li", translateMessage(note.detail))),
      ),
    h(
      ".stack.tight",
      h("small", "The first baskets"),
      renderBasketList(preview.slice(0, 5), 4, id),
    ),
    h(
      ".row",
      Object.entries(OPERATIONS).map(([name, { title }]) =>
        renderLinkButton(title, `#/datasets/${id}/${name}`),
      ),
    ),
  );
}

function renderTopItems(datasetId) {
  async function loadItems() {
    const { data } = await api.get(`/datasets/${datasetId}/items`, { limit: 10 });
    return renderBarChart(
      data.map((row) => [renderItem(row.item, row.name), row.support]),
      formatPercent,
    );
  }
  return renderCard("Commonest items", renderAsync(loadItems));
}

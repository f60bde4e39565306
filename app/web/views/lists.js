// Lists of datasets and jobs, which refresh by polling.

import * as api from "../api.js";
import { renderPolled } from "../components/async_content.js";
import {
  renderAlias,
  renderCard,
  renderDatasetName,
  renderEmptyState,
  renderStatus,
} from "../components/common.js";
import { getPagination, renderTable } from "../components/tables.js";
import { describeOrigin } from "../descriptions.js";
import { h, setChildren } from "../dom.js";
import { getErrorMessage } from "../error_messages.js";
import { formatDateTime, formatInteger, formatPercent } from "../format.js";
import { summarizeSettings } from "../option_values.js";
import { buildUrl, getRoute } from "../router.js";
import { filterEntries, pick } from "../schema.js";

const NO_JOBS_MESSAGE = "No jobs yet. Upload a file, or open a dataset, to start one.";
const datasetPromisesById = new Map();

export const isActive = (row) => ["reading", "queued", "running"].includes(row.status);
const renderRowError = (row) => row.error && h("small.below.warning", getErrorMessage(row.error));
const createCountColumn = (title, field) => ({
  title,
  isNumeric: true,
  renderCell: (row) => formatInteger(row[field]),
});

function renderJobDataset({ dataset_id }) {
  const element = h("small.below", "…");
  if (!datasetPromisesById.has(dataset_id))
    datasetPromisesById.set(dataset_id, api.get(`/datasets/${dataset_id}`));
  datasetPromisesById.get(dataset_id).then(
    (dataset) => setChildren(element, renderDatasetName(dataset)),
    () => datasetPromisesById.delete(dataset_id),
  );
  return element;
}

/** Fill `element` with the job's settings. Item labels are replaced by names once those are loaded. */
export function fillWithSettings(element, job) {
  const labels = ["include", "exclude", "consequents", "predict"].flatMap(
    (name) => job.parameters[name] ?? [],
  );
  api.lookUpItems(job.dataset_id, labels).then((matches) => {
    if (matches.size)
      setChildren(
        element,
        summarizeSettings(job.parameters, (label) => matches.get(label)?.name ?? label),
      );
  });
  return setChildren(element, summarizeSettings(job.parameters));
}

const JOB_COLUMNS = [
  {
    title: "Job",
    renderCell: (job) => [
      fillWithSettings(h("a", { href: `#/jobs/${job.id}` }), job),
      renderAlias(job),
      renderJobDataset(job),
      renderRowError(job),
    ],
  },
  {
    title: "Status",
    isNumeric: true,
    renderCell: (job) => [
      renderStatus(job.status),
      job.status === "running" && h("small", ` ${job.progress}`),
    ],
  },
  createCountColumn("Itemsets", "itemset_count"),
  createCountColumn("Rules", "rule_count"),
  { title: "Started", isNumeric: true, renderCell: (job) => formatDateTime(job.created_at) },
];

function renderPolledList(path, query, renderState) {
  async function fetchState(signal) {
    const page = await api.get(path, query, signal);
    // Progress is rounded down to 10%, so that links are rarely re-rendered under the pointer.
    return {
      ...page,
      data: page.data.map((row) => ({
        ...row,
        progress: formatPercent(Math.floor(10 * row.progress) / 10 || 0),
      })),
    };
  }
  return renderPolled({ fetchState, renderState, isBusy: (page) => page.data.some(isActive) });
}

export function renderRecentJobs(filter, limit) {
  return renderPolledList("/jobs", { ...filter, limit }, (page) => {
    if (!page.data.length)
      return renderEmptyState(filter.dataset_id ? "No jobs on this dataset yet." : NO_JOBS_MESSAGE);
    return [
      renderTable(JOB_COLUMNS, page.data),
      page.next_cursor && h("a", { href: buildUrl("#/jobs", filter) }, "All jobs"),
    ];
  });
}

function renderPaginatedList(title, noun, getColumns, emptyMessage) {
  const { query, renderLinks } = getPagination();
  const filter = pick(getRoute().query, ["dataset_id", "status", "alias"]);
  const renderPage = (page) => [
    page.data.length
      ? renderTable(getColumns(page.data), page.data)
      : renderEmptyState(emptyMessage),
    renderLinks(page, noun),
  ];
  return [
    h("h1", title),
    renderCard(null, renderPolledList(`/${noun}s`, { ...filter, ...query }, renderPage)),
  ];
}

export const renderJobList = () =>
  renderPaginatedList("Jobs", "job", () => JOB_COLUMNS, NO_JOBS_MESSAGE);

/** Describe the reading options in which `dataset` differs from others with the same name. */
function describeDistinctOptions(dataset, datasets) {
  const sameNamed = datasets.filter(
    (other) => other.name === dataset.name && other.status === "ready",
  );
  const distinctOptions = filterEntries(dataset.options, (name, value) =>
    sameNamed.some((other) => String(other.options[name]) !== String(value)),
  );
  return Object.keys(distinctOptions).length > 0 && summarizeSettings(distinctOptions);
}

function createDatasetColumns(datasets) {
  function renderFileCell(dataset) {
    const details = [describeOrigin(dataset), describeDistinctOptions(dataset, datasets)]
      .filter(Boolean)
      .join(" · ");
    return [
      h("a", { href: `#/datasets/${dataset.id}` }, renderDatasetName(dataset)),
      h("small.below", details),
      renderRowError(dataset),
    ];
  }
  return [
    { title: "File", renderCell: renderFileCell },
    { title: "Status", isNumeric: true, renderCell: (dataset) => renderStatus(dataset.status) },
    createCountColumn("Transactions", "transaction_count"),
    createCountColumn("Items", "item_count"),
  ];
}

export function renderDatasetList() {
  return renderPaginatedList("Datasets", "dataset", createDatasetColumns, [
    "No datasets yet. ",
    h("a", { href: "#/" }, "Upload a file"),
  ]);
}

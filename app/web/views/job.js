// The job view: its progress while it runs, and then its result or error.

import * as api from "../api.js";
import { renderPolled } from "../components/async_content.js";
import {
  renderActionButton,
  renderAlias,
  renderButton,
  renderCard,
  renderDatasetName,
  renderDisclosure,
  renderEmptyState,
  renderError,
  renderFigures,
  renderLinkButton,
  renderStatus,
  renderTitleBar,
} from "../components/common.js";
import { buildCurlCommand, describeAliasLoss } from "../descriptions.js";
import { h } from "../dom.js";
import { translateMessage } from "../error_messages.js";
import {
  formatCount,
  formatDateTime,
  formatDuration,
  formatInteger,
  formatList,
  formatPercent,
} from "../format.js";
import { getTitle } from "../labels.js";
import { describeSettings } from "../option_values.js";
import { resubmitJob } from "./job_form.js";
import { fillWithSettings, isActive } from "./lists.js";
import { renderTabs } from "./tabs.js";

export function renderJobView(jobId) {
  let dataset;
  let progress;
  async function fetchState(signal, wait) {
    const job = await api.get(`/jobs/${jobId}`, { wait }, signal);
    dataset ??= await api.get(`/datasets/${job.dataset_id}`, {}, signal);
    return job;
  }
  function renderState(job, previousJob) {
    if (job.status === previousJob?.status) {
      progress?.update(job);
      return null;
    }
    progress = isActive(job) ? createProgressCard(job) : null;
    return [
      renderHeading(job, dataset),
      progress?.element ?? renderOutcome(job, dataset),
      renderCurlCard(job),
    ];
  }
  return renderPolled({ fetchState, renderState, isBusy: isActive });
}

function renderHeading(job, dataset) {
  const settings = fillWithSettings(h("p.soft"), job);
  function getConfirmation() {
    const counts = [
      formatCount(job.itemset_count, "itemset"),
      job.rule_count && formatCount(job.rule_count, "rule"),
    ].filter(Boolean);
    const results = job.itemset_count ? ` and its ${formatList(counts)}` : "";
    return `Delete the job of ${formatDateTime(job.created_at)} on “${dataset.name}”${results}?\n\n${settings.textContent}${describeAliasLoss(job)}`;
  }
  const title = [h("h1", renderDatasetName(dataset)), renderStatus(job.status), renderAlias(job)];
  const mineAgainLink = renderLinkButton("Mine again", `#/datasets/${dataset.id}?from=${job.id}`);
  return h(
    ".stack.tight",
    renderTitleBar(title, mineAgainLink, {
      getConfirmation,
      deletePath: `/jobs/${job.id}`,
      redirectUrl: "#/jobs",
    }),
    settings,
  );
}

function createProgressCard(job) {
  const progressBar = h("progress", { "aria-label": "Progress" });
  const statusText = h("p", { role: "status" });
  const errorSlot = h(".slot");
  function update({ status, progress }) {
    statusText.textContent =
      status === "queued"
        ? "Waiting for a worker…"
        : `Mining: ${formatPercent(Math.floor(1000 * progress) / 1000)}`;
    if (status === "running") progressBar.value = progress;
  }
  update(job);
  const cancelButton = renderActionButton(
    "Cancel",
    () => api.post(`/jobs/${job.id}/cancel`),
    errorSlot,
  );
  return {
    element: renderCard(null, progressBar, h(".row.spread", statusText, cancelButton), errorSlot),
    update,
  };
}

function renderOutcome(job, dataset) {
  if (job.status === "canceled")
    return renderCard(null, renderEmptyState("This job was canceled, so it has no results."));
  if (job.error) return renderError(job.error, renderSuggestions(job));
  return [
    renderFigures({
      Transactions: formatInteger(job.transaction_count),
      Itemsets: formatInteger(
        Object.values(job.counts_by_size).reduce((sum, count) => sum + BigInt(count), 0n),
      ),
      Rules: job.rule_count === null ? null : formatInteger(job.rule_count),
      "Minimum count": formatInteger(job.min_count),
      Time: formatDuration((new Date(job.finished_at) - new Date(job.started_at)) / 1000),
    }),
    job.note && h("p", translateMessage(job.note)),
    renderTabs(job, dataset),
  ];
}

function renderSuggestions(job) {
  const errorSlot = h(".slot");
  const buttons = (job.error.suggestions ?? []).map((changes) => {
    const removedTitles = Object.keys(changes)
      .filter((name) => changes[name] === null)
      .map(getTitle);
    const label = `Mine with ${describeSettings(changes).join(", ")}${removedTitles.length ? `, in place of ${formatList(removedTitles)}` : ""}`;
    return renderActionButton(label, () => resubmitJob(job, changes), errorSlot);
  });
  return [h(".row.slot", buttons), errorSlot];
}

function renderCurlCard(job) {
  const command = buildCurlCommand(job, { needsKey: Boolean(api.getApiKey()) });
  async function copyCommand({ target }) {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  }
  const copyButton = navigator.clipboard && h("div", renderButton("Copy", copyCommand));
  return renderCard(
    null,
    renderDisclosure("Repeat this job with curl", h("pre", command), copyButton),
  );
}

// Shows how many itemsets each threshold gives, for the current values of the job form.

import * as api from "../api.js";
import { renderThresholdCurve } from "../charts/plots.js";
import { renderLoading, sleep } from "../components/async_content.js";
import { renderButton, renderEmptyState } from "../components/common.js";
import { h, setChildren } from "../dom.js";
import { getErrorMessage } from "../error_messages.js";
import { formatCount, formatInteger, scaleNumber } from "../format.js";
import { OPTIONS, pick } from "../schema.js";

const DEBOUNCE_MILLISECONDS = 400;
const SWEEP_TIMEOUT_SECONDS = 3; // that submitting the form waits for a pending sweep
const RULES_PER_ITEMSET = 5; // a typical maximum, raised to the power of the consequent size

/** Return the bounds on the itemset count at `minCount`. For `maximal` the count is not monotonic. */
function findItemsetBounds(minCount, points, target) {
  const exactPoint = points.find((point) => point.min_count === minCount);
  if (exactPoint || target === "maximal")
    return { lowerBound: exactPoint?.itemsets, upperBound: exactPoint?.itemsets, exactPoint };
  return {
    lowerBound: points.findLast((point) => point.min_count > minCount)?.itemsets,
    upperBound: points.find((point) => point.min_count < minCount)?.itemsets,
  };
}

function describeBounds(lowerBound, upperBound) {
  if (lowerBound === upperBound)
    return lowerBound == null ? "" : `That gives ${formatCount(lowerBound, "itemset")}.`;
  if (lowerBound != null && upperBound != null)
    return `That gives ${formatInteger(lowerBound)} to ${formatInteger(upperBound)} itemsets.`;
  return `That gives ${upperBound == null ? "at least" : "at most"} ${formatCount(lowerBound ?? upperBound, "itemset")}.`;
}

export function createThresholdGuide(dataset, fields) {
  const curve = h(".curve.stack.tight");
  const hint = h("small", { "aria-live": "polite" });
  const supportInput = fields.getInput("min_support");
  const thresholdInputs = [supportInput, fields.getInput("min_count")];
  let sweep;
  let sweepQuery;
  let sweepPromise;
  let debounceTimer;

  function updateHint() {
    const {
      min_support,
      min_count,
      top_k,
      target,
      count_only,
      min_confidence,
      min_value,
      max_consequent_size = 1,
    } = fields.readValues();
    const minCount =
      sweep && (min_count ?? Math.ceil(scaleNumber(min_support, sweep.transaction_count)));
    const { lowerBound, upperBound, exactPoint } = minCount
      ? findItemsetBounds(minCount, sweep.data, target)
      : {};
    const maxResults = count_only || !sweep ? Infinity : sweep.max_results;
    const rowsPerItemset =
      min_confidence == null ? 1 : RULES_PER_ITEMSET ** Math.min(max_consequent_size, 3);
    const exceedsLimit = lowerBound > maxResults;
    const mayExceedLimit = (upperBound ?? lowerBound) * rowsPerItemset > maxResults;
    const sentences = [
      describeBounds(lowerBound, upperBound),
      min_value != null && upperBound > 0 && "Their minimum value may leave fewer.",
      mayExceedLimit &&
        `A job keeps at most ${formatInteger(maxResults)} itemsets, and as many rules, so this one ${exceedsLimit ? "would" : "may"} fail.`,
    ];
    const usesDefault = [min_support, min_count, top_k].every((threshold) => threshold == null);
    hint.textContent = usesDefault
      ? "Left empty, about the 1,000 most frequent itemsets are mined."
      : sentences.filter(Boolean).join(" ");
    hint.classList.toggle("warning", mayExceedLimit);
    for (const input of thresholdInputs) {
      if (input.valueAsNumber > 0)
        input.setCustomValidity(
          exceedsLimit ? "gives too many itemsets. Raise it, or set “Most items”." : "",
        );
    }
    for (const circle of curve.querySelectorAll(".threshold-point")) {
      circle.setAttribute("aria-pressed", Number(circle.dataset.count) === exactPoint?.min_count);
    }
  }
  function selectPoint(point) {
    supportInput.value = scaleNumber(point.min_support, 100);
    supportInput.dispatchEvent(new Event("input", { bubbles: true }));
  }
  function retrySweep() {
    sweepQuery = null;
    refresh();
  }
  function renderSweep() {
    const points = sweep.data.filter((point) => point.itemsets > 0);
    if (!points.length)
      return renderEmptyState(
        sweep.is_complete ? "No threshold gives any itemsets." : "Counting took too long.",
      );
    const caption = h(
      "small",
      "Pick a point to use its threshold.",
      !sweep.is_complete && " Lower ones took too long to count.",
    );
    return [renderThresholdCurve(points, sweep.max_results, selectPoint), caption];
  }
  async function loadSweep(query) {
    const response = await api
      .get(`/datasets/${dataset.id}/thresholds`, query)
      .catch((error) => ({ error }));
    if (query !== sweepQuery) return;
    if (response.error) {
      const retryButton =
        response.error.status !== 422 && renderButton("Count again", retrySweep, ".link");
      setChildren(curve, renderEmptyState(getErrorMessage(response.error), " ", retryButton));
      return;
    }
    sweep = response;
    setChildren(curve, renderSweep());
    updateHint();
  }
  function refresh() {
    const { where, where_not, ...otherValues } = pick(
      fields.readValues(),
      Object.keys(OPTIONS.thresholds),
    );
    const query = {
      ...otherValues,
      where: JSON.stringify(where),
      where_not: JSON.stringify(where_not),
    };
    if (JSON.stringify(query) !== JSON.stringify(sweepQuery)) {
      clearTimeout(debounceTimer);
      const delay = sweepQuery ? DEBOUNCE_MILLISECONDS : 0;
      sweepPromise = new Promise((resolve) => {
        debounceTimer = setTimeout(() => resolve(loadSweep(query)), delay);
      });
      sweepQuery = query;
      sweep = null;
      setChildren(curve, renderLoading("Counting itemsets at each threshold…"));
    }
    updateHint();
  }
  /** Wait for a pending sweep, after which a threshold above the result limit is marked invalid. */
  async function waitForValidation() {
    if (thresholdInputs.some((input) => input.value))
      await Promise.race([sweepPromise, sleep(SWEEP_TIMEOUT_SECONDS)]);
  }
  return { curve, hint, refresh, waitForValidation };
}

// Sentences that describe results and datasets, and the curl command for a job.

import {
  formatAmount,
  formatCount,
  formatDateTime,
  formatDecimal,
  formatInteger,
  formatList,
  formatMeasure,
  formatPercent,
} from "./format.js";

const NAME_COLUMNS = {
  items: "names",
  antecedent: "antecedent_names",
  consequent: "consequent_names",
};
const ORIGIN_LABELS = {
  upload: "uploaded",
  reread: "read again",
  append: "added to",
  catalog: "given a catalogue",
};

/** Return the display names of the items in `column` of `row`, falling back to their labels. */
export const getItemNames = (row, column) =>
  row[column].map((label, index) => row[NAME_COLUMNS[column]]?.[index] ?? label);

/** List the items of `column`. Items that share a name get their labels too. */
function formatItems(row, column) {
  const allNames = Object.keys(NAME_COLUMNS).flatMap((itemColumn) =>
    row[itemColumn] ? getItemNames(row, itemColumn) : [],
  );
  const isUnique = (name) => allNames.indexOf(name) === allNames.lastIndexOf(name);
  return formatList(
    getItemNames(row, column).map((name, index) =>
      isUnique(name) ? name : `${name} (${row[column][index]})`,
    ),
  );
}

const describeValue = (row) =>
  row.value == null ? "" : ` There they are worth ${formatAmount(row.value)}.`;

export function describeRule(rule, thresholds) {
  const confidence = formatMeasure(rule, "confidence", thresholds);
  const comparison =
    rule.lift === 1
      ? "just as often as"
      : `${formatMeasure(rule, "lift", thresholds)} times as often as`;
  return `${confidence} of baskets with ${formatItems(rule, "antecedent")} also have ${formatItems(rule, "consequent")}: ${comparison} baskets overall.`;
}

export function describeRuleWithCounts(rule) {
  return `${describeRule(rule)} It holds in ${formatCount(rule.count, "basket")} of ${formatInteger(rule.antecedent_count)}.`;
}

export function describeHighlight(row) {
  if (row.items) {
    return `${formatItems(row, "items")} are together in ${formatCount(row.count, "basket")}, ${formatDecimal(row.lift)} times as often as by chance.${describeValue(row)}`;
  }
  const coverage =
    row.newly_covered < row.count
      ? ` Of those, ${formatInteger(row.newly_covered)} are new to this list.`
      : "";
  return describeRuleWithCounts(row) + coverage + describeValue(row);
}

function describePredictionScores({
  baskets,
  hit_rate,
  bestseller_hit_rate,
  coverage,
  precision,
  recall,
  split_by,
}) {
  if (hit_rate === null) return "The predictions could not be tested: no basket was held back.";
  return [
    `In ${formatCount(baskets, "basket")} held back by ${split_by}, the item to predict was hidden.`,
    `The rules were right in ${formatPercent(hit_rate, bestseller_hit_rate)}, and the best constant answer in ${formatPercent(bestseller_hit_rate)}.`,
    precision === null
      ? "No rule applied to any of them."
      : `A rule applied to ${formatPercent(coverage)} of them, and held in ${formatPercent(precision)} of those.`,
    recall !== null &&
      `The rules found the item in ${formatPercent(recall)} of the baskets that have it.`,
    hit_rate <= bestseller_hit_rate && "Here a constant answer is right at least as often.",
  ]
    .filter(Boolean)
    .join(" ");
}

function describeRecommendationScores({
  baskets,
  hit_rate,
  bestseller_hit_rate,
  coverage,
  split_by,
}) {
  if (hit_rate === null)
    return "The recommendations could not be tested: none of the latest baskets has two items.";
  return [
    `In ${formatCount(baskets, "basket")} held back by ${split_by}, one item was hidden.`,
    `Ten suggestions found it in ${formatPercent(hit_rate, bestseller_hit_rate)}, and the ten bestsellers in ${formatPercent(bestseller_hit_rate)}.`,
    `Rules applied to ${formatPercent(coverage)} of them.`,
    hit_rate <= bestseller_hit_rate && "Here a list of bestsellers serves as well.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeEvaluation(evaluation) {
  return evaluation.task === "prediction"
    ? describePredictionScores(evaluation)
    : describeRecommendationScores(evaluation);
}

export function describeComparison(comparison) {
  function describeSelection(prefix) {
    const basketCount = formatCount(comparison[`${prefix}transaction_count`], "basket");
    return `${basketCount} of ${formatDecimal(comparison[`${prefix}mean_basket_size`] ?? 0)} items on average`;
  }
  return `This job mined ${describeSelection("")}. Its baseline has ${describeSelection("baseline_")}.`;
}

/** Return the end of the dataset's id, which distinguishes datasets with the same name. */
export const formatShortId = (dataset) => `#${dataset.id.slice(-4)}`;
export const describeAliasLoss = ({ alias }) =>
  alias ? `\n\nPrograms that ask for @${alias} will no longer find it.` : "";
export const describeOrigin = (dataset) =>
  `${ORIGIN_LABELS[dataset.made_by]} ${formatDateTime(dataset.created_at)}`;

const quoteForShell = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

export function buildCurlCommand(job, { needsKey }) {
  return [
    `curl ${quoteForShell(`${location.origin}/v1/jobs?wait=60`)}`,
    needsKey && `-H "Authorization: Bearer $BASKETRIE_KEY"`,
    "-H 'Content-Type: application/json'",
    `-d ${quoteForShell(JSON.stringify({ dataset_id: job.dataset_id, ...job.parameters }))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

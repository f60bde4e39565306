// Formatting of numbers, times and lists.

const LOCALE = "en";
const SIGNIFICANT_DIGITS = 3;
const MAX_SIGNIFICANT_DIGITS = 15;

export const formatInteger = (number) => (number == null ? "–" : number.toLocaleString(LOCALE));
export const formatCount = (count, noun) =>
  `${formatInteger(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
export const formatCompact = (number) => number.toLocaleString(LOCALE, { notation: "compact" });
export const formatAmount = (amount) =>
  amount.toLocaleString(LOCALE, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const formatDateTime = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const formatDuration = (seconds) =>
  seconds < 1 ? `${formatDecimal(seconds * 1000)} ms` : `${formatDecimal(seconds)} s`;
export const formatList = (texts, type = "conjunction") =>
  new Intl.ListFormat("en-GB", { type }).format(texts);
export const formatExact = (number) =>
  Number(number).toLocaleString(LOCALE, { maximumSignificantDigits: MAX_SIGNIFICANT_DIGITS });
export const humanizeName = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Multiply by `factor`, and drop the floating-point noise that this adds. */
export const scaleNumber = (number, factor) =>
  Number((number * factor).toPrecision(MAX_SIGNIFICANT_DIGITS));

/** Round without crossing or reaching a bound: 1.499 is not shown as 1.5 beside a bound of 1.5. */
function roundWithinBounds(number, bounds) {
  const minDigits = Math.max(SIGNIFICANT_DIGITS, Math.ceil(Math.log10(Math.abs(number))));
  for (let digits = minDigits; digits < MAX_SIGNIFICANT_DIGITS; digits++) {
    const rounded = Number(number.toPrecision(digits));
    if (
      bounds.every(
        (bound) => bound == null || Math.sign(rounded - bound) === Math.sign(number - bound),
      )
    )
      return rounded;
  }
  return number;
}

export function formatDecimal(number, ...bounds) {
  if (number == null) return "–";
  if (number && Math.abs(number) < 0.001) return number.toExponential(1);
  return formatExact(roundWithinBounds(number, [1, ...bounds]));
}

export function formatPercent(fraction, ...bounds) {
  if (fraction == null) return "–";
  return `${formatExact(scaleNumber(roundWithinBounds(fraction, [1, ...bounds]), 100))}%`;
}

/** Format one measure of `row`. `thresholds` holds the `min_*` parameters displayed near it. */
export function formatMeasure(row, name, thresholds = {}) {
  // JSON has no infinity, so the conviction of a rule with confidence 1 arrives as null.
  if (name === "conviction" && row.conviction === null && row.lift > 1) return "∞";
  if (name.endsWith("count")) return formatInteger(row[name]);
  if (["value", "basket_value"].includes(name)) return formatAmount(row[name]);
  const format = /(support|confidence|improvement)$/.test(name) ? formatPercent : formatDecimal;
  return format(row[name], thresholds[`min_${name}`]);
}

// Formatting of option values, in the labels and units of the page's forms.

import { formatExact, formatList, scaleNumber } from "./format.js";
import { getAttributeLabel, getChoiceLabel, getTitle } from "./labels.js";
import { OPTIONS } from "./schema.js";

export const OPTIONS_BY_NAME = new Map(
  Object.entries({
    ...OPTIONS.append,
    ...OPTIONS.reread,
    ...OPTIONS.job.engine.options,
    ...OPTIONS.job,
  }),
);

function formatCondition([attribute, values]) {
  return `${getAttributeLabel(attribute)} is ${formatList(
    values.map((value) => value || "empty"),
    "disjunction",
  )}`;
}

export function formatOptionValue(option, value, getItemName = (label) => label) {
  if (Array.isArray(value)) {
    const namesItems = option.hasTrait?.("names_items") || option.name === "predict";
    return formatList(value.map(namesItems ? getItemName : String));
  }
  if (typeof value === "number")
    return option.isFraction ? `${formatExact(scaleNumber(value, 100))}%` : formatExact(value);
  if (typeof value !== "object") return getChoiceLabel(option, String(value));
  if (option.options) return `(${describeSettings(value).join("; ")})`;
  return formatList(Object.entries(value).map(formatCondition));
}

/** Return one phrase for each setting that differs from its default. */
export function describeSettings(settings, getItemName) {
  return Object.entries(settings).flatMap(([name, value]) => {
    const option = OPTIONS_BY_NAME.get(name) ?? { name };
    if (value === null || value === option.default) return [];
    if (value === true && option.default === false) return getTitle(name);
    return `${getTitle(name)}: ${formatOptionValue(option, value, getItemName)}`;
  });
}

export const summarizeSettings = (settings, getItemName) =>
  describeSettings(settings, getItemName).join(" · ") || "The default settings";

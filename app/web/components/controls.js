// Creates the control for one option of the schema.
// A control is `{input, footer, readValue}`, or `{group, readValue}` if it has several inputs.
// `readValue` returns undefined for an option that is unset.

import { h } from "../dom.js";
import { formatExact, scaleNumber } from "../format.js";
import { getChoiceLabel } from "../labels.js";
import { toArray } from "../router.js";
import { attachSuggestions, createChipsControl, createItemsControl } from "./chips.js";
import { renderChoice, renderSelect } from "./forms.js";

const MAX_CHECKBOX_COUNT = 40;
const MAX_COLUMN_COUNT = 200; // The API truncates its list of column names to this length.
const DELIMITERS = ["comma", "semicolon", "tab", "pipe", "space"];
const SUGGESTIONS_BY_OPTION = {
  delimiter: DELIMITERS,
  inner_delimiter: DELIMITERS,
  item_delimiter: [...DELIMITERS, "newline"],
  encoding: ["utf-8", "cp1252", "utf-16", "gbk"],
};

const createFixedSuggester =
  (texts = []) =>
  () =>
    texts.map((text) => [text]);
const treatEmptyAsUnset = (control) => ({
  ...control,
  readValue: () => (control.readValue().length ? control.readValue() : undefined),
});

function createNumberControl(option, value, { isRequired }) {
  const factor = option.isFraction ? 100 : 1;
  const unit = option.isFraction ? "%" : "";
  const toDisplayUnit = (number) => (number == null ? null : scaleNumber(number, factor));
  const lowerBound = toDisplayUnit(option.exclusiveMinimum);
  const upperBound = toDisplayUnit(option.exclusiveMaximum);
  const input = h("input", {
    type: "number",
    value: toDisplayUnit(value),
    placeholder: toDisplayUnit(option.default),
    required: isRequired,
    min: toDisplayUnit(option.minimum),
    max: toDisplayUnit(option.maximum),
    step: option.type === "integer" ? 1 : "any",
    "data-unit": unit,
  });
  function validateBounds() {
    let message = "";
    if (lowerBound !== null && input.valueAsNumber <= lowerBound)
      message = `must be above ${formatExact(lowerBound)}${unit}.`;
    else if (upperBound !== null && input.valueAsNumber >= upperBound)
      message = `must be below ${formatExact(upperBound)}${unit}.`;
    input.setCustomValidity(message);
  }
  input.addEventListener("input", validateBounds);
  validateBounds();
  return {
    input,
    readValue: () =>
      input.value === "" ? undefined : scaleNumber(input.valueAsNumber, 1 / factor),
  };
}

function createSelectControl(option, choices, value) {
  const defaultChoice = String(option.default ?? "");
  const selectedChoice = String(value ?? defaultChoice);
  const allChoices = new Set([
    defaultChoice,
    ...choices.filter((choice) => defaultChoice || choice !== "auto"),
    selectedChoice,
  ]);
  const input = renderSelect(
    [...allChoices].map((choice) => [choice, getChoiceLabel(option, choice)]),
    selectedChoice,
  );
  function readValue() {
    if (input.value === defaultChoice) return undefined;
    return option.type === "boolean" ? input.value === "true" : input.value;
  }
  return { input, readValue };
}

function createCheckboxControl(value) {
  const input = h("input", { type: "checkbox", checked: String(value) === "true" });
  return { input, readValue: () => input.checked || undefined };
}

function createCheckboxGroup(option, choices, value) {
  const matchChoice = (text) =>
    choices.includes(text)
      ? text
      : (choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ?? text);
  const selectedChoices = toArray(value ?? option.default).map(matchChoice);
  const checkboxes = [...new Set([...choices, ...selectedChoices])].map((choice) =>
    renderChoice(choice, {
      type: "checkbox",
      value: choice,
      checked: selectedChoices.includes(choice),
    }),
  );
  const group = h(".row", checkboxes);
  function readValue() {
    const checkedValues = [...group.querySelectorAll(":checked")].map((checkbox) => checkbox.value);
    return checkedValues.length && String(checkedValues) !== String(option.default)
      ? checkedValues
      : undefined;
  }
  return { group, readValue };
}

function createTextControl(option, value, suggestions) {
  // An API client may have set a time or a month, which a date input would discard.
  const isDate =
    ["since", "before"].includes(option.name) && /^(\d{4}-\d\d-\d\d)?$/.test(value ?? "");
  const displayedValue =
    option.name.endsWith("delimiter") && value ? getChoiceLabel(option, value) : value;
  // Browsers require a hyphen in a character class to be escaped.
  const pattern = option.pattern?.replace("-]", "\\-]");
  const input = h("input", {
    type: isDate ? "date" : "text",
    value: displayedValue,
    pattern,
    autocomplete: "off",
  });
  const footer = suggestions && attachSuggestions(input, createFixedSuggester(suggestions));
  return { input, footer, readValue: () => input.value || undefined };
}

function createColumnControl(option, value, columns) {
  const hasAllColumns = columns.length > 0 && columns.length < MAX_COLUMN_COUNT;
  // `time_column` may name two columns, and `category_columns` is ordered.
  if (option.type !== "array") {
    return hasAllColumns && option.name !== "time_column"
      ? createSelectControl(option, columns, value)
      : createTextControl(option, value, columns);
  }
  if (hasAllColumns && columns.length <= MAX_CHECKBOX_COUNT && option.name !== "category_columns")
    return createCheckboxGroup(option, columns, value);
  return treatEmptyAsUnset(
    createChipsControl(toArray(value), { suggest: createFixedSuggester(columns) }),
  );
}

export function createControl(option, value, { dataset, levels, columns = [], required = [] }) {
  const { name, type } = option;
  const isRequired = required.includes(name);
  if (option.hasTrait("names_columns")) return createColumnControl(option, value, columns);
  if (option.hasTrait("names_items") || name === "predict") {
    const tableColumns =
      name === "predict" && dataset.options.layout === "table" ? dataset.column_names : [];
    return treatEmptyAsUnset(
      createItemsControl(toArray(value), dataset.id, { isRequired, levels, columns: tableColumns }),
    );
  }
  // `bins` is a number, or an object of edges by column.
  if (name === "bins")
    return createTextControl(option, typeof value === "object" ? JSON.stringify(value) : value);
  if (name === "levels") return createCheckboxGroup(option, dataset.levels, value);
  if (option.choices) return createSelectControl(option, option.choices, value);
  if (type === "boolean")
    return option.default === false
      ? createCheckboxControl(value)
      : createSelectControl(option, ["true", "false"], value);
  if (type === "number" || type === "integer")
    return createNumberControl(option, value, { isRequired });
  if (type === "array") return treatEmptyAsUnset(createChipsControl(toArray(value), {}));
  return createTextControl(option, value, SUGGESTIONS_BY_OPTION[name]);
}

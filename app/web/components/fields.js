// Form fields for a set of schema options, with their titles and hints.

import { h } from "../dom.js";
import { getHint } from "../error_messages.js";
import { getAttributeLabel, getChoiceLabel, getTitle } from "../labels.js";
import { filterEntries } from "../schema.js";
import { createChipsControl } from "./chips.js";
import { renderButton, renderDisclosure } from "./common.js";
import { createControl } from "./controls.js";
import { renderSelect } from "./forms.js";

let idCount = 0;

function generateId(prefix) {
  idCount += 1;
  return `${prefix}-${idCount}`;
}

const omitIfEmpty = (values) => (Object.keys(values).length ? values : undefined);

export function renderField(title, { input, group, footer }, hint, unit = "") {
  const hintElement = hint && h("small.hint", { id: generateId("hint") }, hint);
  if (hintElement) input?.setAttribute("aria-describedby", hintElement.id);
  if (group)
    return h(
      "fieldset.field.wide",
      { "data-title": title },
      h("legend", title),
      group,
      hintElement,
    );
  input.id = generateId("input");
  const labelledInput =
    input.type === "checkbox"
      ? h("label.choice", input, title)
      : [h("label", { for: input.id }, title, unit), input];
  return h(
    "fieldset.field",
    { "data-title": title, role: "none" },
    labelledInput,
    footer,
    hintElement,
  );
}

/** Create the control of `where` or `where_not`: values for any of the dataset's attributes. */
function createConditionsControl(option, conditions = {}, { dataset }) {
  const rows = h(".fields.slot");
  const controls = new Map();
  function addCondition(name, values) {
    const attribute = dataset.attributes.find(
      (candidate) => candidate.name.toLowerCase() === name.toLowerCase(),
    );
    const suggest = () => (attribute?.commonest ?? []).map(({ value }) => [value]);
    controls.set(name, createChipsControl(values, { suggest, placeholder: "Type a value" }));
    rows.append(renderField(`${getAttributeLabel(name)} is`, controls.get(name)));
  }
  function focusCondition(name) {
    if (!controls.has(name)) addCondition(name, []);
    controls.get(name).input.focus();
  }
  function readValue() {
    const entries = [...controls].map(([name, control]) => [name, control.readValue()]);
    return omitIfEmpty(Object.fromEntries(entries.filter(([, values]) => values.length)));
  }
  for (const [name, values] of Object.entries(conditions)) addCondition(name, values);
  const select = renderSelect(
    dataset.attributes.map(({ name }) => [name, getAttributeLabel(name)]),
  );
  select.ariaLabel = getTitle(option.name);
  const addButton = renderButton("Add a condition", () => focusCondition(select.value));
  const picker = select.length
    ? h(".row", select, addButton)
    : h("small", "The dataset has no attributes.");
  return { group: h(".stack.tight", rows, picker), readValue };
}

function createNestedControl(option, values = {}, context) {
  const fields = new FieldSet(option.options, values, context);
  return { group: fields.renderRemaining(), readValue: () => omitIfEmpty(fields.readValues()) };
}

function createBaselineControl(option, value, context) {
  const isSelection = typeof value === "object";
  const choices = ["", "rest", "selection"].map((choice) => [
    choice,
    getChoiceLabel(option, choice),
  ]);
  const input = renderSelect(choices, isSelection ? "selection" : value);
  const selection = createNestedControl(option, isSelection ? value : {}, context);
  const footer = h(
    "fieldset.inset",
    { "aria-label": "The baseline's transactions" },
    selection.group,
  );
  function toggleSelection() {
    footer.hidden = input.value !== "selection";
    footer.disabled = footer.hidden;
  }
  input.addEventListener("change", toggleSelection);
  toggleSelection();
  const readValue = () =>
    footer.hidden ? input.value || undefined : (selection.readValue() ?? {});
  return { input, footer, isWide: true, readValue };
}

function getControlFactory(option) {
  if (option.name === "baseline") return createBaselineControl;
  if (option.options) return createNestedControl;
  return option.type === "object" ? createConditionsControl : createControl;
}

/** A view renders the fields that it knows by name, and the others with `renderRemaining`, so no option is omitted. */
export class FieldSet {
  #fields = new Map();
  #remainingNames;
  #initialValues;

  /**
   * `context` may have the `dataset`, a job's `levels`, a file's `columns`, the `required` names,
   * custom `titles`, and `hidesHints`.
   */
  constructor(options, values = {}, context = {}) {
    for (const option of Object.values(options)) {
      const control = getControlFactory(option)(option, values[option.name] ?? undefined, context);
      const title = context.titles?.[option.name] ?? getTitle(option.name);
      const element = renderField(
        title,
        control,
        !context.hidesHints && getHint(option),
        option.isFraction ? ", %" : "",
      );
      element.dataset.option = option.name;
      if (control.isWide || control.input?.type === "checkbox") element.classList.add("wide");
      this.#fields.set(option.name, { element, control });
    }
    this.#remainingNames = new Set(this.#fields.keys());
    this.#initialValues = this.readValues();
  }

  /** Render those of `names` that exist and have not been rendered yet. */
  renderFields(...names) {
    const newNames = names.filter((name) => this.#remainingNames.delete(name));
    return h(
      ".fields.slot",
      newNames.map((name) => this.#fields.get(name).element),
    );
  }

  renderRemaining() {
    return this.renderFields(...this.#remainingNames);
  }

  /** Render fields in a disclosure, which starts open if one of them has a value. */
  renderCollapsed(title, names = [...this.#remainingNames]) {
    const open = names.some(
      (name) => this.#remainingNames.has(name) && name in this.#initialValues,
    );
    return Object.assign(renderDisclosure(title, this.renderFields(...names)), { open });
  }

  getInput(name) {
    return this.#fields.get(name)?.control.input;
  }

  /** Disable the fields in `names`, and enable all others. */
  setDisabled(names) {
    for (const [name, { element }] of this.#fields) element.disabled = names.includes(name);
  }

  /** Return the value of every field, with null for those that are unset. */
  readAllValues() {
    return Object.fromEntries(
      [...this.#fields].map(([name, { control }]) => [name, control.readValue() ?? null]),
    );
  }

  /** Return the values of the fields that are set and enabled. */
  readValues() {
    return filterEntries(
      this.readAllValues(),
      (name, value) => value !== null && !this.#fields.get(name).element.disabled,
    );
  }

  /** Return the values that differ from `baseValues`, with null for those that were cleared. */
  readChanges(baseValues = this.#initialValues) {
    return filterEntries(
      this.readAllValues(),
      (name, value) => JSON.stringify(value) !== JSON.stringify(baseValues[name] ?? null),
    );
  }
}

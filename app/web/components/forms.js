// Forms that report which field is invalid and why, even inside a closed disclosure.

import { h, setChildren } from "../dom.js";
import { findMentionedOption } from "../error_messages.js";
import { formatExact } from "../format.js";
import { navigate } from "../router.js";
import { resolveItemNames } from "./chips.js";
import { renderError } from "./common.js";

export const renderSubmitRow = (label, ...siblings) =>
  h(".row", h("button.primary", label), siblings);
export const renderChoice = (label, attributes) => h("label.choice", h("input", attributes), label);
export const getOptionName = (element) => element?.closest("[data-option]")?.dataset.option;
export const findOptionInput = (element, name) =>
  element.querySelector(`[data-option="${name}"] :is(input, select):enabled`);

/** Render a select from `[value, label]` pairs. */
export function renderSelect(choices, selectedValue = "") {
  return h(
    "select",
    choices.map(([value, label]) =>
      h("option", { value, selected: value === selectedValue }, label),
    ),
  );
}

function getValidationMessage({ validity, validationMessage, min, max, type, dataset }) {
  const unit = dataset.unit ?? "";
  if (validity.badInput) return type === "date" ? "must be a whole date." : "must be a number.";
  if (validity.valueMissing) return "needs a value.";
  if (validity.rangeUnderflow) return `must be at least ${formatExact(min)}${unit}.`;
  if (validity.rangeOverflow) return `must be at most ${formatExact(max)}${unit}.`;
  if (validity.stepMismatch) return "must be a whole number.";
  return validity.patternMismatch
    ? "may hold only letters, digits and the marks _ . -"
    : validationMessage;
}

function revealInvalidInput(input) {
  for (
    let details = input.closest("details");
    details;
    details = details.parentElement.closest("details")
  )
    details.open = true;
  input.ariaInvalid = "true";
  input.focus();
}

function clearValidationErrors(element) {
  for (const message of element.querySelectorAll(".field-error")) message.remove();
  for (const input of element.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
}

/** Return whether all fields are valid. If not, mark and reveal the first invalid one. */
export function validateFields(element) {
  clearValidationErrors(element);
  const input = element.querySelector(":is(input, select):invalid");
  if (!input) return true;
  const field = input.closest("[data-title]");
  field.append(
    h(
      "small.field-error",
      { role: "alert" },
      `“${field.dataset.title}” ${getValidationMessage(input)}`,
    ),
  );
  revealInvalidInput(input);
  return false;
}

/** Mark and reveal the field that an API error names. */
export function revealErrorField(element, error) {
  const input = findOptionInput(element, findMentionedOption(error.detail));
  if (input) revealInvalidInput(input);
}

/**
 * Render a form whose `onSubmit` may throw problem details.
 * Inputs have no `name`, because one such as `contains` would shadow a method of the form.
 */
export function renderForm(onSubmit, ...body) {
  const errorSlot = h(".slot");
  async function handleSubmit(event) {
    event.preventDefault();
    setChildren(errorSlot);
    if (form.ariaBusy || !validateFields(form)) return;
    form.ariaBusy = "true";
    try {
      await resolveItemNames(form);
      await onSubmit();
    } catch (error) {
      setChildren(errorSlot, renderError(error));
      revealErrorField(form, error);
      errorSlot.scrollIntoView({ block: "nearest" });
    }
    form.ariaBusy = null;
  }
  const form = h(
    "form.stack",
    { novalidate: true, onsubmit: handleSubmit, oninput: () => clearValidationErrors(form) },
    body,
    errorSlot,
  );
  return form;
}

/** Render a form that only navigates to `getUrl()`, and so also submits when its chips change. */
export function renderQueryForm(getUrl, ...body) {
  const form = renderForm(() => navigate(getUrl()), body);
  form.addEventListener("chipschange", ({ detail }) => {
    if (!form.checkValidity()) return;
    // An automatic correction gets no history entry, or Back would trigger it again.
    if (detail.isCorrection) location.replace(getUrl());
    else navigate(getUrl());
  });
  return form;
}

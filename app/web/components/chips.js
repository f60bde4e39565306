// An input for several values, such as items. Enter, or choosing a suggestion, adds one as a chip.

import * as api from "../api.js";
import { h, setChildren } from "../dom.js";
import { renderButton, renderItem } from "./common.js";

const MAX_SUGGESTION_COUNT = 12;
const lookupsByInput = new WeakMap();
let datalistCount = 0;

/** Finish the lookups within `element`, after which its inputs read an item's name as its label. */
export const resolveItemNames = (element) =>
  Promise.all([...element.querySelectorAll("input")].map((input) => lookupsByInput.get(input)?.()));

/** Give `input` a datalist, and return that. `suggest` maps the typed text to `[value, label]` pairs. */
export function attachSuggestions(input, suggest) {
  datalistCount += 1;
  const datalist = h("datalist", { id: `suggestions-${datalistCount}` });
  async function refreshSuggestions() {
    const query = input.value;
    const suggestions = await suggest(query);
    if (query === input.value)
      setChildren(
        datalist,
        suggestions.map(([value, label]) => h("option", { value }, label)),
      );
  }
  input.setAttribute("list", datalist.id);
  for (const eventName of ["focus", "input"]) input.addEventListener(eventName, refreshSuggestions);
  return datalist;
}

/** Return the label of the only item whose name is the text that was looked up, or null. */
function findItemByName(match) {
  if (match?.item !== null) return null;
  const candidates = match.near_matches.filter(
    ({ name }) => name?.toLowerCase() === match.typed.toLowerCase(),
  );
  return candidates.length === 1 ? candidates[0].item : null;
}

/** Create a control whose value includes text not yet added. `lookUp` maps values to the dataset's matches. */
export function createChipsControl(
  initialValues,
  {
    suggest = () => [],
    lookUp = async () => new Map(),
    placeholder = "Type, then Enter",
    isRequired = false,
  },
) {
  const input = h("input", { placeholder, autocomplete: "off" });
  const chipList = h("span.items.slot");
  const warningList = h(".stack.tight.slot", { "aria-live": "polite" });
  let values = [];
  let matches = new Map();

  const isUnknown = (value) => matches.get(value)?.item === null;
  const resolveLabel = (value) => findItemByName(matches.get(value)) ?? value;
  const readValue = () => [
    ...new Set([...values, ...[input.value.trim()].filter(Boolean)].map(resolveLabel)),
  ];

  function renderChip(value) {
    function removeValue() {
      input.focus();
      changeValues(values.filter((other) => other !== value));
    }
    const attributes = { type: "button", "aria-label": `Remove ${value}`, onclick: removeValue };
    return h(
      `button.item${isUnknown(value) ? ".unknown" : ""}`,
      attributes,
      renderItem(value || "(empty)", matches.get(value)?.name),
      " ×",
    );
  }
  function renderWarning(value) {
    const replaceValue = (item) =>
      changeValues(values.map((other) => (other === value ? item : other)));
    const corrections = matches
      .get(value)
      .near_matches.flatMap(({ item, name }, index) => [
        index ? " or " : " Did you mean ",
        renderButton(renderItem(item, name), () => replaceValue(item), ".link"),
      ]);
    return h(
      "small.warning",
      `The dataset has no item “${value}”.`,
      corrections,
      corrections.length > 0 && "?",
    );
  }
  function updateView() {
    input.required = isRequired && !values.length;
    setChildren(chipList, values.map(renderChip));
    setChildren(warningList, values.filter(isUnknown).map(renderWarning));
  }
  /** Look up the values that have no match yet, and return whether any was added. */
  async function fetchMatches() {
    const newMatches = await lookUp(readValue().filter((value) => !matches.has(value)));
    matches = new Map([...matches, ...newMatches]);
    return newMatches.size > 0;
  }
  async function setValues(newValues) {
    values = [...new Set(newValues)];
    updateView();
    const hasNewMatches = await fetchMatches();
    if (values.some((value) => resolveLabel(value) !== value))
      changeValues(values.map(resolveLabel), { isCorrection: true });
    else if (hasNewMatches) updateView();
  }
  function changeValues(newValues, { isCorrection = false } = {}) {
    setValues(newValues);
    if (input.isConnected)
      input.dispatchEvent(
        new CustomEvent("chipschange", { bubbles: true, detail: { isCorrection } }),
      );
  }
  function addInputText() {
    const newValues = readValue();
    input.value = "";
    changeValues(newValues);
  }

  input.addEventListener("input", ({ inputType }) => {
    const isSuggestion = !inputType || inputType === "insertReplacementText";
    if (input.value && isSuggestion) addInputText();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !input.value.trim()) return;
    event.preventDefault();
    addInputText();
  });
  lookupsByInput.set(input, fetchMatches);
  setValues(initialValues);
  return { input, footer: [attachSuggestions(input, suggest), chipList, warningList], readValue };
}

/** Create a control for items. It also accepts one of `columns`, meaning all its items `column=value`. */
export function createItemsControl(initialValues, datasetId, { isRequired, levels, columns }) {
  async function suggest(query) {
    const page = await api
      .get(`/datasets/${datasetId}/items`, { q: query, levels, limit: MAX_SUGGESTION_COUNT })
      .catch(() => ({ data: [] }));
    return [
      ...columns.map((name) => [name, "the whole column"]),
      ...page.data.map((row) => [row.item, row.name]),
    ];
  }
  async function lookUp(values) {
    const matches = await api.lookUpItems(datasetId, values);
    for (const value of values) {
      if (columns.some((name) => name.toLowerCase() === value.toLowerCase())) matches.delete(value);
    }
    return matches;
  }
  return createChipsControl(initialValues, {
    suggest,
    lookUp,
    isRequired,
    placeholder: "Type an item",
  });
}

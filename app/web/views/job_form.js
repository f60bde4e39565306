// The form that submits a job.

import * as api from "../api.js";
import { FieldSet } from "../components/fields.js";
import {
  getOptionName,
  renderChoice,
  renderForm,
  renderSubmitRow,
  validateFields,
} from "../components/forms.js";
import { h, setChildren } from "../dom.js";
import { buildUpdatedUrl, navigate, navigateAfter } from "../router.js";
import { filterEntries, OPTIONS, omit, pick } from "../schema.js";
import { createThresholdGuide } from "./thresholds.js";

const getOptionNames = (trait) =>
  Object.keys(filterEntries(OPTIONS.job, (_, option) => option.hasTrait(trait)));
const THRESHOLD_OPTIONS = getOptionNames("sets_threshold");
const RULE_OPTIONS = ["min_confidence", ...getOptionNames("needs_rules")];
const LISTING_OPTIONS = ["value", "min_value", "baseline"]; // incompatible with `count_only`
const GOAL_SPECIFIC_OPTIONS = ["min_confidence", "holdout"];
const CHANGE_EVENTS = ["input", "chipschange"];

const GOALS = {
  together: {
    label: "What goes together",
    getDefaults: () => ({ min_confidence: 0.1 }),
    leadingOptions: [],
  },
  predict: {
    label: "What leads to an item",
    // A table's column has few values, so a confidence of 0.5 would be uninformative.
    getDefaults: (dataset) => ({ min_confidence: dataset.options.layout === "table" ? 0.95 : 0.5 }),
    leadingOptions: ["predict"],
  },
  per_item: {
    label: "What to recommend",
    getDefaults: () => ({ per_item: 50, holdout: 0.2 }),
    leadingOptions: ["per_item", "holdout"],
  },
};

/** Unsubmitted form values, by the form's URL. */
const draftsByUrl = new Map();

/** Submit a job, and return the URL of its view. */
async function submitJob(datasetId, parameters) {
  const job = await api.post("/jobs?wait=0.3", { dataset_id: datasetId, ...parameters });
  return `#/jobs/${job.id}`;
}

/** Submit `job` again with `changes`, in which null removes a parameter. The webhook is not repeated. */
export function resubmitJob(job, changes) {
  const parameters = filterEntries(
    { ...job.parameters, ...changes, webhook_url: null },
    (_, value) => value !== null,
  );
  return navigateAfter(submitJob(job.dataset_id, parameters));
}

function createDraft(dataset, earlierParameters) {
  const goal = Object.keys(GOALS).find((name) => earlierParameters?.[name]) ?? "together";
  return {
    goal,
    sharedValues: earlierParameters ?? { value: dataset.total_value !== null },
    valuesByGoal: earlierParameters
      ? { [goal]: pick(earlierParameters, GOAL_SPECIFIC_OPTIONS) }
      : {},
  };
}

export function renderJobForm(dataset, earlierParameters) {
  const container = h(".stack");
  const formUrl = location.hash;
  const draft = draftsByUrl.get(formUrl) ?? createDraft(dataset, earlierParameters);
  draftsByUrl.set(formUrl, draft);
  let fields;
  let thresholdGuide;

  function saveDraft({ target }) {
    const values = fields.readAllValues();
    // The threshold just entered also replaces one that the current goal hides.
    const retainedValues = THRESHOLD_OPTIONS.includes(getOptionName(target))
      ? omit(draft.sharedValues, THRESHOLD_OPTIONS)
      : draft.sharedValues;
    draft.sharedValues = { ...retainedValues, ...values };
    draft.valuesByGoal[draft.goal] = pick(
      values.count_only ? values : fields.readValues(),
      GOAL_SPECIFIC_OPTIONS,
    );
  }
  function selectGoal(goal) {
    const otherGoals = Object.keys(GOALS).filter((name) => name !== goal);
    const options = omit(OPTIONS.job, [
      ...otherGoals,
      ...(OPTIONS.job[goal]?.incompatibleNames ?? []),
    ]);
    const defaults = GOALS[goal].getDefaults(dataset);
    const values = {
      ...omit(defaults, GOAL_SPECIFIC_OPTIONS),
      ...omit(draft.sharedValues, GOAL_SPECIFIC_OPTIONS),
      ...(draft.valuesByGoal[goal] ?? pick(defaults, GOAL_SPECIFIC_OPTIONS)),
    };
    fields = new FieldSet(options, values, {
      dataset,
      required: [goal === "together" ? "min_confidence" : goal],
    });
    draft.goal = goal;
    thresholdGuide = goal === "together" ? createThresholdGuide(dataset, fields) : null;
    setChildren(
      container,
      renderGoalFields(dataset, goal, fields, {
        thresholdGuide,
        hasRules: values.min_confidence != null,
      }),
    );
  }
  async function handleSubmit() {
    await thresholdGuide?.waitForValidation();
    if (!validateFields(container)) return;
    const jobUrl = await submitJob(dataset.id, fields.readValues());
    draftsByUrl.delete(formUrl);
    if (!container.isConnected) return;
    // The history entry names the job, so that Back restores the form's values.
    history.replaceState(null, "", buildUpdatedUrl({ from: jobUrl.split("/").pop() }));
    navigate(jobUrl);
  }

  selectGoal(draft.goal);
  for (const eventName of CHANGE_EVENTS) container.addEventListener(eventName, saveDraft);
  const goalChoices = Object.entries(GOALS).map(([goal, { label }]) =>
    renderChoice(label, {
      type: "radio",
      name: "goal",
      checked: goal === draft.goal,
      onchange: () => selectGoal(goal),
    }),
  );
  return renderForm(
    handleSubmit,
    h("fieldset", h("legend", "Find"), h(".row", goalChoices)),
    container,
    renderSubmitRow("Start mining"),
  );
}

/** A job takes one threshold, so entering one clears the others. */
function clearOtherThresholds(fields, changedName) {
  if (!THRESHOLD_OPTIONS.includes(changedName)) return;
  for (const name of THRESHOLD_OPTIONS) {
    const input = fields.getInput(name);
    if (name === changedName || !input) continue;
    input.value = "";
    input.setCustomValidity("");
  }
}

function renderGoalFields(dataset, goal, fields, { thresholdGuide, hasRules }) {
  const requiresRules = goal !== "together";
  const rulesCheckbox = h("input", { type: "checkbox", checked: requiresRules || hasRules });
  const datasetOptions = [
    dataset.levels.length > 1 && "levels",
    dataset.total_value !== null && "value",
  ];
  const element = h(
    ".stack",
    thresholdGuide?.curve,
    h(
      ".stack.tight",
      fields.renderFields(...GOALS[goal].leadingOptions, "min_support", "min_confidence"),
      thresholdGuide?.hint,
    ),
    !requiresRules && h("div", h("label.choice", rulesCheckbox, "Also find rules")),
    fields.renderFields(...datasetOptions),
    fields.renderCollapsed("Period, segment and comparison", [
      "since",
      "before",
      "last_days",
      "where",
      "where_not",
      "baseline",
    ]),
    fields.renderCollapsed("Items and sizes", [
      "exclude",
      "include",
      "min_size",
      "max_size",
      "target",
      "min_count",
      "top_k",
      "min_value",
      "count_only",
    ]),
    fields.renderCollapsed("Rules", RULE_OPTIONS),
    fields.renderCollapsed("Rarer options"),
  );

  function updateDependentFields({ target } = {}) {
    clearOtherThresholds(fields, getOptionName(target));
    const isCountOnly = Boolean(fields.getInput("count_only")?.checked);
    rulesCheckbox.disabled = isCountOnly;
    if (isCountOnly) fields.setDisabled([...RULE_OPTIONS, ...LISTING_OPTIONS]);
    else fields.setDisabled(rulesCheckbox.checked ? [] : RULE_OPTIONS);
    const { include = [], exclude = [] } = fields.readValues();
    const hasConflict = exclude.some((item) => include.includes(item));
    fields
      .getInput("exclude")
      .setCustomValidity(hasConflict ? "holds an item that “Must include” holds too." : "");
    thresholdGuide?.refresh();
  }
  rulesCheckbox.addEventListener("input", () => {
    // A draft that was saved without rules has no confidence to restore.
    fields.getInput("min_confidence").value ||= 100 * GOALS.together.getDefaults().min_confidence;
  });
  for (const eventName of CHANGE_EVENTS) element.addEventListener(eventName, updateDependentFields);
  updateDependentFields();
  return element;
}

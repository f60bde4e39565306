// The tab that explains why a job did or did not report an itemset or a rule.

import * as api from "../api.js";
import { renderAsync } from "../components/async_content.js";
import { renderBasketList, renderCard, renderFigures } from "../components/common.js";
import { FieldSet } from "../components/fields.js";
import { renderQueryForm, renderSubmitRow } from "../components/forms.js";
import { describeRule } from "../descriptions.js";
import { h } from "../dom.js";
import { translateMessage } from "../error_messages.js";
import { formatMeasure } from "../format.js";
import { getTitle } from "../labels.js";
import { getTabState } from "../router.js";
import { OPTIONS, pick } from "../schema.js";

const FIELD_TITLES = {
  antecedent: "The itemset, or the left side of a rule",
  consequent: "The right side, for a rule",
};
const DISPLAYED_MEASURES = ["count", "support", "confidence", "lift", "value"];

function renderExplanation(explanation, job, dataset) {
  const figures = DISPLAYED_MEASURES.filter((name) => explanation[name] != null).map((name) => [
    name === "value" ? "Value" : getTitle(name),
    formatMeasure(explanation, name, job.parameters),
  ]);
  const renderReason = ({ parameter, detail }) =>
    h("li", h("strong", `${getTitle(parameter)}: `), translateMessage(detail));
  return [
    h("h2", explanation.reported ? "The job reported it." : "The job left it out."),
    !explanation.reported && h("ul", explanation.reasons.map(renderReason)),
    renderFigures(Object.fromEntries(figures)),
    explanation.lift != null && h("p", describeRule(explanation, job.parameters)),
    explanation.count > 0 &&
      h(
        ".stack.tight",
        h("small", "Some baskets that hold it"),
        renderBasketList(explanation.sample_baskets, 20, dataset.id),
      ),
  ];
}

export function renderExplainTab(job, dataset) {
  const { values, buildTabUrl } = getTabState("explain");
  // The route's other options select transactions, which `job_id` already does.
  const options = pick(OPTIONS.explain, Object.keys(FIELD_TITLES));
  const fields = new FieldSet(options, values, {
    dataset,
    levels: job.parameters.levels,
    required: ["antecedent"],
    titles: FIELD_TITLES,
  });
  const request = fields.readValues();

  async function loadExplanation() {
    const explanation = await api
      .post(`/datasets/${dataset.id}/explain`, { ...request, job_id: job.id })
      .catch((error) => {
        // Drop the parameter's name: these fields have custom titles, and mark the item themselves.
        throw error.code === "unknown_item"
          ? {
              ...error,
              detail: error.detail.replace(/^\w+: (.)/, (_, letter) => letter.toUpperCase()),
            }
          : error;
      });
    return renderExplanation(explanation, job, dataset);
  }
  return renderCard(
    "Why is this rule or itemset missing?",
    renderQueryForm(
      () => buildTabUrl(fields.readAllValues()),
      h(".broad", fields.renderRemaining()),
      renderSubmitRow("Explain"),
    ),
    request.antecedent && renderAsync(loadExplanation),
  );
}

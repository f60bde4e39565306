// Small components that many views use.

import * as api from "../api.js";
import { describeRule, formatShortId, getItemNames } from "../descriptions.js";
import { h, setChildren } from "../dom.js";
import { getErrorMessage } from "../error_messages.js";
import { navigateAfter } from "../router.js";

export const renderCard = (title, ...body) =>
  h("section.card.stack", title && h("h2", title), body);
export const renderEmptyState = (...content) => h("p.empty", content);
export const renderStatus = (status) => h(`span.status.${status}`, status);
export const renderDisclosure = (title, ...body) =>
  h("details", h("summary", title), h(".stack", body));
export const renderButton = (label, onclick, classes = "") =>
  h(`button${classes}`, { type: "button", onclick }, label);
export const renderLinkButton = (label, href) => h("a.button", { href }, label);
export const renderAlias = ({ alias }) => alias && h("small.tag", ` @${alias}`);
export const renderDatasetName = (dataset) => [
  h("bdi", dataset.name),
  " ",
  h("small.tag", formatShortId(dataset)),
  renderAlias(dataset),
];
export const renderAlert = (...body) => h(".problem.stack.tight", { role: "alert" }, body);

/** Render an item's name, followed by its label if that differs. */
export const renderItem = (label, name) =>
  name && name !== label ? [name, " ", h("small", label)] : label;

export function renderItemList(row, column = "items") {
  const names = getItemNames(row, column);
  return h(
    "span.items",
    row[column].map((label, index) => h("span.item", renderItem(label, names[index]))),
  );
}

export const renderRuleItems = (rule) => [
  renderItemList(rule, "antecedent"),
  h("span.soft", " → "),
  renderItemList(rule, "consequent"),
];
export const renderRule = (rule, thresholds) =>
  h("div", renderRuleItems(rule), h("small.below", describeRule(rule, thresholds)));

/** Render baskets, each truncated to `maxItemCount`. With a `datasetId`, items get their names. */
export function renderBasketList(baskets, maxItemCount, datasetId) {
  const list = h("ol.baskets");
  function renderBasket(basket, matches) {
    const items = basket.slice(0, maxItemCount);
    const names = items.map((label) => matches.get(label)?.name);
    const suffix = basket.length ? basket.length > maxItemCount && " and more" : "empty";
    return h("li", renderItemList({ items, names }), h("small", suffix));
  }
  const updateList = (matches) =>
    setChildren(
      list,
      baskets.map((basket) => renderBasket(basket, matches)),
    );
  if (datasetId)
    api
      .lookUpItems(
        datasetId,
        baskets.flatMap((basket) => basket.slice(0, maxItemCount)),
      )
      .then(updateList);
  return updateList(new Map());
}

export function renderError(error, ...footer) {
  if (error instanceof Error) reportError(error);
  return renderAlert(h("p", getErrorMessage(error)), footer);
}

/** Render key figures by title, skipping those that are null. */
export function renderFigures(values) {
  const entries = Object.entries(values).filter(([, value]) => value != null);
  return h(
    "dl.figures",
    entries.map(([title, value]) => h("div", h("dt", title), h("dd", value))),
  );
}

/** Render a button that is busy while `action` runs. Errors go to `errorSlot`, or atop the page if that is detached. */
export function renderActionButton(label, action, errorSlot, classes) {
  async function handleClick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    setChildren(errorSlot);
    try {
      await action();
    } catch (error) {
      const alert = renderError(error);
      const container = errorSlot.isConnected ? errorSlot : document.querySelector("main > .stack");
      container.prepend(alert);
      alert.scrollIntoView({ block: "nearest" });
    }
    button.ariaBusy = null;
  }
  const button = renderButton(label, handleClick, classes);
  return button;
}

/** Render a title, `buttons` and a Delete button. `getConfirmation` names all that would be deleted. */
export function renderTitleBar(title, buttons, { getConfirmation, deletePath, redirectUrl }) {
  const errorSlot = h(".slot");
  async function deleteResource() {
    if (confirm(await getConfirmation()))
      await navigateAfter(api.remove(deletePath).then(() => redirectUrl));
  }
  const deleteButton = renderActionButton("Delete", deleteResource, errorSlot, ".danger");
  return [h(".row.spread", h(".row", title), h(".row", buttons, deleteButton)), errorSlot];
}

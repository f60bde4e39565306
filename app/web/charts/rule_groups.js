// Small diagrams of related rules. A rule is a node between its items, so each edge has one rule.

import { renderButton, renderEmptyState, renderItem } from "../components/common.js";
import { describeRuleWithCounts, getItemNames } from "../descriptions.js";
import { h, setChildren } from "../dom.js";
import { formatCount, formatDecimal, formatInteger } from "../format.js";
import { createLiftScale } from "./plots.js";

// A larger diagram is unreadable.
const MAX_RULES_PER_DIAGRAM = 5;
const MAX_EDGES_PER_DIAGRAM = 18;
const GROUPS_PER_PAGE = 8;

const computeMean = (numbers) => numbers.reduce((sum, number) => sum + number) / numbers.length;

/** Put each rule in the group whose first rule shares most of its items, if that is at least half. */
function groupRules(rules) {
  const groups = [];
  for (const rule of rules) {
    const items = [...rule.antecedent, ...rule.consequent];
    const sharedCounts = groups.map(
      (group) => items.filter((item) => group.items.has(item)).length,
    );
    const maxSharedCount = Math.max(...sharedCounts);
    const startsGroup = maxSharedCount < items.length / 2;
    if (startsGroup)
      groups.push({ items: new Set(items), displayedRules: [], ruleCount: 0, edgeCount: 0 });
    const group = startsGroup ? groups.at(-1) : groups[sharedCounts.indexOf(maxSharedCount)];
    group.ruleCount += 1;
    group.edgeCount += items.length;
    const fitsDiagram =
      group.ruleCount <= MAX_RULES_PER_DIAGRAM && group.edgeCount <= MAX_EDGES_PER_DIAGRAM;
    if (startsGroup || fitsDiagram) group.displayedRules.push(rule);
  }
  return groups;
}

/** Render the items of one `side`, ordered by the mean index of their rules, and their edges. */
function renderSide(rules, side) {
  const namesByItem = new Map(
    rules.flatMap((rule) =>
      getItemNames(rule, side).map((name, index) => [rule[side][index], name]),
    ),
  );
  const findRuleIndices = (item) =>
    rules.flatMap((rule, index) => (rule[side].includes(item) ? [index] : []));
  const items = [...namesByItem.keys()].sort(
    (a, b) => computeMean(findRuleIndices(a)) - computeMean(findRuleIndices(b)),
  );
  const ruleIndicesByElement = new Map();
  function registerElement(element, ruleIndices) {
    ruleIndicesByElement.set(element, ruleIndices);
    return element;
  }
  const edges = items.flatMap((item, itemIndex) =>
    findRuleIndices(item).map((ruleIndex) => {
      const endpoints = [(itemIndex + 0.5) / items.length, (ruleIndex + 0.5) / rules.length];
      const [startY, endY] = side === "antecedent" ? endpoints : endpoints.toReversed();
      return registerElement(
        h("svg:path", { d: `M0 ${startY}C.5 ${startY} .5 ${endY} 1 ${endY}` }),
        [ruleIndex],
      );
    }),
  );
  const labels = items.map((item) =>
    registerElement(h("span.item", renderItem(item, namesByItem.get(item))), findRuleIndices(item)),
  );
  return {
    ruleIndicesByElement,
    labels: h(`.evenly.${side}`, labels),
    // The SVG scales to the labels' height, so names can wrap and no layout is measured.
    edges: h(
      ".links",
      h(
        "svg:svg",
        { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
        edges,
      ),
    ),
  };
}

function renderDiagram({ displayedRules, ruleCount }, liftScale) {
  const rules = [
    ...Map.groupBy(displayedRules, (rule) => JSON.stringify(rule.consequent)).values(),
  ].flat();
  const left = renderSide(rules, "antecedent");
  const right = renderSide(rules, "consequent");
  const description = h("p.rule-description", { "aria-live": "polite" });
  function selectRule(selectedIndex) {
    for (const [element, ruleIndices] of [
      ...left.ruleIndicesByElement,
      ...right.ruleIndicesByElement,
    ]) {
      element.classList.toggle("picked", ruleIndices.includes(selectedIndex));
    }
    for (const [index, node] of nodes.entries()) node.ariaPressed = index === selectedIndex;
    description.textContent = describeRuleWithCounts(rules[selectedIndex]);
  }
  const nodes = rules.map((rule, index) => {
    const select = () => selectRule(index);
    const attributes = {
      type: "button",
      "aria-label": describeRuleWithCounts(rule),
      style: liftScale.getStyle(rule),
      onclick: select,
      onfocus: select,
    };
    return h("button.node", attributes, `${formatDecimal(rule.lift)}×`);
  });
  selectRule(0);
  const truncationNote =
    ruleCount > rules.length &&
    h("small", `The best ${rules.length} of this group's ${formatInteger(ruleCount)} rules.`);
  return h(
    "figure.stack.tight",
    h(".diagram", left.labels, left.edges, h(".evenly", nodes), right.edges, right.labels),
    h("figcaption.stack.tight", description, truncationNote),
  );
}

/** Render diagrams of `allRules`, which are sorted best first. `sourceDescription` says which rules they are. */
export function renderRuleGroups(allRules, sourceDescription) {
  const rules = allRules.filter((rule) => rule.lift > 1);
  if (!rules.length) return renderEmptyState(`None of ${sourceDescription} has a lift above 1.`);
  const groups = groupRules(rules);
  const liftScale = createLiftScale(rules);
  const caption = h("small");
  const diagrams = h(".columns.groups");
  function showNextGroups() {
    const offset = diagrams.childElementCount;
    diagrams.append(
      ...groups
        .slice(offset, offset + GROUPS_PER_PAGE)
        .map((group) => renderDiagram(group, liftScale)),
    );
    const displayedGroups = groups.slice(0, diagrams.childElementCount);
    const displayedRuleCount = displayedGroups.flatMap((group) => group.displayedRules).length;
    setChildren(
      caption,
      "Each node is a rule, and shows its lift: baskets with all of its items on the left tend to have those on its right. Press one to read it. ",
      `Drawn are ${formatCount(displayedRuleCount, "rule")} in ${displayedGroups.length} of ${formatCount(groups.length, "group")}, made by shared items from ${sourceDescription}.`,
      rules.length < allRules.length && " Those with a lift of 1 or less are left out.",
    );
    moreButton.hidden = displayedGroups.length === groups.length;
  }
  const moreButton = renderButton("Show more groups", showNextGroups);
  showNextGroups();
  return [caption, diagrams, h(".row", moreButton)];
}

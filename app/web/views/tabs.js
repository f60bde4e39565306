// A job's result tabs. They handle route changes themselves, so the content above is not re-rendered.

import { findOptionInput, getOptionName } from "../components/forms.js";
import { h, setChildren } from "../dom.js";
import { buildUpdatedUrl, getRoute } from "../router.js";
import { renderChangesTab } from "./changes.js";
import { renderExplainTab } from "./explain.js";
import { renderHighlightsTab } from "./highlights.js";
import { renderMetricsTab } from "./metrics.js";
import { renderRecommendTab } from "./recommend.js";
import { renderChartsTab, renderItemsetsTab, renderRulesTab } from "./results.js";

const hasRules = (job) => job.rule_count !== null;
const hasItemsets = (job) => !job.parameters.count_only;

const TABS = {
  highlights: { title: "Highlights", render: renderHighlightsTab, isAvailable: hasItemsets },
  changes: { title: "Changes", render: renderChangesTab, isAvailable: (job) => job.comparison },
  rules: { title: "Rules", render: renderRulesTab, isAvailable: hasRules },
  itemsets: { title: "Itemsets", render: renderItemsetsTab, isAvailable: hasItemsets },
  charts: { title: "Charts", render: renderChartsTab, isAvailable: hasRules },
  recommend: { title: "What goes with…?", render: renderRecommendTab, isAvailable: hasRules },
  metrics: { title: "Run metrics", render: renderMetricsTab, isAvailable: () => true },
  explain: { title: "Why is it missing?", render: renderExplainTab, isAvailable: () => true },
};

export function renderTabs(job, dataset) {
  const tabNames = Object.keys(TABS).filter((name) => TABS[name].isAvailable(job));
  const content = h(".stack", { tabindex: -1 });
  const buildTabUrl = (name) => buildUpdatedUrl({}, `#/jobs/${job.id}/${name}`);
  const links = tabNames.map((name) => {
    function handleClick({ currentTarget }) {
      content.querySelector("form")?.dispatchEvent(new Event("leavetab"));
      currentTarget.href = buildTabUrl(name);
      if (currentTarget.href === location.href) showActiveTab();
    }
    return h("a", { onclick: handleClick }, TABS[name].title);
  });
  let previousRoute = getRoute();

  function showActiveTab() {
    const { tab, query } = getRoute();
    const activeTab = tabNames.includes(tab) ? tab : tabNames[0];
    for (const [index, name] of tabNames.entries()) {
      links[index].href = buildTabUrl(name);
      links[index].ariaCurrent = name === activeTab ? "page" : null;
    }
    const hasChanged = (name) =>
      tab === previousRoute.tab && String(query[name]) !== String(previousRoute.query[name]);
    const hadFocus = content.contains(document.activeElement);
    const focusedOption = getOptionName(document.activeElement);
    // A growing list keeps its height while it loads, which preserves the scroll position.
    content.style.minHeight = hasChanged(`${activeTab}.limit`) ? `${content.offsetHeight}px` : "";
    setChildren(content, TABS[activeTab].render(job, dataset));
    if (hadFocus)
      (findOptionInput(content, focusedOption) ?? content).focus({ preventScroll: true });
    if (hasChanged("after")) content.scrollIntoView();
    previousRoute = getRoute();
  }
  function handleRouteChange() {
    if (content.isConnected) showActiveTab();
    else removeEventListener("hashchange", handleRouteChange);
  }
  addEventListener("hashchange", handleRouteChange);
  showActiveTab();
  return [h("nav.tabs", { "aria-label": "Results" }, links), content];
}

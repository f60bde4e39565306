// The filter form of a job's rules and itemsets. Filters are kept in the URL, where all tabs share them.

import { resolveItemNames } from "../components/chips.js";
import { renderExportBar } from "../components/exports.js";
import { FieldSet } from "../components/fields.js";
import { renderQueryForm, renderSubmitRow, validateFields } from "../components/forms.js";
import { h } from "../dom.js";
import { buildUpdatedUrl, getRoute, navigate, toArray } from "../router.js";
import { OPTIONS, omit, pick } from "../schema.js";
import { hasValues } from "./highlights.js";

const RULE_SIDES = ["antecedent", "consequent"];

/** Convert between the URL's query and the API's filters. An itemset must contain the items of both rule sides. */
const CONVERTERS_BY_KIND = {
  rules: { toFilters: (query) => query, toQuery: (filters) => filters },
  itemsets: {
    toFilters: (query) => ({
      ...query,
      sort: query["itemsets.sort"],
      contains: [...RULE_SIDES, "contains"].flatMap((name) => toArray(query[name])),
    }),
    toQuery({ sort, contains, ...otherFilters }) {
      const sides = RULE_SIDES.map((side) => [
        side,
        toArray(getRoute().query[side]).filter((item) => contains?.includes(item)),
      ]);
      const otherItems = toArray(contains).filter(
        (item) => !sides.some(([, sideItems]) => sideItems.includes(item)),
      );
      return {
        ...otherFilters,
        ...Object.fromEntries(sides),
        contains: otherItems,
        "itemsets.sort": sort,
      };
    },
  },
};

/** Return the form's `element`, the API `query` for the current URL, and `buildSortUrl`. */
export function createFilterForm(job, dataset, kind) {
  const routeOptions = OPTIONS[kind];
  const isSortAvailable = (sort) =>
    (hasValues(job) || !sort.endsWith("value")) &&
    !(job.parameters.per_item && sort === "improvement");
  const options = {
    ...routeOptions,
    sort: { ...routeOptions.sort, choices: routeOptions.sort.choices.filter(isSortAvailable) },
  };
  const { toFilters, toQuery } = CONVERTERS_BY_KIND[kind];
  const titles = kind === "rules" ? { contains: "On either side" } : {};
  const initialValues = pick(toFilters(getRoute().query), Object.keys(routeOptions));
  const fields = new FieldSet(options, initialValues, {
    dataset,
    levels: job.parameters.levels,
    titles,
    hidesHints: true,
  });
  const query = fields.readValues();
  const appliedValues = fields.readAllValues();
  const isFiltered = Object.keys(omit(query, ["sort"])).length > 0;

  const buildFormUrl = () => buildUpdatedUrl(toQuery(fields.readAllValues()));
  const buildUrlWith = (changes) => buildUpdatedUrl(toQuery({ ...appliedValues, ...changes }));
  const hasChanges = () => Object.keys(fields.readChanges()).length > 0;
  async function getExportQuery() {
    if (!validateFields(element)) return null;
    await resolveItemNames(element);
    return fields.readValues();
  }
  function applyChanges() {
    if (hasChanges()) navigate(buildFormUrl());
  }

  const clearedFilters = Object.fromEntries(
    Object.keys(omit(appliedValues, ["sort"])).map((name) => [name, null]),
  );
  const clearLink = isFiltered && h("a", { href: buildUrlWith(clearedFilters) }, "Clear");
  const buttons = h(
    ".row.spread",
    renderSubmitRow("Filter", clearLink),
    renderExportBar(job, kind, getExportQuery, applyChanges),
  );
  const element = renderQueryForm(buildFormUrl, h(".compact", fields.renderRemaining()), buttons);
  element.addEventListener("leavetab", () => {
    if (hasChanges() && element.checkValidity()) history.replaceState(null, "", buildFormUrl());
  });
  fields.getInput("sort").addEventListener("change", () => element.requestSubmit());
  return {
    element,
    query,
    isFiltered,
    sort: query.sort ?? routeOptions.sort.default,
    buildSortUrl: (sort) => buildUrlWith({ sort }),
  };
}

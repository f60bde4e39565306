// Tables and their pagination links.

import { h } from "../dom.js";
import { formatCount, formatInteger } from "../format.js";
import { buildUpdatedUrl, getRoute, toArray } from "../router.js";
import { renderLinkButton } from "./common.js";

const ROWS_PER_PAGE = 25;

/** A column is `{title, renderCell(row), isNumeric, sortUrl, sortOrder}`. On a narrow screen, cells show `title`. */
export function renderTable(columns, rows) {
  const getClass = (column) => (column.isNumeric ? ".number" : "");
  function renderHeader(column) {
    const title = column.sortUrl ? h("a", { href: column.sortUrl }, column.title) : column.title;
    return h(`th${getClass(column)}`, { scope: "col", "aria-sort": column.sortOrder }, title);
  }
  function renderRow(row) {
    return h(
      "tr",
      columns.map((column) =>
        h(
          `td${getClass(column)}${column.sortOrder ? ".sorted" : ""}`,
          { "data-title": column.title },
          column.renderCell(row),
        ),
      ),
    );
  }
  return h(
    "table",
    h("thead", h("tr", columns.map(renderHeader))),
    h("tbody", rows.map(renderRow)),
  );
}

/**
 * Return the current page's `query`, and `renderLinks`.
 * Cursors only lead forward, so the URL keeps an `offset.cursor` entry for each earlier page.
 */
export function getPagination() {
  const entries = toArray(getRoute().query.after);
  const [offsetText, cursor] = (entries.at(-1) ?? "0").split(".");
  const offset = Number(offsetText);

  function describeRange(rowCount, noun, totalCount) {
    if (totalCount === rowCount) return formatCount(totalCount, noun);
    const range = `${formatInteger(offset + 1)}–${formatInteger(offset + rowCount)}`;
    return totalCount ? `${range} of ${formatCount(totalCount, noun)}` : range;
  }
  function renderLinks(
    { data, next_cursor },
    noun,
    totalCount = next_cursor ? null : offset + data.length,
  ) {
    const renderLink = (label, after) => renderLinkButton(label, buildUpdatedUrl({ after }));
    const links = [
      entries.length > 1 && renderLink("First", null),
      entries.length > 0 && renderLink("Previous", entries.slice(0, -1)),
      next_cursor && renderLink("Next", [...entries, `${offset + data.length}.${next_cursor}`]),
    ];
    return h(
      "nav.row.spread",
      { "aria-label": "Pages" },
      h("small", data.length > 0 && describeRange(data.length, noun, totalCount)),
      h(".row", links),
    );
  }
  return { query: { limit: ROWS_PER_PAGE, cursor }, renderLinks };
}

// Charts as plain SVG, which inherits the page's colours and needs no inline style sheet.

import { describeRuleWithCounts } from "../descriptions.js";
import { h } from "../dom.js";
import { formatCompact, formatCount, formatDecimal, formatPercent } from "../format.js";

const MARGIN = { left: 56, right: 18, top: 14, bottom: 42 };
const PAGE_PADDING_PIXELS = 58; // of the page and the card, on both sides together
const MAX_TICK_COUNT = 6;
const LOG_AXIS_PADDING = 0.06; // in decades

const computeExtent = (values) => [Math.min(...values), Math.max(...values)];

/** Render `[label, value]` rows as horizontal bars. */
export function renderBarChart(rows, formatValue) {
  const maxValue = Math.max(...rows.map(([, value]) => value)) || 1;
  return h(
    ".bars",
    rows.map(([label, value]) => [
      h("span", label),
      h(".bar", { style: { width: `${(100 * value) / maxValue}%` } }),
      h("span.number.soft", formatValue(value)),
    ]),
  );
}

function chooseTickMantissas(decadeCount) {
  if (decadeCount > 2.5) return [1];
  return decadeCount > 0.9 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
}

/** An axis has a `title`, `ticks`, `formatTick`, and `normalize`, which maps a value into 0 to 1. */
function createLogAxis(values, title, formatTick) {
  const [minExponent, maxExponent] = computeExtent(values.map(Math.log10));
  const low = minExponent - LOG_AXIS_PADDING;
  const high = maxExponent + LOG_AXIS_PADDING;
  const normalize = (value) => (Math.log10(value) - low) / (high - low);
  const exponents = Array.from(
    { length: Math.ceil(high) - Math.floor(low) },
    (_, index) => Math.floor(low) + index,
  );
  const visibleTicks = exponents
    .flatMap((exponent) =>
      chooseTickMantissas(high - low).map((mantissa) => mantissa * 10 ** exponent),
    )
    .filter((tick) => normalize(tick) >= 0 && normalize(tick) <= 1);
  const stride = Math.ceil(visibleTicks.length / MAX_TICK_COUNT);
  return {
    title,
    formatTick,
    normalize,
    ticks: visibleTicks.filter((_, index) => index % stride === 0),
  };
}

function createFractionAxis(values, title) {
  const low = Math.min(Math.floor(Math.min(...values) * 10) / 10, 0.9);
  const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1].filter((tick) => tick >= low);
  return {
    title,
    formatTick: formatPercent,
    normalize: (value) => (value - low + 0.02) / (1.04 - low),
    ticks,
  };
}

/** Render axes and a grid. `renderMarks` gets the functions that map a value to each coordinate. */
function renderPlot({ label, xAxis, yAxis, maxWidth, height }, renderMarks) {
  const width = Math.min(innerWidth - PAGE_PADDING_PIXELS, maxWidth);
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const toX = (value) => MARGIN.left + xAxis.normalize(value) * (right - MARGIN.left);
  const toY = (value) => bottom - yAxis.normalize(value) * (bottom - MARGIN.top);
  const renderText = (text, x, y, anchor, attributes) =>
    h("svg:text", { x, y, "text-anchor": anchor, ...attributes }, text);
  return h(
    "svg:svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label },
    xAxis.ticks.map((tick) => [
      h("svg:line.grid", { x1: toX(tick), x2: toX(tick), y1: MARGIN.top, y2: bottom }),
      renderText(xAxis.formatTick(tick), toX(tick), bottom + 16, "middle"),
    ]),
    yAxis.ticks.map((tick) => [
      h("svg:line.grid", { x1: MARGIN.left, x2: right, y1: toY(tick), y2: toY(tick) }),
      renderText(yAxis.formatTick(tick), MARGIN.left - 6, toY(tick) + 4, "end"),
    ]),
    renderText(xAxis.title, (MARGIN.left + right) / 2, height - 4, "middle"),
    renderText(yAxis.title, -(MARGIN.top + bottom) / 2, 10, "middle", { transform: "rotate(-90)" }),
    renderMarks(toX, toY),
  );
}

/** Return the index of the circle nearest to a pointer event, since a touch is wider than a circle. */
function findNearestIndex(chart, circles, { clientX, clientY }) {
  const pointer = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
  const distances = circles.map(({ cx, cy }) =>
    Math.hypot(cx.baseVal.value - pointer.x, cy.baseVal.value - pointer.y),
  );
  return distances.lastIndexOf(Math.min(...distances));
}

/** Render itemset counts by minimum support. Points above `maxResults` are marked. */
export function renderThresholdCurve(points, maxResults, onSelect) {
  const xAxis = createLogAxis(
    points.map((point) => point.min_support),
    "Minimum support",
    formatPercent,
  );
  const yAxis = createLogAxis(
    points.map((point) => point.itemsets),
    "Itemsets",
    formatCompact,
  );
  function renderPoint(point, cx, cy) {
    const isOverLimit = point.itemsets > maxResults;
    const label = `${formatPercent(point.min_support)}: ${formatCount(point.itemsets, "itemset")}${isOverLimit ? ", more than a job keeps" : ""}`;
    function handleKeydown(event) {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      onSelect(point);
    }
    const attributes = {
      cx,
      cy,
      r: 6,
      "data-count": point.min_count,
      role: "button",
      tabindex: 0,
      "aria-label": label,
      onkeydown: handleKeydown,
    };
    return h(
      `svg:circle.threshold-point${isOverLimit ? ".over-limit" : ""}`,
      attributes,
      h("svg:title", label),
    );
  }
  const chart = renderPlot(
    { label: "Itemsets by minimum support", xAxis, yAxis, maxWidth: 500, height: 250 },
    (toX, toY) => [
      h("svg:polyline", {
        points: points.map((point) => [toX(point.min_support), toY(point.itemsets)]).join(" "),
      }),
      points.map((point) => renderPoint(point, toX(point.min_support), toY(point.itemsets))),
    ],
  );
  const circles = [...chart.querySelectorAll(".threshold-point")];
  chart.addEventListener("click", (event) =>
    onSelect(points[findNearestIndex(chart, circles, event)]),
  );
  return chart;
}

/** Create a logarithmic colour scale over the lifts of `rules`. */
export function createLiftScale(rules) {
  const [minLift, maxLift] = computeExtent(rules.map((rule) => rule.lift));
  return {
    getStyle: (rule) => ({
      "--fraction": `${(100 * Math.log(rule.lift / minLift)) / (Math.log(maxLift / minLift) || 1)}%`,
    }),
    legend: h(
      ".row",
      h("small", `Lift ${formatDecimal(minLift)}`),
      h(".scale"),
      h("small", formatDecimal(maxLift)),
    ),
  };
}

export function renderRuleScatter(unsortedRules) {
  const rules = unsortedRules.toSorted((a, b) => a.lift - b.lift);
  const xAxis = createLogAxis(
    rules.map((rule) => rule.support),
    "Support",
    formatPercent,
  );
  const yAxis = createFractionAxis(
    rules.map((rule) => rule.confidence),
    "Confidence",
  );
  const liftScale = createLiftScale(rules);
  const selectionRing = h("svg:circle.ring");
  const chart = renderPlot(
    { label: "Rules by support and confidence", xAxis, yAxis, maxWidth: 1040, height: 380 },
    (toX, toY) => [
      rules.map((rule) =>
        h("svg:circle.heat", {
          cx: toX(rule.support),
          cy: toY(rule.confidence),
          r: 3.5,
          style: liftScale.getStyle(rule),
        }),
      ),
      selectionRing,
    ],
  );
  const circles = [...chart.querySelectorAll(".heat")];
  const description = h(
    "p.rule-description",
    { "aria-live": "polite" },
    "Point at a dot, or use the arrow keys, to read its rule.",
  );
  let selectedIndex = 0;
  function selectRule(index) {
    selectedIndex = (index + rules.length) % rules.length;
    selectionRing.setAttribute("cx", circles[selectedIndex].cx.baseVal.value);
    selectionRing.setAttribute("cy", circles[selectedIndex].cy.baseVal.value);
    selectionRing.setAttribute("r", 7);
    description.textContent = describeRuleWithCounts(rules[selectedIndex]);
  }
  for (const eventName of ["pointermove", "pointerdown"]) {
    chart.addEventListener(eventName, (event) =>
      selectRule(findNearestIndex(chart, circles, event)),
    );
  }
  chart.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft") selectRule(selectedIndex + 1);
    if (key === "ArrowRight") selectRule(selectedIndex - 1);
  });
  chart.tabIndex = 0;
  return [chart, liftScale.legend, description];
}

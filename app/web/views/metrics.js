// The Run metrics tab: a job's time, memory and search statistics.

import * as api from "../api.js";
import { renderBarChart } from "../charts/plots.js";
import { renderAsync } from "../components/async_content.js";
import { renderCard, renderFigures } from "../components/common.js";
import { renderTable } from "../components/tables.js";
import { h } from "../dom.js";
import { formatDuration, formatInteger, humanizeName } from "../format.js";
import { summarizeSettings } from "../option_values.js";

const createCountColumn = (field) => ({
  title: humanizeName(field),
  isNumeric: true,
  renderCell: (level) => formatInteger(level[field]),
});

export function renderMetricsTab(job) {
  const levelColumns = [
    { title: "Size", renderCell: (level) => `Size ${level.size}` },
    createCountColumn("candidates"),
    createCountColumn("pruned"),
    {
      title: "In the result",
      isNumeric: true,
      renderCell: (level) => formatInteger(BigInt(job.counts_by_size[level.size] ?? 0)),
    },
  ];
  return renderAsync(async () => {
    const metrics = await api.get(`/jobs/${job.id}/metrics`);
    return h(
      ".columns",
      renderCard(
        "Time by phase",
        renderBarChart(
          Object.entries(metrics.seconds).map(([phase, seconds]) => [humanizeName(phase), seconds]),
          formatDuration,
        ),
        renderFigures({
          Threads: metrics.threads,
          "Peak memory": `${formatInteger(Math.round(metrics.peak_memory_bytes / 2 ** 20))} MiB`,
          "Nodes visited": formatInteger(metrics.nodes_visited),
        }),
        h("small", summarizeSettings(metrics.engine)),
      ),
      renderCard("Levels of the trie", renderTable(levelColumns, metrics.levels)),
    );
  });
}

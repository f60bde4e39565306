// Buttons that download a result as a file.

import * as api from "../api.js";
import { h } from "../dom.js";
import { buildUrl } from "../router.js";
import { renderActionButton } from "./common.js";

const TABLE_FORMATS = { xlsx: "Excel", csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };
const MINING_FORMATS = { spmf: "SPMF", pmml: "PMML" };
const FORMATS_BY_KIND = {
  itemsets: { ...TABLE_FORMATS, ...MINING_FORMATS, fimi: "FIMI" },
  rules: { ...TABLE_FORMATS, ...MINING_FORMATS },
};

/** Render the export buttons. `getQuery` returns the filters at the click, or a falsy value to cancel. */
export function renderExportBar(job, kind, getQuery, onSaved = () => {}) {
  const errorSlot = h(".slot");
  async function saveExport(format) {
    const query = await getQuery();
    if (!query) return;
    // Without the byte order mark, Excel decodes UTF-8 wrongly.
    await api.download(
      buildUrl(`/jobs/${job.id}/${kind}/export`, {
        ...query,
        format,
        bom: format === "csv" || null,
      }),
    );
    if (errorSlot.isConnected) onSaved();
  }
  const formats = Object.entries(FORMATS_BY_KIND[kind] ?? TABLE_FORMATS);
  const buttons = formats.map(([format, label]) =>
    renderActionButton(label, () => saveExport(format), errorSlot),
  );
  return [h(".row.exports", h("small", "Export"), buttons), errorSlot];
}

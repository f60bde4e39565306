// The start view: file upload and recent jobs.

import { renderActionButton, renderCard } from "../components/common.js";
import { h } from "../dom.js";
import { OPTIONS } from "../schema.js";
import { renderRecentJobs } from "./lists.js";
import { renderFileUpload } from "./read_options_form.js";

async function fetchExampleFile() {
  const response = await fetch("/web/example.csv").catch(() =>
    Promise.reject({ code: "no_response" }),
  );
  return new File([await response.blob()], "example.csv");
}

export function renderUploadView() {
  const errorSlot = h(".slot");
  const renderExampleButton = (acceptFile) =>
    renderActionButton(
      "Try the example",
      async () => acceptFile(await fetchExampleFile()),
      errorSlot,
    );
  return [
    h(
      ".hero.stack.tight",
      h("h1", "Find what goes with what"),
      h(
        "p.soft",
        "Upload baskets, orders or sessions. Get the items that occur together, and the rules between them.",
      ),
    ),
    renderCard(
      null,
      errorSlot,
      renderFileUpload(
        "/datasets",
        OPTIONS.upload,
        "Drop a file of transactions here",
        renderExampleButton,
      ),
    ),
    renderCard("Recent jobs", renderRecentJobs({}, 5)),
  ];
}

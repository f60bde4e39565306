// The entry point: renders the view for the current route, or the API key form.

import { getApiKey, setApiKey } from "./api.js";
import { renderCard, renderEmptyState, renderError } from "./components/common.js";
import { renderField } from "./components/fields.js";
import { renderForm, renderSubmitRow } from "./components/forms.js";
import { h, setChildren } from "./dom.js";
import { getRoute } from "./router.js";
import { renderDatasetView } from "./views/dataset.js";
import { renderJobView } from "./views/job.js";
import { renderDatasetList, renderJobList } from "./views/lists.js";
import { renderUploadView } from "./views/upload.js";

const main = document.querySelector("main");
const forgetKeyButton = document.querySelector("#forget-key");
let displayedJobId;

function renderView({ section, id, tab }) {
  const isValidId = !id || /^\w+$/.test(id);
  if (isValidId && !section) return renderUploadView();
  if (isValidId && section === "datasets")
    return id ? renderDatasetView(id, tab) : renderDatasetList();
  if (isValidId && section === "jobs") return id ? renderJobView(id) : renderJobList();
  return renderEmptyState(
    "There is nothing at this address. ",
    h("a", { href: "#/" }, "Start over"),
  );
}

function showRoute() {
  const { section, id } = getRoute();
  displayedJobId = section === "jobs" && id;
  setChildren(main, h(".stack", renderView(getRoute())));
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  document.title = `${{ datasets: "Datasets", jobs: "Jobs" }[section] ?? "Upload"} · Basketrie`;
  forgetKeyButton.hidden = !getApiKey();
}

function switchApiKey(apiKey) {
  setApiKey(apiKey);
  showRoute();
}

function showKeyForm() {
  if (main.querySelector("[type=password]")) return;
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[\\w\\-]+\\s*",
    autocomplete: "off",
  });
  const error =
    getApiKey() && renderError({ detail: "The server does not know that key, or it was revoked." });
  setApiKey(null);
  const hint =
    "An operator makes one with: basketrie keys create NAME. It is kept only until this tab closes.";
  const form = renderForm(
    () => switchApiKey(input.value.trim()),
    renderField("API key", { input }, hint),
    renderSubmitRow("Continue"),
  );
  setChildren(main, renderCard("This server needs an API key", error, form));
  input.focus();
}

forgetKeyButton.addEventListener("click", () => switchApiKey(null));
addEventListener("needskey", showKeyForm);
addEventListener("hashchange", () => {
  // A job's tabs handle their own route changes.
  if (displayedJobId && displayedJobId === getRoute().id) return;
  showRoute();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
showRoute();

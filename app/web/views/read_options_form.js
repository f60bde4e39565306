// Uploads a file or rereads a dataset: the reading options, and the choices for an ambiguous file.

import * as api from "../api.js";
import { renderLoading, retryWhile } from "../components/async_content.js";
import {
  renderAlert,
  renderBasketList,
  renderButton,
  renderDisclosure,
  renderError,
} from "../components/common.js";
import { FieldSet } from "../components/fields.js";
import {
  renderForm,
  renderSubmitRow,
  revealErrorField,
  validateFields,
} from "../components/forms.js";
import { h, setChildren } from "../dom.js";
import { getErrorMessage, translateMessage } from "../error_messages.js";
import { formatInteger } from "../format.js";
import { getChoiceLabel } from "../labels.js";
import { navigate } from "../router.js";
import { OPTIONS, omit, pick } from "../schema.js";

const FILE_FORMAT_OPTIONS = [
  "encoding",
  "delimiter",
  "sheet",
  "all_sheets",
  "header",
  "skip_rows",
  "skip_footer",
];
const COLUMN_PICKER_OPTIONS = [
  "transaction_columns",
  "layout",
  "item_column",
  "quantity_column",
  "ignore_columns",
];
const REPEATED_KEYS_MEANINGS = {
  replace: "this file has those transactions whole",
  merge: "this file has more of their lines",
  separate: "these are other transactions",
};
const WAIT_SECONDS = 2; // short, so that the dataset's id is known if the server restarts

function renderOptionFields(fields, options) {
  const columnOptions = Object.keys(options).filter(
    (name) => options[name].hasTrait("names_columns") && name !== "ignore_columns",
  );
  const renderSection = (title, grid) => grid.childElementCount > 0 && [h("h3", title), grid];
  return [
    options.keep_days && fields.renderFields("repeated_keys", "keep_days"),
    renderSection(
      "Columns",
      fields.renderFields(
        "layout",
        "transaction_columns",
        "item_column",
        ...columnOptions,
        "ignore_columns",
      ),
    ),
    renderSection("How the file was saved", fields.renderFields(...FILE_FORMAT_OPTIONS)),
    fields.renderCollapsed("Rarer options"),
  ];
}

/** Runs one read request at a time. A new request aborts the previous one. */
class ReadController {
  outcomeSlot = h(".stack.slot", { "aria-live": "polite" });
  #progressSlot = h(".stack.slot");
  element = h(".stack.slot", this.#progressSlot, this.outcomeSlot);
  #abortController;
  #submittedValues = {};

  /** `sendRequest(values, signal)` returns the dataset. `onError` gets errors that offer no readings. */
  constructor(options, sendRequest, onError) {
    this.options = options;
    this.sendRequest = sendRequest;
    this.onError = onError;
  }

  /** Create the form for all options, prefilled with `values`. */
  createForm(values, columns, onSubmit) {
    this.fields = new FieldSet(this.options, values, { columns });
    this.form = renderForm(
      onSubmit,
      h(".stack.roomy", renderOptionFields(this.fields, this.options)),
      renderSubmitRow("Read with these options"),
    );
    return this.form;
  }

  hasUnsubmittedChanges() {
    return Object.keys(this.fields.readChanges(this.#submittedValues)).length > 0;
  }

  /** Read with `values`. If `isChoice`, the list of readings stays, and an error without readings is thrown. */
  async startRead(progressText, values, { isChoice = false } = {}) {
    this.#abortController?.abort();
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    if (!isChoice) setChildren(this.outcomeSlot);
    setChildren(this.#progressSlot, renderLoading(progressText)).scrollIntoView({
      block: "nearest",
    });
    const formValues = this.fields.readValues();
    const isCurrent = () => this.element.isConnected && !signal.aborted;
    this.#submittedValues = formValues;
    try {
      let dataset = await this.sendRequest(values, signal);
      while (dataset.status === "reading" && isCurrent()) {
        dataset = await retryWhile(
          () => api.get(`/datasets/${dataset.id}`, { wait: WAIT_SECONDS }, signal),
          isCurrent,
        );
      }
      if (!isCurrent()) return;
      if (dataset.error) {
        api.remove(`/datasets/${dataset.id}`).catch(() => {}); // The next attempt creates a new one.
        throw dataset.error;
      }
      navigate(`#/datasets/${dataset.id}`);
    } catch (error) {
      if (signal.aborted) return;
      setChildren(this.#progressSlot);
      if (isChoice && !getReadings(error)) throw error;
      this.showError(error, progressText, values, formValues);
    }
  }

  /** `sentValues` caused the error, and `formValues` is what the form held at that time. */
  showError(error, progressText, sentValues, formValues) {
    const chooseReading = async (readingOptions) => {
      if (!validateFields(this.form)) return;
      await this.startRead(
        progressText,
        { ...sentValues, ...readingOptions, ...this.fields.readChanges(formValues) },
        { isChoice: true },
      );
    };
    if (getReadings(error)) {
      setChildren(this.outcomeSlot, renderReadings(error, chooseReading, this.options));
    } else {
      setChildren(this.outcomeSlot, renderError(error));
      this.onError?.(error);
      revealErrorField(this.form, error);
    }
    this.outcomeSlot.scrollIntoView({ block: "nearest" });
  }
}

/** Return the readings that an error offers, if any. */
function getReadings({ code, readings }) {
  if (code !== "repeated_keys") return readings;
  const option = OPTIONS.append.repeated_keys;
  return option.choices.map((policy) => ({
    meaning: `${getChoiceLabel(option, policy)}: ${REPEATED_KEYS_MEANINGS[policy]}`,
    options: { repeated_keys: policy },
  }));
}

function renderReadings(error, onChoose, options) {
  return [
    h("h2", "How should this file be read?"),
    h("p.soft", getErrorMessage(error)),
    getReadings(error).map((reading) => renderReading(reading, onChoose)),
    error.columns &&
      options.layout &&
      renderDisclosure(
        "Or pick the columns yourself",
        renderColumnPicker(error.columns, error.readings[0]?.options ?? {}, onChoose),
      ),
  ];
}

function renderReading(
  { meaning, options, preview, transaction_count, item_count, is_whole },
  onChoose,
) {
  const counts = `Baskets${is_whole ? "" : " in the file's first part"}: ${formatInteger(transaction_count)}. Items: ${formatInteger(item_count)}.`;
  const previewList = preview && [h("small", counts), renderBasketList(preview, 4)];
  return renderForm(
    () => onChoose(options),
    h(".stack.tight", h("button.offer", translateMessage(meaning)), previewList),
  );
}

function renderColumnPicker(columns, initialOptions, onChoose) {
  const fields = new FieldSet(pick(OPTIONS.upload, COLUMN_PICKER_OPTIONS), initialOptions, {
    columns,
    hidesHints: true,
  });
  const fileOptions = omit(initialOptions, ["item_delimiter", "fill_down", "confirmed"]);
  return renderForm(
    () => onChoose({ ...fileOptions, ...fields.readAllValues() }),
    h(".roomy", fields.renderFields(...COLUMN_PICKER_OPTIONS)),
    renderSubmitRow("Read it"),
  );
}

/** Render a drop zone that posts a file to `path`. `renderExtraButtons(acceptFile)` is optional. */
export function renderFileUpload(path, options, prompt, renderExtraButtons) {
  let file;
  let changedFileName; // of a file that the user was asked to choose again

  async function sendRequest(values, signal) {
    try {
      return await api.postFile(`${path}?wait=${WAIT_SECONDS}`, file, values, signal);
    } catch (error) {
      if (error.code === "file_changed") changedFileName = file.name;
      throw error;
    }
  }
  function handleSubmit() {
    // Not awaited: the form must stay usable, as a new submission aborts this one.
    if (file) controller.startRead(`Reading ${file.name}…`, controller.fields.readValues());
    else fileInput.click();
  }
  function acceptFile(newFile, ...otherFiles) {
    if (otherFiles.length) {
      setChildren(
        controller.outcomeSlot,
        renderAlert("Take one file at a time. Once it is read, “Add a file” joins the next to it."),
      );
      return;
    }
    if (!newFile) return;
    // Options that were set for one file could misread another.
    const isRetry =
      newFile.name === file?.name &&
      (newFile.name === changedFileName ||
        newFile.size === file.size ||
        controller.hasUnsubmittedChanges());
    if (file && !isRetry) controller.form.replaceWith(controller.createForm({}, [], handleSubmit));
    file = newFile;
    changedFileName = undefined;
    controller.form.requestSubmit();
  }
  function handleFileChange() {
    acceptFile(fileInput.files[0]);
    fileInput.value = "";
  }
  function handleDrag(event) {
    event.preventDefault();
    dropZone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") acceptFile(...event.dataTransfer.files);
  }

  const controller = new ReadController(options, sendRequest, (error) => {
    optionsDisclosure.open ||= error.status === 422;
  });
  const optionsDisclosure = renderDisclosure(
    "Reading options",
    controller.createForm({}, [], handleSubmit),
  );
  const fileInput = h("input", { type: "file", hidden: true, onchange: handleFileChange });
  const dropZone = h(
    ".drop.stack",
    { ondragover: handleDrag, ondragleave: handleDrag, ondrop: handleDrag },
    h("h2", prompt),
    h(
      ".row",
      renderButton("Choose a file", () => fileInput.click(), ".primary"),
      renderExtraButtons?.(acceptFile),
    ),
    h(
      "small",
      "CSV, Excel, Parquet, JSON, ARFF, FIMI or SPMF, packed with gzip or zip if you like",
    ),
    fileInput,
  );
  return [dropZone, controller.element, optionsDisclosure];
}

/** Render the reread form. It sends only changed options, so the others are detected again. */
export function renderRereadForm(dataset) {
  const progressText = `Reading ${dataset.name}…`;
  const sendRequest = (values, signal) =>
    api.post(`/datasets/${dataset.id}/reread?wait=${WAIT_SECONDS}`, values, signal);
  const controller = new ReadController(OPTIONS.reread, sendRequest);
  // A failed dataset inherits no options, so all of the form's values are sent.
  const readRequestValues = () =>
    dataset.error ? controller.fields.readValues() : controller.fields.readChanges();
  const form = controller.createForm(
    dataset.options,
    dataset.error?.columns ?? dataset.column_names,
    () => {
      controller.startRead(progressText, readRequestValues());
    },
  );
  if (!dataset.error) return [form, controller.element];
  controller.showError(
    dataset.error,
    progressText,
    readRequestValues(),
    controller.fields.readValues(),
  );
  return [controller.element, form];
}

// Content that loads or polls from the server. A slow load shows which component is unavailable.

import * as api from "../api.js";
import { h, setChildren } from "../dom.js";
import { renderAlert, renderButton, renderError } from "./common.js";

const BUSY_POLL_SECONDS = 0.7;
const IDLE_POLL_SECONDS = 5;
const RETRY_SECONDS = 2;
const REQUEST_TIMEOUT_SECONDS = 15;
const OUTAGE_MESSAGES = {
  server: "The server does not answer. Check that it is running.",
  workers: "No worker is running, so nothing is read or mined. It goes on when one is started.",
  database: "The server cannot reach its database.",
  broker: "The server cannot reach its queue of tasks.",
  storage: "The server cannot reach its files.",
};

/** Wait for `seconds`, or until the tab's visibility changes. */
export async function sleep(seconds) {
  const controller = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, 1000 * seconds);
    document.addEventListener("visibilitychange", resolve, { signal: controller.signal });
  });
  controller.abort();
}

/** Render a slot that polls readiness, and stays empty while all `components` are available. */
function renderOutageNotice(components = Object.keys(OUTAGE_MESSAGES)) {
  const slot = h(".slot");
  async function pollReadiness() {
    await sleep(RETRY_SECONDS);
    while (slot.isConnected) {
      const unavailable = document.hidden ? [] : await api.fetchUnavailableComponents();
      const message = unavailable
        .filter((name) => components.includes(name))
        .map((name) => OUTAGE_MESSAGES[name])
        .join(" ");
      if (message !== slot.textContent) setChildren(slot, message && renderAlert(message));
      await sleep(RETRY_SECONDS);
    }
  }
  pollReadiness();
  return slot;
}

export const renderLoadingText = (text) => h("p.empty.loading", { role: "status" }, text);
export const renderLoading = (text = "Loading…") => [renderLoadingText(text), renderOutageNotice()];
const isRetryable = (error) => !error.status || error.status >= 500 || error.status === 429;

/** Call `sendRequest`, and retry after retryable errors while `shouldRetry()` holds. */
export async function retryWhile(sendRequest, shouldRetry) {
  while (true) {
    try {
      return await sendRequest();
    } catch (error) {
      if (!isRetryable(error) || !shouldRetry()) throw error;
    }
    await sleep(RETRY_SECONDS);
  }
}

/** Render a loading state, and then the result of `loadContent`, or its error with a retry button. */
export function renderAsync(loadContent) {
  const container = h(".stack");
  async function attemptLoad() {
    setChildren(container, renderLoading());
    try {
      setChildren(container, await loadContent());
    } catch (error) {
      setChildren(
        container,
        renderError(error, isRetryable(error) && h("p", renderButton("Try again", attemptLoad))),
      );
    }
  }
  attemptLoad();
  return container;
}

/**
 * Poll `fetchState(signal, wait)` for as long as the element is attached.
 * `renderState(state, previousState)` returns new content, or a falsy value to keep the old.
 */
export function renderPolled({ fetchState, renderState, isBusy }) {
  const noticeSlot = h(".slot");
  const content = h(".stack", renderLoading());
  const element = h(".stack", noticeSlot, content);
  let state;
  let noticeKey; // true while busy, false while idle, or an error's code or status

  function updateNotice(key, renderNotice) {
    if (key !== noticeKey) setChildren(noticeSlot, renderNotice());
    noticeKey = key;
  }
  async function refreshState() {
    const previousState = state;
    const signal = AbortSignal.timeout(1000 * REQUEST_TIMEOUT_SECONDS);
    state = await fetchState(
      signal,
      previousState && isBusy(previousState) ? BUSY_POLL_SECONDS : null,
    );
    const newContent =
      JSON.stringify(state) !== JSON.stringify(previousState) && renderState(state, previousState);
    if (newContent) setChildren(content, newContent);
    updateNotice(
      isBusy(state),
      () => isBusy(state) && renderOutageNotice(["workers", "database", "broker", "storage"]),
    );
  }
  async function pollState() {
    do {
      const nextPollTime = Date.now() + 1000 * BUSY_POLL_SECONDS;
      try {
        if (!document.hidden || !state) await refreshState();
      } catch (error) {
        if (!isRetryable(error) || error instanceof Error) {
          setChildren(element, renderError(error, h("a", { href: "#/" }, "Start over")));
          return;
        }
        if (!state) setChildren(content);
        updateNotice(error.code ?? error.status, () =>
          renderError(
            error,
            h("small", "What is shown may be out of date. The page keeps trying."),
          ),
        );
      }
      await sleep(noticeKey === false ? IDLE_POLL_SECONDS : (nextPollTime - Date.now()) / 1000);
    } while (element.isConnected);
  }
  pollState();
  return element;
}

// The client of the public API. A failed request throws its problem details.

import { appendValues, buildUrl } from "./router.js";

const API_KEY_STORAGE_NAME = "basketrie-key";
const MAX_LOOKUP_COUNT = 100;

export const getApiKey = () => sessionStorage.getItem(API_KEY_STORAGE_NAME);

export function setApiKey(apiKey) {
  if (apiKey) sessionStorage.setItem(API_KEY_STORAGE_NAME, apiKey);
  else sessionStorage.removeItem(API_KEY_STORAGE_NAME);
}

const rejectWith = (code) => () => Promise.reject({ code });

async function sendRequest(path, options = {}) {
  const headers = {
    ...options.headers,
    ...(getApiKey() && { Authorization: `Bearer ${getApiKey()}` }),
  };
  const response = await fetch(`/v1${path}`, { ...options, headers }).catch(
    rejectWith("no_response"),
  );
  if (response.ok) return response;
  const { status } = response;
  if (status === 401) dispatchEvent(new Event("needskey"));
  throw await response
    .json()
    .catch(() => ({ status, detail: `The server answered ${status}. Try again.` }));
}

async function fetchJson(path, options) {
  const response = await sendRequest(path, options);
  return response.json().catch(rejectWith("no_response"));
}

export const get = (path, query, signal) => fetchJson(buildUrl(path, query), { signal });
export const remove = (path) => sendRequest(path, { method: "DELETE" });

export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return fetchJson(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export async function postFile(path, file, options, signal) {
  try {
    return await fetchJson(path, {
      method: "POST",
      body: appendValues(new FormData(), { ...options, file }),
      signal,
    });
  } catch (error) {
    // A browser refuses to send a file that has changed on disk, and reports a network error.
    if (error.code === "no_response")
      await file.stream().getReader().read().catch(rejectWith("file_changed"));
    throw error;
  }
}

/** Save a response as a file. It is fetched first: a link can neither send a key nor report errors. */
export async function download(path) {
  const response = await sendRequest(path);
  const disposition = response.headers.get("Content-Disposition");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob().catch(rejectWith("download_interrupted")));
  link.download = decodeURIComponent(disposition.split("UTF-8''")[1] ?? disposition.split('"')[1]);
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

/** Return those of `server`, `workers`, `database`, `broker` and `storage` that are unavailable. */
export async function fetchUnavailableComponents() {
  try {
    const response = await fetch("/readyz", { signal: AbortSignal.timeout(10_000) });
    return (await response.json()).down ?? [];
  } catch {
    return ["server"];
  }
}

/** Return a map from input label to match. Matches only add names and hints, so errors give none. */
export async function lookUpItems(datasetId, labels) {
  const item = [...new Set(labels)].slice(0, MAX_LOOKUP_COUNT);
  if (!item.length) return new Map();
  const response = await get(`/datasets/${datasetId}/lookup`, { item }).catch(() => null);
  return new Map((response?.data ?? []).map((match) => [match.typed, match]));
}

// Translates the API's messages, which name parameters, into the labels of the page's forms.

import { humanizeName } from "./format.js";
import { getChoiceLabel, getCustomHint, getTitle } from "./labels.js";
import { formatOptionValue, OPTIONS_BY_NAME } from "./option_values.js";
import { OPTIONS } from "./schema.js";

/** For errors whose `detail` names an API call, and for those that the page raises itself. */
const MESSAGES_BY_CODE = {
  no_response: "The server does not answer. Check that it is running.",
  file_changed: "The file has changed or moved since you chose it. Choose it again.",
  download_interrupted: "The download broke off. Try again.",
  job_not_found: "There is no job at this address. It may have been deleted.",
  dataset_not_found: "There is no dataset at this address. It may have been deleted.",
  dataset_not_ready: "The dataset is still being read.",
  not_answered: "No worker has answered. They are busy, or none is running.",
  invalid_cursor: "This page of the list no longer exists.",
};

const QUOTED_PATTERN = /((?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w))/;
const OPTION_PATTERN = new RegExp(
  `\\b(${[...OPTIONS_BY_NAME.keys()].join("|")})\\b(?:( to| set to|, such as|) (-?\\d+(?:\\.\\d+)?(?:[eE]-?\\d+)?|[a-z_]+)\\b)?`,
);
const TERM_LABELS = {
  time_range: "period",
  "one_hot file": "file with a column for each item",
  "long file": "file with a row for each item",
};

/** An option name that is an ordinary English word, and occurs in its own title, can stay. */
const needsTitle = (name) =>
  name.includes("_") || !getTitle(name).toLowerCase().includes(name) || name === "include";

/** Return the display form of the text after an option's name, or null if that is not its value. */
function formatMentionedValue(option, text) {
  const isChoice =
    option.choices?.includes(text) ||
    (option.type === "boolean" && ["true", "false"].includes(text));
  if (isChoice) return `“${getChoiceLabel(option, text)}”`;
  return option.isFraction && Number.isFinite(Number(text))
    ? formatOptionValue(option, Number(text))
    : null;
}

function replaceOptionNames(text) {
  const match = OPTION_PATTERN.exec(text);
  if (!match) return text;
  const [matchedText, name, connector, valueText] = match;
  const value = formatMentionedValue(OPTIONS_BY_NAME.get(name), valueText);
  const prefix = text.slice(0, match.index);
  const title = `“${getTitle(name)}”`;
  if (value)
    return `${prefix}${title}${connector} ${value}${replaceOptionNames(text.slice(match.index + matchedText.length))}`;
  return (
    prefix +
    (needsTitle(name) ? title : name) +
    replaceOptionNames(text.slice(match.index + name.length))
  );
}

/** Return the option that a message starts with, or else the first that it names. */
export function findMentionedOption(detail = "") {
  const unquotedText = detail
    .split(QUOTED_PATTERN)
    .filter((_, index) => index % 2 === 0)
    .join(" ");
  const words = unquotedText.match(/\w+/g) ?? [];
  return words.find(
    (word, index) => OPTIONS_BY_NAME.has(word) && (index === 0 || needsTitle(word)),
  );
}

function unquote(text) {
  return text === '"rest"'
    ? getChoiceLabel(OPTIONS.job.baseline, "rest")
    : text.slice(1, -1).replace(/\\([\\'"])/g, "$1");
}

const translateTerms = (text) =>
  replaceOptionNames(text).replace(
    /\b(time_range|one_hot file|long file)\b/g,
    (term) => TERM_LABELS[term],
  );

/** Replace option names with their titles. Quoted text is user data, and is not translated. */
export function translateMessage(detail) {
  const segments = detail
    .split(QUOTED_PATTERN)
    .map((segment, index) => (index % 2 ? `“${unquote(segment)}”` : translateTerms(segment)));
  return segments.join("").replace(/^(\w+)(:?)/, (matchedText, word, colon) => {
    if (!OPTIONS_BY_NAME.has(word)) return matchedText;
    return colon ? `“${getTitle(word)}”:` : humanizeName(word);
  });
}

/** Return an error's message. `cause` omits the columns and remedies, which the page renders itself. */
export function getErrorMessage({ code, cause, detail }) {
  const message = typeof cause === "string" ? cause : detail;
  return (
    MESSAGES_BY_CODE[code] ?? translateMessage(message ?? "Something went wrong on this page.")
  );
}

export function getHint(option) {
  const formatCode = (_, code) =>
    option.choices?.includes(code) ? `“${getChoiceLabel(option, code)}”` : code;
  const description = (option.description ?? "")
    .replace(/ Default (true|false)\.$/, "")
    .replace(/`([^`]*)`/g, formatCode);
  return getCustomHint(option.name) ?? translateMessage(description);
}

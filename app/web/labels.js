// Display labels of options and choices. An unlisted option falls back to its schema.

import { humanizeName } from "./format.js";

/** By option: a title, and a hint where the schema's description is written for programmers. */
const OPTION_LABELS = {
  min_support: ["Minimum support", ""],
  min_confidence: ["Minimum confidence", ""],
  min_count: ["Minimum count"],
  top_k: ["Number of itemsets"],
  target: [
    "Target",
    "Closed: no larger itemset has the same count. Maximal: no larger one is frequent. Generators: no smaller one has the same count.",
  ],
  min_size: ["Fewest items", ""],
  max_size: ["Most items", ""],
  include: ["Must include"],
  exclude: ["Leave out"],
  count_only: ["Only count"],
  max_consequent_size: ["Most items predicted"],
  consequents: ["Predict only"],
  min_lift: ["Minimum lift"],
  min_improvement: ["Minimum improvement"],
  max_p_value: [
    "Significance level",
    "Keep the rules that chance does not explain at this level, such as 5%.",
  ],
  value: ["Show the value in money", ""],
  min_value: ["Minimum value", "Keep the itemsets that are worth at least this."],
  predict: ["Predict", "An item, or a column of a table."],
  per_item: ["Rules for each item", ""],
  holdout: [
    "Test on the latest",
    "Scores the recommendations or predictions on this share of baskets.",
  ],
  levels: ["Levels to mine", ""],
  since: ["Since", ""],
  before: ["Before", "This day is left out."],
  last_days: ["Last days", "Counted back from the newest transaction."],
  where: ["Only where", ""],
  where_not: ["Except where", ""],
  baseline: ["Baseline to compare with", "Shows what differs in the period or segment above."],
  engine: ["Engine"],
  alias: ["Alias", "A name by which programs can ask for it."],
  webhook_url: ["Webhook address"],

  layout: ["Layout", ""],
  header: ["Header row", ""],
  header_rows: ["Rows of the header"],
  skip_rows: ["Rows to skip above"],
  skip_footer: ["Rows to skip below"],
  comments: ["Skip comments"],
  confirmed: ["Read it as it is"],
  date_order: ["Order of dates", ""],
  transaction_columns: ["Columns that identify a transaction", ""],
  item_column: ["Item column", ""],
  bins: ["Bins", "In a table, the number of ranges that a numeric column is cut into. Default 4."],
  item_multipliers: ["Labels hold quantities"],
  customer_column: ["Customer column", ""],
  net_returns: ["Subtract returns"],
  void_column: ["Column that marks void rows"],
  keep_voided: ["Count void rows"],
  all_sheets: ["Read all sheets"],
  name_column: ["Name column", ""],
  category_columns: ["Category columns", "From the finest to the coarsest."],
  ignore_columns: ["Columns to ignore", ""],
  fold_case: ["Spellings", ""],
  keep_source: ["Keep the file"],
  keep_days: ["Days to keep"],
  repeated_keys: [
    "Ids seen before",
    "What it means if an earlier file has the same transaction ids.",
  ],

  antecedent: ["If a basket has", ""],
  consequent: ["It also has", ""],
  contains: ["With item", ""],
  sort: ["Sort by", ""],
  items: ["Items in the basket"],
  limit: ["Most suggestions"],
  fill: ["Top up with bestsellers", ""],
};

const CHOICE_LABELS = {
  layout: {
    auto: "Automatic",
    baskets: "A basket in each row",
    long: "A row for each item bought",
    one_hot: "A column for each item",
    table: "A table of attributes",
  },
  fold_case: {
    "": "Milk and milk are one",
    false: "Milk and milk differ",
    true: "All in lower case",
  },
  date_order: { dmy: "Day first", mdy: "Month first", ymd: "Year first" },
  repeated_keys: {
    "": "Ask me",
    replace: "Replace them",
    merge: "Merge their lines",
    separate: "Keep them apart",
  },
  baseline: { "": "None", rest: "All other transactions", selection: "Another period or segment" },
  sort: { p_value: "p-value" },
};
const COMMON_CHOICE_LABELS = {
  "": "Automatic",
  true: "Yes",
  false: "No",
  ",": "comma",
  ";": "semicolon",
  "\t": "tab",
  "|": "pipe",
  " ": "space",
  "\n": "newline",
};
const getOwnProperty = (object, name) =>
  object && Object.hasOwn(object, name) ? object[name] : undefined;

export const getTitle = (name) => getOwnProperty(OPTION_LABELS, name)?.[0] ?? humanizeName(name);
export const getCustomHint = (name) => getOwnProperty(OPTION_LABELS, name)?.[1];
export const getAttributeLabel = (name) => name.replace(/^time\./, "");

export function getChoiceLabel(option, value) {
  const label =
    getOwnProperty(CHOICE_LABELS[option.name], value) ??
    getOwnProperty(COMMON_CHOICE_LABELS, value);
  return label ?? (option.choices?.includes(value) ? humanizeName(value) : value);
}

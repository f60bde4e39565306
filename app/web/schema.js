// Each route's options, read from the OpenAPI schema. All forms are generated from these.

const spec = await (await fetch("/openapi.json")).json();
const PAGINATION_PARAMETERS = ["limit", "cursor", "wait"];

/** Return the entries of `object` for which `predicate(name, value)` holds. */
export const filterEntries = (object, predicate) =>
  Object.fromEntries(Object.entries(object).filter(([name, value]) => predicate(name, value)));
export const pick = (object, names) => filterEntries(object, (name) => names.includes(name));
export const omit = (object, names) => filterEntries(object, (name) => !names.includes(name));

const resolveReference = (schema) => ({
  ...spec.components.schemas[schema.$ref?.split("/").pop()],
  ...schema,
});

function parseOption(name, propertySchema) {
  const outerSchema = resolveReference(propertySchema);
  const schema = { ...outerSchema.anyOf?.[0], ...outerSchema };
  const objectSchema = [schema, ...(schema.oneOf ?? [])]
    .map(resolveReference)
    .find((variant) => variant.properties);
  const choices =
    schema.enum ??
    outerSchema.anyOf?.[0].anyOf?.flatMap((variant) => variant.enum ?? variant.const);
  const traits = schema["x-traits"] ?? [];
  return {
    ...schema,
    name,
    choices,
    options: objectSchema && parseOptions(objectSchema),
    incompatibleNames: schema["x-not-with"] ?? [],
    hasTrait: (trait) => traits.includes(trait),
    isFraction: schema.type === "number" && (schema.maximum ?? schema.exclusiveMaximum) === 1,
  };
}

function parseOptions(schema) {
  const properties = Object.entries(resolveReference(schema).properties);
  return Object.fromEntries(
    properties.map(([name, property]) => [name, parseOption(name, property)]),
  );
}

function getBodyOptions(path) {
  const [content] = Object.values(spec.paths[`/v1${path}`].post.requestBody.content);
  return omit(parseOptions(content.schema), ["file", "dataset_id"]);
}

function getQueryOptions(path) {
  const parameters = spec.paths[`/v1${path}`].get.parameters.filter(
    (parameter) => parameter.in === "query" && !PAGINATION_PARAMETERS.includes(parameter.name),
  );
  return Object.fromEntries(
    parameters.map(({ name, schema }) => [name, parseOption(name, schema)]),
  );
}

/** The page appends only to a dataset that exists. */
const omitCreationOptions = (options) =>
  filterEntries(options, (name, option) => name !== "create" && option["x-only-with"] !== "create");

export const OPTIONS = {
  upload: getBodyOptions("/datasets"),
  reread: getBodyOptions("/datasets/{dataset_id}/reread"),
  append: omitCreationOptions(getBodyOptions("/datasets/{dataset_id}/append")),
  catalog: getBodyOptions("/datasets/{dataset_id}/catalog"),
  job: getBodyOptions("/jobs"),
  recommend: getBodyOptions("/jobs/{job_id}/recommendations"),
  explain: getBodyOptions("/datasets/{dataset_id}/explain"),
  thresholds: getQueryOptions("/datasets/{dataset_id}/thresholds"),
  highlights: getQueryOptions("/jobs/{job_id}/highlights"),
  itemsets: getQueryOptions("/jobs/{job_id}/itemsets"),
  rules: getQueryOptions("/jobs/{job_id}/rules"),
};

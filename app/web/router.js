// Hash routing. The URL fragment holds the whole view state, so a view can be reloaded and shared.

export const toArray = (value) => [value ?? []].flat();

export function navigate(url) {
  location.hash = url;
}

/** Navigate to the URL that `urlPromise` gives, unless the user has left the view meanwhile. */
export async function navigateAfter(urlPromise) {
  const { section, id } = getRoute();
  const url = await urlPromise;
  if (getRoute().section === section && getRoute().id === id) navigate(url);
}

/** Append `values` to form data or search parameters. An array repeats its name; "" is omitted. */
export function appendValues(target, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const element of toArray(value)) {
      if (element !== "") target.append(name, element);
    }
  }
  return target;
}

export function buildUrl(path, values = {}) {
  const query = appendValues(new URLSearchParams(), values).toString();
  return query ? `${path}?${query}` : path;
}

export function getRoute() {
  const [path, search] = location.hash.slice(2).split("?");
  const [section, id, tab] = path.split("/");
  const parameters = new URLSearchParams(search);
  const getValue = (name) =>
    parameters.getAll(name).length > 1 ? parameters.getAll(name) : parameters.get(name);
  const query = Object.fromEntries([...parameters.keys()].map((name) => [name, getValue(name)]));
  return { section, id, tab, path: `#/${path}`, query };
}

/** Return the current URL with `values` changed, and with pagination reset. */
export function buildUpdatedUrl(values, path = getRoute().path) {
  return buildUrl(path, { ...getRoute().query, after: null, ...values });
}

/** Return a tab's query values. A job's tabs share one URL, so each prefixes its names. */
export function getTabState(tab) {
  const prefix = `${tab}.`;
  const entries = Object.entries(getRoute().query).filter(([name]) => name.startsWith(prefix));
  return {
    values: Object.fromEntries(entries.map(([name, value]) => [name.slice(prefix.length), value])),
    buildTabUrl: (values) =>
      buildUpdatedUrl(
        Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, value])),
      ),
  };
}

// The page's query parameters. Replacing them here costs the server nothing and adds no history entry.

/** Each value is a list, or one value. An empty list, null and undefined remove the parameter. Others stay. */
function writeAddress(parameters) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(parameters)) {
    const values = [value ?? []].flat().map(String);
    if (JSON.stringify(values) === JSON.stringify(query.getAll(name))) continue;
    query.delete(name);
    values.forEach((text) => query.append(name, text));
  }
  const search = query.size ? `?${query}` : "";
  if (search !== location.search) history.replaceState(history.state, "", location.pathname + search);
}

// Finds values among a module's exports, and describes them as JSON.
const DEPTH = 5;

export const isObject = (value) => typeof value === "object" && value !== null;
export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
export const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));
// A default may be a clock or a random id. Only that there is one matters, and the file must not change between runs.
export const present = (value) => (value === undefined ? undefined : true);
export const regexp = (value) => (value instanceof RegExp ? String(value) : typeof value === "string" ? value : undefined);

// Breadth first, through objects, arrays, services and class instances. What `matches` is not searched further.
export function search(roots, matches) {
  const found = [];
  const seen = new Set();
  let level = roots;
  for (let depth = 0; depth <= DEPTH; depth++) {
    const next = [];
    for (const value of level) {
      if (seen.has(value) || !(isObject(value) || typeof value === "function") || ArrayBuffer.isView(value)) continue;
      seen.add(value);
      try {
        if (matches(value)) found.push(value);
        else for (const child of children(value)) next.push(child);
      } catch {
        // A proxy for configuration, such as SST's Resource, throws on any name that it does not know.
      }
    }
    level = next;
  }
  return found;
}

function* children(value) {
  if (value instanceof Map || value instanceof Set) yield* value.values();
  for (const name of Object.keys(value)) {
    try {
      yield value[name];
    } catch {
      // A getter that needs the application to be running.
    }
  }
}

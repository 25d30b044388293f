// Loads a project's modules and writes the models that they export as JSON.
// Usage: node extract.mjs electrodb|onetable OUTPUT MODULE...
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [library, output, ...modules] = process.argv.slice(2);
const DEPTH = 5;

const isObject = (value) => typeof value === "object" && value !== null;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));
// A default may be a clock or a random id. Only that there is one matters, and the file must not change between runs.
const present = (value) => (value === undefined ? undefined : true);
const regexp = (value) => (value instanceof RegExp ? String(value) : typeof value === "string" ? value : undefined);

// Breadth first, through objects, arrays, services and class instances. What `matches` is not searched further.
function search(roots, matches) {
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

function electrodbKey(key) {
  if (!key) return undefined;
  const spelt = key.composite !== undefined || key.template !== undefined;
  return pick(key, ["field", "composite", "template", "casing", "cast", ...(spelt ? [] : ["facets"])]);
}

function electrodbModel(schema) {
  return {
    ...pick(schema, ["model", "service", "entity", "version"]),
    attributes: mapValues(schema.attributes, (attribute) =>
      typeof attribute === "string" || Array.isArray(attribute)
        ? { type: attribute }
        : {
            ...pick(attribute, ["type", "field", "label", "required", "readOnly", "padding"]),
            default: present(attribute.default),
            set: present(attribute.set),
            validate: regexp(attribute.validate),
          },
    ),
    indexes: mapValues(schema.indexes, (index) => ({
      ...pick(index, ["index", "type", "scope", "collection", "projection"]),
      condition: present(index.condition),
      pk: electrodbKey(index.pk),
      sk: electrodbKey(index.sk),
    })),
  };
}

// The keys that this release of ElectroDB really builds, to check the reader against. Nothing is sent.
function sample(entity, pattern) {
  const { pk, sk, type } = entity.model.indexes[pattern];
  if (type === "composite") return undefined;
  const example = (name) => ({ number: 7, boolean: true })[entity.model.schema.attributes[name].type] ?? "1Ab";
  try {
    const values = Object.fromEntries([...pk.facets, ...(sk.facets ?? [])].map((name) => [name, example(name)]));
    const sent = entity.query[pattern](values).params({ table: "sample" }).ExpressionAttributeValues;
    return { values, keys: [sent[":pk"], sent[":sk1"]].filter((key) => key !== undefined) };
  } catch {
    return undefined;
  }
}

function electrodb(roots) {
  const isEntity = (value) => isObject(value.model?.prefixes) && isObject(value.model.original);
  const isModel = (value) => typeof value.model?.entity === "string" && value.attributes && value.indexes;
  const found = search(roots, (value) => isEntity(value) || isModel(value));
  const entities = found.filter(isEntity);
  // A bare model may be a draft that an entity extends, so it counts only where no entity is exported.
  if (entities.length === 0) return found.map(electrodbModel);
  return entities.map((entity) => ({
    ...electrodbModel(entity.model.original),
    identifiers: entity.identifiers,
    samples: mapValues(entity.model.indexes, (_, pattern) => sample(entity, pattern)),
    table: entity.config?.table,
  }));
}

function onetableField(field) {
  return {
    type: typeof field.type === "function" ? field.type.name.toLowerCase() : field.type,
    ...pick(field, ["map", "required", "enum", "crypt", "ttl", "isoDates"]),
    value: typeof field.value === "function" ? true : field.value,
    default: present(field.default),
    generate: present(field.generate ?? field.uuid),
    encode: present(field.encode),
    validate: regexp(field.validate),
    schema: field.schema && mapValues(field.schema, onetableField),
  };
}

function onetable(roots) {
  const isTable = (value) => typeof value.getCurrentSchema === "function" && isObject(value.schema?.definition);
  const isSchema = (value) => isObject(value.indexes?.primary) && isObject(value.models) && !value.definition;
  const found = search(roots, (value) => isTable(value) || isSchema(value));
  const tables = found.filter(isTable);
  const schemas = tables.length ? tables.map((table) => ({ ...table.schema.definition, table: table.name })) : found;
  return schemas.map((schema) => ({
    ...pick(schema, ["table", "indexes", "params"]),
    models: mapValues(schema.models, (model) => mapValues(model, onetableField)),
  }));
}

let result;
try {
  const roots = [];
  for (const path of modules) roots.push(await import(pathToFileURL(path).href));
  result = { found: { electrodb, onetable }[library](roots) };
} catch (error) {
  result = { error: String(error?.message ?? error) };
}
writeFileSync(output, JSON.stringify(result));
// The modules may have left a connection or a timer open.
process.exit(0);

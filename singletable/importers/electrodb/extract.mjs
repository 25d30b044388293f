// The models of ElectroDB's entities, as JSON.
import { isObject, mapValues, pick, present, regexp } from "../values.mjs";

const CONDITION_CALLS = 1000;

export const marker = "_instanceType";
export const className = "Entity";
export const mayHideModel = (code, bare) => bare.length === 0 || !/^\s*[\w$.]+\s*[,)]/.test(code);

function electrodbKey(key) {
  if (!key) return undefined;
  const spelt = key.composite !== undefined || key.template !== undefined;
  return pick(key, ["field", "composite", "template", "casing", "cast", ...(spelt ? [] : ["facets"])]);
}

// Calls a condition with each combination of likely values, since `&&` and `||` hide what follows them.
function attributesReadBy(condition, attributes) {
  const literals = [...String(condition).matchAll(/["'`]([^"'`]*)["'`]/g)].map((match) => match[1]);
  const likely = ({ type }) =>
    Array.isArray(type) ? type : ({ boolean: [true, false], number: [0, 1, 1e15] })[type] ?? ["a", ...literals];
  const read = new Set();
  const items = [{}];
  for (let at = 0; at < Math.min(items.length, CONDITION_CALLS); at++) {
    const item = { ...items[at] };
    const get = (_, name) => {
      if (Object.hasOwn(attributes, name) && !Object.hasOwn(item, name)) {
        read.add(name);
        for (const value of likely(attributes[name])) items.push({ ...item, [name]: value });
        item[name] = undefined;
      }
      return item[name];
    };
    try {
      condition(new Proxy({}, { get, has: (_, name) => get(_, name) !== undefined }));
    } catch {
      // What it read before it threw still counts.
    }
  }
  return [...read].sort();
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
            generated: typeof attribute.default === "function" && attribute.type === "string" ? true : undefined,
            set: present(attribute.set),
            validate: regexp(attribute.validate),
          },
    ),
    indexes: mapValues(schema.indexes, (index) => ({
      ...pick(index, ["index", "type", "scope", "collection", "projection"]),
      condition: present(index.condition),
      conditionReads: index.condition && attributesReadBy(index.condition, schema.attributes),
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

// A module from `singletable export electrodb` checks its keys on copies of its entities.
const isCopy = (entity) => entity.config?.table === "singletable-key-check";
export const isInstance = (value) => isObject(value.model?.prefixes) && isObject(value.model.original) && !isCopy(value);
export const isBare = (value) => typeof value.model?.entity === "string" && value.attributes && value.indexes;

export function describe(entities, bare) {
  // A bare model may be a draft that an entity extends, so it counts only where no entity has its name.
  const names = new Set(entities.map((entity) => entity.model.entity));
  return [
    ...bare.filter(({ model }) => !names.has(model.entity)).map(electrodbModel),
    ...entities.map((entity) => ({
      ...electrodbModel(entity.model.original),
      identifiers: entity.identifiers,
      samples: mapValues(entity.model.indexes, (_, pattern) => sample(entity, pattern)),
      table: entity.config?.table,
    })),
  ];
}

// The models of ElectroDB's entities and OneTable's tables, as JSON.
const DEPTH = 5;
const CONDITION_CALLS = 1000;

const isObject = (value) => typeof value === "object" && value !== null;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));
// A default may be a clock or a random id. Only that there is one matters, and the file must not change between runs.
const present = (value) => (value === undefined ? undefined : true);
const regexp = (value) => (value instanceof RegExp ? String(value) : typeof value === "string" ? value : undefined);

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
const isEntity = (value) => isObject(value.model?.prefixes) && isObject(value.model.original) && !isCopy(value);
const isModel = (value) => typeof value.model?.entity === "string" && value.attributes && value.indexes;

function electrodb(entities, bare) {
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

const isTable = (value) => typeof value.getCurrentSchema === "function" && isObject(value.schema?.definition);
const isSchema = (value) => isObject(value.indexes?.primary) && isObject(value.models) && !value.definition;
const OWN_MODELS = ["_Generic", "_Migration", "_Schema", "_Unique"];

// `addModel` and `new Model` leave the table's schema as it was.
function withAddedModels(table, constructed) {
  const { definition } = table.schema;
  const added = constructed.filter((each) => each.table === table && each.block && !OWN_MODELS.includes(each.name));
  const models = Object.fromEntries(added.filter(({ name }) => !definition.models?.[name]).map(({ name, block }) => [name, block.fields]));
  return { ...definition, models: { ...definition.models, ...models }, table: table.name };
}

function onetable(tables, bare, constructed) {
  const used = tables.map((table) => withAddedModels(table, constructed));
  const isUsed = (schema) => used.some(({ models }) => Object.keys(schema.models).every((name) => name in models));
  const schemas = [...used, ...bare.filter((schema) => !isUsed(schema))];
  return schemas.map((schema) => ({
    ...pick(schema, ["table", "indexes", "params"]),
    models: mapValues(schema.models, (model) => mapValues(model, onetableField)),
  }));
}

// `marker` is a property that the library's constructor assigns, and `className` is what a project constructs.
// `mayHideModel` judges the code after a `new className(` that never ran: it may only name a model that was found.
export const LIBRARIES = {
  electrodb: {
    marker: "_instanceType",
    className: "Entity",
    isInstance: isEntity,
    isBare: isModel,
    mayHideModel: (code, bare) => bare.length === 0 || !/^\s*[\w$.]+\s*[,)]/.test(code),
    describe: electrodb,
  },
  onetable: {
    marker: "typeField",
    className: "Table",
    isInstance: isTable,
    isBare: isSchema,
    mayHideModel: (code) => /^[^;]*\bmodels\s*:/.test(code),
    describe: onetable,
  },
};

// The schemas of OneTable's tables, as JSON.
import { isObject, mapValues, pick, present, regexp } from "../values.mjs";

export const marker = "typeField";
export const className = "Table";
export const mayHideModel = (code) => /^[^;]*\bmodels\s*:/.test(code);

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

export const isInstance = (value) => typeof value.getCurrentSchema === "function" && isObject(value.schema?.definition);
export const isBare = (value) => isObject(value.indexes?.primary) && isObject(value.models) && !value.definition;
const OWN_MODELS = ["_Generic", "_Migration", "_Schema", "_Unique"];

// `addModel` and `new Model` leave the table's schema as it was.
function withAddedModels(table, constructed) {
  const { definition } = table.schema;
  const added = constructed.filter((each) => each.table === table && each.block && !OWN_MODELS.includes(each.name));
  const models = Object.fromEntries(added.filter(({ name }) => !definition.models?.[name]).map(({ name, block }) => [name, block.fields]));
  return { ...definition, models: { ...definition.models, ...models }, table: table.name };
}

export function describe(tables, bare, constructed) {
  const used = tables.map((table) => withAddedModels(table, constructed));
  const isUsed = (schema) => used.some(({ models }) => Object.keys(schema.models).every((name) => name in models));
  const schemas = [...used, ...bare.filter((schema) => !isUsed(schema))];
  return schemas.map((schema) => ({
    ...pick(schema, ["table", "indexes", "params"]),
    models: mapValues(schema.models, (model) => mapValues(model, onetableField)),
  }));
}

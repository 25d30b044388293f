// Prints the parameters that the real ElectroDB builds for each model's item. It sends nothing.
const { marshall } = require("@aws-sdk/util-dynamodb");
const { Entity, Service } = require("electrodb");

const cases = JSON.parse(require("node:fs").readFileSync(0, "utf-8"));
const requests = [];

function add(operation, build) {
  let params;
  try {
    params = build().params();
  } catch {
    return; // The library refuses it, as it does an update of a read-only attribute.
  }
  for (const name of ["Item", "Key", "ExpressionAttributeValues"]) {
    if (params[name]) params[name] = marshall(params[name], { removeUndefinedValues: true });
  }
  requests.push([operation, params]);
}

const entities = cases.map(({ model }) => new Entity(model, { table: "app" }));
for (const [at, entity] of entities.entries()) {
  const { item } = cases[at];
  const pick = (names) => Object.fromEntries(names.map((name) => [name, item[name]]));
  add("PutItem", () => entity.put(item));
  add("UpdateItem", () => entity.upsert(item));
  add("GetItem", () => entity.get(item));
  add("DeleteItem", () => entity.delete(item));
  for (const name of Object.keys(item)) {
    add("UpdateItem", () => entity.patch(item).set(pick([name])));
    add("UpdateItem", () => entity.patch(item).remove([name]));
  }
  for (const [pattern, { pk, sk, collection }] of Object.entries(entity.model.indexes)) {
    const sorts = sk?.facets ?? [];
    for (let count = 0; count <= sorts.length; count++) {
      const given = pick(sorts.slice(0, count));
      add("Query", () => entity.query[pattern]({ ...pick(pk.facets), ...given }));
      for (const operator of count ? ["begins", "gt", "gte", "lt", "lte", "between"] : []) {
        add("Query", () => entity.query[pattern](pick(pk.facets))[operator](given, given));
      }
    }
    for (const name of [collection ?? []].flat()) {
      add("Query", () => new Service({ ...entities }, { table: "app" }).collections[name](pick(pk.facets)));
    }
  }
}
process.stdout.write(JSON.stringify(requests));

// For each case, what the real ElectroDB would write and send. A `condition` in the JSON becomes one that holds.
const { Entity, Service } = require("electrodb");

function attempt(action) {
  try {
    return action();
  } catch (error) {
    return { refused: error.message };
  }
}

function sent({ KeyConditionExpression: expression, ExpressionAttributeValues: values, ExpressionAttributeNames: names }) {
  const operator = expression.includes("begins_with") ? "begins_with" : expression.includes("#sk1") ? "=" : null;
  return { condition: [values[":pk"], operator, values[":sk1"] ?? null], names: Object.values(names) };
}

function run({ model, items, queries }) {
  for (const index of Object.values(model.indexes)) if (index.condition) index.condition = () => true;
  const { identifiers, ...rest } = model;
  const entity = new Entity(rest, { table: "table", identifiers });
  const collections = () => new Service({ entity }, { table: "table" }).collections;
  return {
    items: items.map((item) => attempt(() => entity.put(item).params().Item)),
    queries: queries.map(({ pattern, collection, values }) =>
      attempt(() => sent((pattern ? entity.query[pattern] : collections()[collection])(values).params())),
    ),
  };
}

const cases = JSON.parse(require("node:fs").readFileSync(0, "utf-8"));
process.stdout.write(JSON.stringify(cases.map((each) => attempt(() => run(each)))));

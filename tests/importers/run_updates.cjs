// Creates an item with the real library and updates it, on the local endpoint in the environment. Prints the item's
// index keys, and those of an item that is created with the updated values.
const { DynamoDBClient, GetItemCommand } = require("@aws-sdk/client-dynamodb");
const { unmarshall } = require("@aws-sdk/util-dynamodb");
const { Entity } = require("electrodb");
const { Table } = require("dynamodb-onetable");

const client = new DynamoDBClient({ region: process.env.AWS_DEFAULT_REGION });

function electrodb({ model, condition }) {
  if (condition) model.indexes.p.condition = new Function("item", `return ${condition}`);
  const entity = new Entity(model, { client, table: "app" });
  return { put: (item) => entity.put(item).go(), update: ({ id, ...set }) => entity.patch({ id }).set(set).go() };
}

function onetable({ schema }) {
  const model = new Table({ client, name: "app", partial: true, schema }).getModel("task");
  return { put: (item) => model.create(item, { exists: null }), update: (values) => model.update(values) };
}

async function main(given) {
  const { put, update } = given.schema ? onetable(given) : electrodb(given);
  const keys = async () => {
    const Key = { pk: { S: "k1" }, sk: { S: "t" } };
    const { Item } = await client.send(new GetItemCommand({ TableName: "app", Key }));
    const { gsi1pk, gsi1sk } = unmarshall(Item);
    return [gsi1pk ?? null, gsi1sk ?? null];
  };
  await put({ id: "1", ...given.item });
  await update({ id: "1", ...given.update });
  const updated = await keys();
  await put({ id: "1", ...given.item, ...given.update });
  return { updated, created: await keys() };
}

(async () => {
  const results = [];
  for (const each of JSON.parse(require("node:fs").readFileSync(0, "utf-8"))) {
    results.push(await main(each).catch((error) => ({ refused: error.message })));
  }
  process.stdout.write(JSON.stringify(results));
})();

// Puts each model's item with the real ElectroDB, on the local endpoint in the environment, and runs all its queries.
const { DynamoDBClient } = require("@aws-sdk/client-dynamodb");
const { Entity } = require("electrodb");

async function main({ table, cases }) {
  const client = new DynamoDBClient({ region: process.env.AWS_DEFAULT_REGION });
  const entities = cases.map(({ model }) => new Entity(model, { client, table }));
  for (const [at, entity] of entities.entries()) await entity.put(cases[at].item).go();
  const answers = {};
  for (const [at, entity] of entities.entries()) {
    for (const [pattern, { pk }] of Object.entries(entity.model.indexes)) {
      const values = Object.fromEntries(pk.facets.map((name) => [name, cases[at].item[name]]));
      const query = () => entity.query[pattern](values);
      answers[`${entity.model.entity}.${pattern}`] = await query()
        .go()
        .then(async ({ data }) => ({ returned: data.length, read: (await query().go({ data: "raw" })).data.ScannedCount }))
        .catch((error) => ({ failed: error.message }));
    }
  }
  process.stdout.write(JSON.stringify(answers));
}

main(JSON.parse(require("node:fs").readFileSync(0, "utf-8")));

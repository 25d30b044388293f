// Runs calls on the entities of a module against the local endpoint in the environment, and prints their results.
const { DynamoDBClient } = require("@aws-sdk/client-dynamodb");

async function main({ module, calls }) {
  const { service } = require(module);
  service.setClient(new DynamoDBClient({ region: process.env.AWS_DEFAULT_REGION }));
  const results = [];
  for (const { entity, query, collection, method, values, transaction, ...steps } of calls) {
    const start = (target) => (query ? target.query[query](values) : target[method](values));
    const chain = (target) => Object.entries(steps).reduce((sofar, [step, given]) => sofar[step](given), start(target));
    try {
      const request = collection
        ? service.collections[collection](values)
        : transaction
          ? service.transaction.write((entities) => [chain(entities[entity]).commit()])
          : chain(service.entities[entity]);
      results.push((await request.go()).data ?? null);
    } catch (error) {
      results.push({ refused: error.message });
    }
  }
  process.stdout.write(JSON.stringify(results));
}

main(JSON.parse(require("node:fs").readFileSync(0, "utf-8")));

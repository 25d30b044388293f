// Runs calls on the entities of a module against the local endpoint in the environment, and prints their results.
const { DynamoDBClient } = require("@aws-sdk/client-dynamodb");

async function main({ module, calls }) {
  const { service } = require(module);
  service.setClient(new DynamoDBClient({ region: process.env.AWS_DEFAULT_REGION }));
  const results = [];
  for (const { entity, query, collection, method, values, set, add, remove, composite } of calls) {
    try {
      const target = service.entities[entity];
      let chain = (collection ? service.collections[collection] : query ? target.query[query] : target[method].bind(target))(values);
      if (set) chain = chain.set(set);
      if (add) chain = chain.add(add);
      if (composite) chain = chain.composite(composite);
      if (remove) chain = chain.remove(remove);
      results.push((await chain.go()).data);
    } catch (error) {
      results.push({ refused: error.message });
    }
  }
  process.stdout.write(JSON.stringify(results));
}

main(JSON.parse(require("node:fs").readFileSync(0, "utf-8")));

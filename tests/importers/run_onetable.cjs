// For each schema, what the real OneTable would write and send, and the table that it would create.
const { DynamoDBClient } = require("@aws-sdk/client-dynamodb");
const { unmarshall } = require("@aws-sdk/util-dynamodb");
const { Table } = require("dynamodb-onetable");

// A date travels as {"date": "2025-01-10T12:00:00.000Z"}.
const revive = (_, value) => (typeof value?.date === "string" ? new Date(value.date) : value);

async function run({ schema, values, queries }) {
  const table = new Table({ client: new DynamoDBClient({}), name: "table", partial: true, schema });
  const model = table.getModel("Task");
  const { Item } = await model.create({ ...values }, { execute: false });
  const conditions = [];
  for (const query of queries) {
    const command = await model.find({ ...query.values }, { index: query.index, execute: false });
    const sent = unmarshall(command.ExpressionAttributeValues);
    const clauses = command.KeyConditionExpression.split(" and ").map((clause) => {
      const field = command.ExpressionAttributeNames[clause.match(/#\w+/)[0]];
      return [field, [clause.includes("begins_with") ? "begins_with" : "=", sent[clause.match(/:\w+/)[0]]]];
    });
    conditions.push(Object.fromEntries(clauses));
  }
  return { item: unmarshall(Item), conditions, table: table.getTableDefinition() };
}

const cases = JSON.parse(require("node:fs").readFileSync(0, "utf-8"), revive);
Promise.all(cases.map(run)).then((results) => process.stdout.write(JSON.stringify(results)));

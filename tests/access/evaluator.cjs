// Answers one line of JSON with another: iam-simulate's decision on a request under an identity policy.
const { runSimulation } = require("@cloud-copilot/iam-simulate");

(async () => {
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const { policy, action, resource, context } = JSON.parse(line);
    const request = {
      principal: "arn:aws:iam::111122223333:role/app",
      action,
      resource: { resource, accountId: "111122223333" },
      contextVariables: context,
    };
    const policies = { identityPolicies: [{ name: "app", policy }], serviceControlPolicies: [], resourceControlPolicies: [] };
    const answer = await runSimulation({ request, ...policies }, {});
    const ignored = answer.result?.ignoredContextKeys;
    console.log(JSON.stringify({ decision: answer.overallResult, errors: answer.errors, ignored }));
  }
})();

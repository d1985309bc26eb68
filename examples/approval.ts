// Asks you before a sub-agent's tool runs. Needs a provider's key in the environment.
import { createInterface } from "node:readline/promises";
import { defineTool, startNode } from "herdcall";
import { z } from "zod";

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  parameters: z.object({ orderId: z.string(), dollars: z.number() }),
  needsApproval: ({ dollars }) => dollars > 50,
  run: ({ orderId, dollars }) => `Refunded $${dollars} for ${orderId}.`,
});

await using node = await startNode({ namespace: "refunds", tools: [refund] });
const run = await node.spawn("Refund $120 for order A-17.");

const ended = new AbortController();
const announce = run.result().finally(() => ended.abort());

// While it waits, the run holds no slot. Any process could decide, even days later.
for await (const request of node.approvals({ sessionKey: run.childSessionKey, signal: ended.signal })) {
  using terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question(`Allow ${request.tool} ${JSON.stringify(request.arguments)}? (y/n) `);
  await node.decide(request.approvalId, { approve: answer === "y", by: "the operator" });
}
console.log((await announce).result);

// Embeds a node and gives its sub-agents a tool of your own. Needs a provider's key in the environment.
import { defineTool, startNode } from "herdcall";
import { z } from "zod";

const orders = [
  { customerId: "acme", orderId: "A-17", state: "shipped" },
  { customerId: "globex", orderId: "G-4", state: "held at customs" },
];

const findOrders = defineTool({
  name: "find_orders",
  description: "Find the customer's orders by id. An empty prefix finds all.",
  parameters: z.object({ prefix: z.string() }),
  idempotent: true,
  // The customer comes from the metadata, which no model can set.
  run: ({ prefix }, { metadata }) =>
    orders.filter(({ customerId, orderId }) => customerId === metadata.customerId && orderId.startsWith(prefix)),
});

// In the default namespace, a running `herdcall start` could take the run, and it lacks this tool.
await using node = await startNode({ namespace: "orders", tools: [findOrders] });
const run = await node.spawn({ task: "Where are my orders?", metadata: { customerId: "acme" } });
const { status, result } = await run.result();
console.log(`${status}: ${result}`);

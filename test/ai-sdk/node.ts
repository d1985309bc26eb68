// A node whose agent looks up an address and sends an email. It notes all that it does in a file, and hangs where
// a task tells it to, until a node with `resumes` takes over.
import { appendFileSync } from "node:fs";
import { startNode } from "@herdcall/node";
import { agentRunner } from "@herdcall/node/ai";
import { tool, ToolLoopAgent } from "ai";
import { z } from "zod";
import { CONFIG, scriptedModel } from "./model.ts";

const { nats, stateDir, resumes } = JSON.parse(process.argv[2]!);

async function note(task: string, what: string): Promise<string> {
  appendFileSync(`${stateDir}/notes`, `${task}: ${what}\n`);
  if (!resumes && task === `hang in ${what}`) await new Promise(() => {});
  return `did ${what}`;
}

const noting = (name: string) =>
  tool({ inputSchema: z.object({ task: z.string() }), execute: ({ task }) => note(task, name) });

const model = scriptedModel(async ({ prompt, results }) => {
  const task = prompt[0].content[0].text;
  await note(task, `model ${results.length + 1}`);
  return results.length < 2 ? [[["lookup", "email"][results.length]!, { task }]] : results[1].value;
});
const agent = new ToolLoopAgent({ model, tools: { lookup: noting("lookup"), email: noting("email") } });

await startNode({
  nats,
  stateDir,
  config: CONFIG,
  runners: { mailer: agentRunner(agent, { idempotent: ["lookup"] }) },
});
console.log("ready");

// Your own code as a durable agent, with steps and children. Needs no model.
import { commandRunner, type Runner, startNode } from "herdcall";

// A runner is called again from its start after each wait or crash. What has an id is done once, and then remembered.
const lead: Runner = async (run) => {
  const files = await run.step("plan", () => run.task.split(" "), { idempotent: true });
  const children = await Promise.all(files.map((file) => run.spawn(file, { task: file, agentId: "reviewer" })));
  const verdicts = (await run.wait(children)).map(({ result }) => result).join(", ");
  await run.step("email", () => console.log(`Emailed: ${verdicts}`));
  return `Reviewed ${files.length} files.`;
};

// Any program that reads a task on stdin and prints its result will do.
const reviewer = commandRunner({ command: "sed", args: ["s/$/ is fine/"] });

const config = { agents: { defaults: { subagents: { maxSpawnDepth: 2, allowAgents: ["reviewer"] } } } };
await using node = await startNode({ namespace: "reviews", config, runners: { lead, reviewer } });

const run = await node.spawn("api.ts db.ts", { sessionKey: "agent:lead:main" });
const { status, result, notes } = await run.result();
console.log(status === "success" ? result : notes);

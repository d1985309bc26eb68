// Gives agents that you already have a queue, stop, crash recovery and announces. Needs no model.
import { commandRunner, type Runner, startNode } from "herdcall";

/** Stands for your agent, in whatever framework. */
async function review(file: string, signal: AbortSignal): Promise<{ verdict: string; tokens: number }> {
  signal.throwIfAborted();
  return { verdict: `${file} is fine`, tokens: 120 };
}

const reviewer: Runner = async (run) => {
  // After a crash, the run starts again on some node with its last checkpoint.
  const verdicts = (run.checkpoint as string[] | undefined) ?? [];
  for (const file of run.task.split(" ").slice(verdicts.length)) {
    const { verdict, tokens } = await review(file, run.signal);
    verdicts.push(verdict);
    await run.reportUsage("acme/reviewer", { input: tokens });
    await run.saveCheckpoint(verdicts);
  }
  return verdicts.join(", ");
};

// Any program that reads a task on stdin and prints its result will do.
const shouter = commandRunner({ command: "tr", args: ["a-z", "A-Z"] });

await using node = await startNode({ runners: { reviewer, shouter } });

for (const agent of ["reviewer", "shouter"]) {
  const run = await node.spawn("api.ts db.ts", { sessionKey: `agent:${agent}:main` });
  const { result, stats } = await run.result();
  console.log(`${agent}: ${result} (${stats.totalTokens} tokens)`);
}

// Prints a line for everything that a running cluster spends, including what it spent while this was not running.
import { connect, type Metadata } from "herdcall/client";

/** A record can come again after a crash, so make `id` the primary key of your table. */
function bill(id: string, metadata: Metadata, { totalTokens, costUsd }: { totalTokens: number; costUsd?: number }) {
  console.log(JSON.stringify({ id, customerId: metadata.customerId, totalTokens, costUsd }));
}

await using herd = await connect();
const stopping = new AbortController();
process.once("SIGINT", () => stopping.abort());
const options = { durable: "billing", signal: stopping.signal };

async function billRuns() {
  // `stats` leaves out descendants, which have announces of their own, so nothing is counted twice.
  // A run whose session was purged still comes once, with its figures and metadata.
  for await (const run of herd.announces(options)) bill(run.runId, run.metadata, run.stats);
}

async function billTurns() {
  for await (const turn of herd.usage(options)) bill(turn.turnId, turn.metadata, turn);
}

await Promise.all([billRuns(), billTurns()]);

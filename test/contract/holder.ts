// A node in a process of its own, which holds every ticket that it gets and prints what happens to each.
import type { Taker, QueuedEntry } from "@herdcall/core";
import { natsNode } from "./worlds.ts";

const [url = "", namespace = ""] = process.argv.slice(2);
const node = await natsNode({ servers: [url] }, namespace);
const taker: Taker<QueuedEntry> = {
  room: () => 10,
  take(ticket) {
    ticket.onLapse(() => console.log("lapsed"));
    setImmediate(() => void node.journal.revision("agent:main:main").then(() => console.log("took")));
  },
};
node.tickets.lane("subagent", taker);
node.tickets.relay(taker);
process.stdin.on("end", () => process.exit()).resume();

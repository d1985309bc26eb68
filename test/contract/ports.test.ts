import { afterAll, beforeAll, describe } from "vitest";
import { approvalsContract } from "./approvals.ts";
import { busContract } from "./bus.ts";
import { filesContract } from "./files.ts";
import { journalContract } from "./journal.ts";
import { recordsContract } from "./records.ts";
import { ticketsContract } from "./tickets.ts";
import { valuesContract } from "./values.ts";
import { memoryWorld, natsWorld, type Nodes, type World } from "./worlds.ts";

describe.each([
  ["in memory", memoryWorld],
  ["one server", () => natsWorld(1)],
  ["three servers", () => natsWorld(3)],
])("%s", (_, open) => {
  let world: World;
  const nodes = { another: () => world.node() } as Nodes;

  beforeAll(async () => {
    world = await open();
    // Both find an empty store, and set it up at once.
    [nodes.a, nodes.b] = await Promise.all([world.node(), world.node()]);
  });

  afterAll(async () => {
    await Promise.all([nodes.a?.crash(), nodes.b?.crash()]);
    await world.close();
  });

  describe("journal", () => journalContract(nodes));
  describe("bus", () => busContract(nodes));
  describe("records", () => recordsContract(nodes));
  describe("tickets", () => ticketsContract(nodes));
  describe("approvals", () => approvalsContract(nodes));
  describe("values", () => valuesContract(nodes));
  describe("files", () => filesContract(nodes));
});

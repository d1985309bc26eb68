import {
  type Clock,
  type Host,
  type HostOptions,
  type Logger,
  startHost,
  type System,
  type Ticket,
  type QueuedEntry,
} from "@herdcall/core";
import { createSeededIds, type Hop, type MemoryConnection } from "@herdcall/core/testkit";
import type { AgentId } from "@herdcall/protocol";
import { settingsFor } from "./scenario.ts";
import type { Script } from "./script.ts";
import type { World } from "./world.ts";

/** Told of each await in a process, and of the message if it is one. What it returns replaces that message's fate. */
export type AwaitHook = (process: Process, hop: Hop) => number | "lost" | undefined;

/** A node or a client. */
export class Process {
  readonly id: string;
  readonly connection: MemoryConnection;
  readonly clock: Clock;
  readonly system: System;
  crashed = false;
  readonly #world: World;
  readonly #onAwait: AwaitHook;

  constructor(world: World, id: string, onAwait: AwaitHook) {
    this.#world = world;
    this.#onAwait = onAwait;
    this.id = id;
    this.connection = world.cluster.connect(id, (hop) => onAwait(this, hop) ?? world.dice.ms(8));
    this.clock = this.connection.clock;
    this.system = { clock: this.clock, ids: createSeededIds(world.dice.seed()), log: this.#logger() };
  }

  awaits(operation: string): void {
    this.#onAwait(this, { operation, direction: "out" });
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(ms, resolve));
  }

  crash(): void {
    this.crashed = true;
    this.connection.crash();
    for (const call of this.#world.seen.calls) if (call.node === this.id) call.endedAt ??= this.clock.now();
  }

  #logger(): Logger {
    const at = (level: string) => (fields: object, message: string) => {
      if (this.crashed) return;
      const errors = Object.values(fields).filter((value) => value instanceof Error);
      const bug = errors.find((error) => error.name !== "HerdcallError");
      if (bug) this.#world.errors.push(`${this.id} logged "${message}": ${bug.stack}`);
      this.#world.trace?.add(this.id, `${level}: ${message} ${errors.map((error) => error.message).join(" ")}`);
    };
    return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
  }
}

export class Node extends Process {
  readonly agents: readonly AgentId[];
  readonly host: Host;

  constructor(world: World, script: Script, agents: readonly AgentId[], onAwait: AwaitHook) {
    super(world, world.name("n"), onAwait);
    this.agents = agents;
    world.seen.hosts.set(this.id, agents);
    world.trace?.add(this.id, `starts, hosting ${agents.join(", ") || "nothing"}`);
    const { journal, tickets, bus, announces, archive, approvals, files, values } = this.connection;
    const noted = (ticket: Ticket<QueuedEntry>): Ticket<QueuedEntry> => {
      const { stored } = ticket.work;
      if (stored.type === "entry")
        world.seen.deliveries.push({ ticket: stored.entry.id, node: this.id, at: this.clock.now() });
      return ticket;
    };
    const ports: HostOptions = {
      journal,
      tickets: {
        ...tickets,
        lane: (lane, taker) =>
          tickets.lane(lane, { room: () => taker.room(), take: (ticket) => taker.take(noted(ticket)) }),
        adopt: (handle, work) => noted(tickets.adopt(handle, work)),
      },
      bus,
      announces,
      archive,
      approvals,
      files,
      values,
      ...this.system,
      nodeId: this.id,
      settings: settingsFor(world.scenario),
      hostedAgents: agents,
      maxTurns: world.scenario.maxTurns,
      models: script.models(this),
      workspaces: script.workspaces(this),
      runners: new Map([
        ["runner", script.runner(this)],
        ["durable", script.durableRunner(this)],
      ]),
      channels: new Map([["chat", script.chat(this)]]),
      observers: [],
      transcriptPath: (agentId, sessionId) => `${agentId}/${sessionId}.jsonl`,
    };
    this.host = startHost(world.options.sabotage?.(ports, world) ?? ports);
  }
}

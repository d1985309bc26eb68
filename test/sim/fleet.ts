import type { Hop } from "@herdcall/core/testkit";
import type { AgentId } from "@herdcall/protocol";
import { type AwaitHook, Node, type Process } from "./processes.ts";
import type { FaultKind } from "./scenario.ts";
import type { Script } from "./script.ts";
import type { World } from "./world.ts";

/** Longer than a lease, a call's timeout and an actor's idle time. */
const LONGEST_FAULT_MS = 60_000;

/** The nodes, and what befalls them. */
export class Fleet {
  readonly nodes = new Set<Node>();
  readonly #world: World;
  readonly #script: Script;
  readonly #faults: FaultKind[];
  /** The nodes that are frozen, cut off or draining. */
  readonly #troubled = new Set<Node>();
  #awaitsToFault: number;
  #fillings = 0;

  constructor(world: World, script: Script) {
    const { dice, scenario } = world;
    this.#world = world;
    this.#script = script;
    this.#faults = [...scenario.faults];
    this.#awaitsToFault = this.#countdown();
    for (let index = 0; index < scenario.nodes; index++)
      this.#start(index > 0 && dice.chance(0.15) ? [] : ["main", "runner", "durable"]);
    if (scenario.pinned) world.later(dice.ms(10_000), () => this.#visit());
    for (let count = 0; count < scenario.outages; count++) {
      world.later(dice.ms(scenario.callMs * 2), () => {
        world.outages++;
        world.fault({ kind: "outage" }, dice.pick([2000, 20_000, 200_000, 600_000]), () => world.outages--);
      });
    }
  }

  /** No further fault begins. */
  calm(): void {
    this.#faults.length = 0;
  }

  readonly onAwait: AwaitHook = (process, hop) => {
    if (this.#faults.length === 0 || --this.#awaitsToFault > 0) return undefined;
    const { dice, scenario } = this.#world;
    const kind = this.#faults.shift()!;
    this.#awaitsToFault = this.#countdown();
    this.#world.trace?.add(process.id, `is at ${hop.operation} (${hop.direction})`);
    if (kind === "lose" || kind === "delay") return this.#mislay(kind, process);

    const victim = process instanceof Node && dice.chance(0.8) ? process : dice.pick([...this.nodes]);
    if (dice.chance(0.25)) {
      this.#world.later(dice.ms(scenario.callMs), () => this.#strike(kind, victim));
      return undefined;
    }
    this.#strike(kind, victim);
    return dropsWithSender(kind, hop) && victim === process && dice.chance(0.5) ? "lost" : undefined;
  };

  #countdown(): number {
    const { dice, scenario } = this.#world;
    // Tenants bring several times the work.
    return dice.int(1, dice.pick([10, 60, scenario.tenants.length > 0 ? 800 : 200]));
  }

  #start(agents: readonly AgentId[]): Node {
    const node = new Node(this.#world, this.#script, agents, this.onAwait);
    this.nodes.add(node);
    return node;
  }

  /** The pinned agent's host comes, and may go and come back. */
  #visit(): void {
    const { dice } = this.#world;
    const node = this.#start(["pinned"]);
    if (dice.chance(0.5)) this.#world.later(dice.ms(5000), () => this.#strike("drain", node));
  }

  #mislay(kind: "lose" | "delay", process: Process): number | "lost" {
    const delayMs = this.#world.dice.pick([300, 3000, 6000, 20_000]);
    this.#world.trace?.add(process.id, kind === "lose" ? "loses that message" : "gets that message through late");
    this.#world.fault({ kind: "cut", node: process.id }, delayMs);
    return kind === "lose" ? "lost" : delayMs;
  }

  #strike(kind: Exclude<FaultKind, "lose" | "delay">, node: Node | undefined): void {
    const world = this.#world;
    const { dice, cluster } = world;
    const durationMs = dice.chance(0.5) ? dice.ms(LONGEST_FAULT_MS) : dice.int(1000, 30_000);
    switch (kind) {
      case "crash":
        return node && this.#crash(node, durationMs);
      case "crashAll":
        return this.nodes.forEach((each) => this.#crash(each, durationMs));
      case "freeze":
      case "cut":
      case "drain":
        if (!node || node.crashed || this.#troubled.has(node)) return;
        this.#troubled.add(node);
        return kind === "drain" ? this.#drain(node, durationMs) : this.#isolate(kind, node, durationMs);
      case "repeat": {
        const tickets = world.stored.filter(({ entry }) => entry.queue !== "none");
        for (const { entry, revision } of dice.some(tickets.slice(-8), 0.5)) cluster.repeat(entry.key, revision);
        return world.fault({ kind }, 0);
      }
      case "full":
        cluster.setFull(++this.#fillings > 0);
        return world.fault({ kind }, durationMs, () => cluster.setFull(--this.#fillings > 0));
      case "damage":
        return world.damageAnEntry();
      case "chat":
        this.#script.chatOutages++;
        return world.fault({ kind }, dice.pick([durationMs, 600_000]), () => this.#script.chatOutages--);
    }
  }

  #crash(node: Node, downMs: number): void {
    if (!this.nodes.delete(node)) return;
    node.crash();
    this.#world.fault({ kind: "crash", node: node.id }, downMs, () => this.#start(node.agents));
  }

  #isolate(kind: "freeze" | "cut", node: Node, durationMs: number): void {
    if (kind === "freeze") node.connection.freeze();
    else node.connection.cut(this.#world.dice.pick(["silent", "closed"]));
    this.#world.fault({ kind, node: node.id }, durationMs, () => {
      this.#troubled.delete(node);
      node.connection.thaw();
      node.connection.reconnect();
      if (kind === "cut" && !node.crashed) node.host.recheck();
    });
  }

  #drain(node: Node, downMs: number): void {
    const world = this.#world;
    const drainMs = world.dice.pick([0, 100, 10_000]);
    world.fault({ kind: "drain", node: node.id }, drainMs);
    // As a service manager would, kill it when it has exited or overstayed. The drain starts outside the await that set it off.
    const exit = (): void => this.#crash(node, downMs);
    node.clock.after(0, () => void node.host.drain(drainMs).then(exit));
    world.later(drainMs + 30_000, exit);
  }
}

/** Whether a message that is being sent as the fault strikes may go down with it. */
function dropsWithSender(kind: FaultKind, hop: Hop): boolean {
  return hop.direction === "out" && (kind === "crash" || kind === "crashAll" || kind === "cut");
}

import { type HostOptions, SUBAGENT_DEFAULTS } from "@herdcall/core";
import { createMemoryCluster, createSeededIds, type MemoryCluster, VirtualClock } from "@herdcall/core/testkit";
import type { Entry, RunSpec, SessionKey, Wait } from "@herdcall/protocol";
import { tenantOf, withAddresses } from "../checker/history.ts";
import type { Fault, Observations } from "../checker/index.ts";
import { Dice } from "./dice.ts";
import { CALL_TIMEOUT_MS, makeExtras, makeScenario, makeTenants, type Scenario } from "./scenario.ts";
import { describeEntry, Trace } from "./trace.ts";

export interface StoredEntry {
  readonly entry: Entry;
  readonly revision: number;
}

export interface SimOptions {
  /** Replaces parts of the seed's scenario. */
  readonly scenario?: Partial<Scenario>;
  readonly trace?: boolean;
  /** Sees each entry as it is stored, to bring about a race that chance seldom does. */
  onAppend?(stored: StoredEntry, world: World): void;
  /** Wraps each node's ports, to show that the checker notices when they are broken. */
  sabotage?(ports: HostOptions, world: World): HostOptions;
}

/** What one simulation's parts share. */
export class World {
  readonly options: SimOptions;
  readonly dice: Dice;
  readonly scenario: Scenario;
  readonly clock = new VirtualClock();
  readonly cluster: MemoryCluster;
  readonly trace: Trace | undefined;
  readonly seen: Omit<Observations, "end">;
  /** The latest run of each sub-agent session, by session id, with addresses for keys. */
  readonly specs = new Map<string, RunSpec>();
  /** The latest session at each address. */
  readonly sessionIds = new Map<SessionKey, string>();
  readonly stored: StoredEntry[] = [];
  /** What no fault excuses: a bug that the product logged, or a failure that it did not expect. */
  readonly errors: string[] = [];
  /** Client actions and faults that are not over. */
  pending = 0;
  /** The provider's outages that are going on. */
  outages = 0;
  /** While this is set, the agent `runner` does nothing but hold its slot for a while. */
  isProbing = false;
  /** Told of each wait as it is stored. */
  onWait: ((wait: Wait) => void) | undefined;
  #names = 0;
  #damagesDue = 0;

  constructor(seed: number, options: SimOptions) {
    this.options = options;
    this.dice = new Dice(seed);
    this.scenario = {
      ...makeScenario(this.dice),
      ...makeExtras(new Dice(-seed)),
      ...makeTenants(new Dice(seed + 2 ** 30)),
      ...options.scenario,
    };
    this.trace = options.trace ? new Trace(this.clock) : undefined;
    const quotas = { main: 4, subagent: this.scenario.quota };
    this.cluster = createMemoryCluster({
      clock: this.clock,
      quotas,
      ids: createSeededIds(this.dice.seed()),
      onAppend: (entry, revision) => this.#appended(entry, revision),
      onAnnounce: (announce) => {
        this.seen.announces.push({ announce, storedAt: this.clock.now() });
        this.trace?.add("store", `announce ${announce.runId}: ${announce.status}, ${announce.notes}`);
      },
    });
    const { runTimeoutSeconds, perMessage, maxSteps } = { ...SUBAGENT_DEFAULTS, ...this.scenario.subagents };
    this.seen = {
      quotas,
      maxChildren: this.scenario.subagents.maxChildrenPerAgent!,
      modelLimits: {
        callTimeoutMs: CALL_TIMEOUT_MS,
        runTimeoutMs: runTimeoutSeconds * 1000,
        stepsPerMessage: perMessage?.maxSteps ?? maxSteps,
      },
      provider: { patienceSeconds: this.scenario.patienceSeconds, maxConcurrent: this.scenario.maxConcurrent },
      slackMs: 1000,
      recoveryMs: 60_000,
      hosts: new Map(),
      faults: [],
      tenants: [],
      accepted: [],
      texts: [],
      stops: [],
      deletes: [],
      decisions: [],
      approvalLists: [],
      sightings: [],
      batches: [],
      calls: [],
      posts: [],
      entries: [],
      announces: [],
      deliveries: [],
      slots: [],
    };
  }

  /** A name that nothing else in this world has. */
  name(prefix: string): string {
    return `${prefix}${++this.#names}`;
  }

  /** Keeps the simulation going until the callback has run. */
  later(delayMs: number, callback: () => void): void {
    this.pending++;
    this.clock.after(delayMs, () => {
      this.pending--;
      callback();
    });
  }

  /** Keeps the simulation going until a user's work is done. */
  attend(name: string, work: Promise<unknown>): void {
    this.pending++;
    work.catch((error: Error) => this.errors.push(`${name} failed with ${error.stack}`)).finally(() => this.pending--);
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(ms, resolve));
  }

  /** Records a fault that lasts `durationMs`, and then heals it. */
  fault(what: Omit<Fault, "from" | "to">, durationMs: number, heal?: () => void): void {
    const from = this.clock.now();
    this.seen.faults.push({ ...what, from, to: from + durationMs });
    this.trace?.add(what.node ?? "store", `FAULT ${what.kind} for ${durationMs} ms ${what.key ?? ""}`);
    this.later(durationMs, () => {
      this.trace?.add(what.node ?? "store", `${what.kind} is over`);
      heal?.();
    });
  }

  /** Has any entry go bad: one that is stored already, or a later one before anyone reads it. */
  damageAnEntry(): void {
    const earlier = this.dice.chance(0.4) ? this.dice.pick(this.stored.slice(-12)) : undefined;
    if (earlier) this.damage(earlier);
    else this.#damagesDue++;
  }

  #appended(entry: Entry, revision: number): void {
    this.seen.entries.push({ entry, storedAt: this.clock.now() });
    this.stored.push({ entry, revision });
    for (const event of entry.events) {
      if (event.type === "childSpawned")
        this.specs.set(event.spec.sessionId, withAddresses(event.spec, tenantOf(entry.key)));
      if (event.type === "opened") this.sessionIds.set(entry.key, event.sessionId);
      if (event.type === "waitBegan") this.onWait?.(event.wait);
    }
    this.trace?.add("store", describeEntry(entry, revision));
    this.options.onAppend?.({ entry, revision }, this);
    if (this.#damagesDue > 0 && this.dice.chance(0.5)) {
      this.#damagesDue--;
      this.damage({ entry, revision });
    }
  }

  damage({ entry, revision }: StoredEntry): void {
    this.cluster.damage(entry.key, revision);
    this.fault({ kind: "damage", key: entry.key, entryId: entry.id }, 0);
  }
}

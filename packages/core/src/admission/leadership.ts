// Which node runs the scheduler. The others ask it every second whether it is there, and the first to miss it takes
// over from its checkpoint. Two that overlap do no harm, and the older one stops when it next fails to store its own.
import { addresses, errorMessage, Lane, TenantId } from "@herdcall/protocol";
import { z } from "zod";
import { ASK_TIMEOUT_MS } from "../api/router.ts";
import type { Cancel, SharedValues } from "../ports/index.ts";
import { isDueAgain, listRecords } from "../tenants/records.ts";
import type { Standings } from "../tenants/standings.ts";
import { Checkpoint, Scheduler, type SchedulerPorts, START } from "./scheduler.ts";
import { SeatList } from "./seats.ts";

const KEY = "scheduler";
const TICK_MS = 1000;
/** The tenants are listed for a deletion whose announcement was missed, or that is due to be repeated. */
const TICKS_PER_LISTING = 60;

const Lead = z.object({ nodeId: z.string(), checkpoint: Checkpoint });

/** What a node tells the scheduler: the lanes whose backlog it has added to, and the seats whose tickets it has taken or is done with. */
export const Notice = z
  .object({
    lanes: z.array(Lane),
    freed: z.array(z.object({ id: z.string(), backAt: z.number().optional() })),
    held: SeatList,
  })
  .partial();
export type Notice = z.infer<typeof Notice>;

/** How many turns wait for a seat in each lane, as of a second ago. */
export async function backlogLengths(values: SharedValues): Promise<Record<Lane, number>> {
  const { main, subagent } = Lead.optional().parse((await values.get(KEY)).value)?.checkpoint ?? START;
  return { main: main.length, subagent: subagent.length };
}

export interface LeadershipPorts extends SchedulerPorts {
  readonly nodeId: string;
  eraseTenant(id: TenantId, signal: AbortSignal): Promise<void>;
}

/** One node's time as the leader. */
class Term {
  readonly #ports: LeadershipPorts;
  readonly #scheduler: Scheduler;
  readonly #cancels: Cancel[];
  readonly #ending = new AbortController();
  /** The tenants being looked at, and whether each has changed again meanwhile. */
  readonly #erasing = new Map<TenantId, boolean>();
  #stored: { readonly text: string; readonly revision: number };
  #ticks = 0;

  constructor(ports: LeadershipPorts, standings: Standings, checkpoint: Checkpoint, revision: number) {
    const { bus, nodeId } = ports;
    const scheduler = new Scheduler(ports, standings, checkpoint);
    this.#ports = ports;
    this.#scheduler = scheduler;
    this.#stored = { text: JSON.stringify(checkpoint), revision };
    this.#cancels = [
      bus.serve(addresses.leader(nodeId), () => Promise.resolve({})),
      bus.subscribe(addresses.scheduler, (body) => {
        const { lanes = [], freed = [], held = {} } = Notice.safeParse(body).data ?? {};
        scheduler.started(held);
        for (const { id, backAt } of freed) scheduler.free(id, backAt);
        for (const lane of lanes) scheduler.wake(lane);
      }),
      bus.subscribe(addresses.tenantChanged, (body) => {
        const { data: id } = TenantId.safeParse(body);
        if (id === undefined) return;
        standings.forget(id);
        scheduler.tenantChanged(id);
        void this.#erase(id);
      }),
    ];
    bus.publish(addresses.newLeader, nodeId);
  }

  /** Says whether this node still leads. */
  async tick(): Promise<boolean> {
    this.#scheduler.tick();
    if (this.#ticks++ % TICKS_PER_LISTING === 0) this.#eraseAll().catch(() => (this.#ticks = 0));
    return this.store();
  }

  async store(): Promise<boolean> {
    const { values, nodeId } = this.#ports;
    const checkpoint = this.#scheduler.checkpoint();
    const text = JSON.stringify(checkpoint);
    if (text === this.#stored.text) return true;
    const revision = await values.set(KEY, { nodeId, checkpoint }, this.#stored.revision);
    if (revision !== undefined) this.#stored = { text, revision };
    return revision !== undefined;
  }

  end(): void {
    this.#ending.abort();
    this.#scheduler.close();
    for (const cancel of this.#cancels) cancel();
  }

  async #eraseAll(): Promise<void> {
    for await (const record of listRecords(this.#ports.values))
      if (record.state === "deleting" || isDueAgain(record, this.#ports.clock.now()))
        void this.#erase(record.tenant.id);
  }

  async #erase(id: TenantId): Promise<void> {
    if (this.#erasing.has(id)) return void this.#erasing.set(id, true);
    try {
      do {
        this.#erasing.set(id, false);
        await this.#ports.eraseTenant(id, this.#ending.signal);
      } while (this.#erasing.get(id) && !this.#ending.signal.aborted);
    } catch (error) {
      this.#ports.log.warn(
        { tenant: id, error: errorMessage(error) },
        "could not finish deleting a tenant; trying again",
      );
      this.#ticks = 0;
    }
    this.#erasing.delete(id);
  }
}

export class Leadership {
  readonly #ports: LeadershipPorts;
  readonly #standings: Standings;
  #term: Term | undefined;
  /** The other node that was last known to lead. */
  #leader: string | undefined;
  #cancelTick: Cancel | undefined;
  #isClosed = false;

  constructor(ports: LeadershipPorts, standings: Standings) {
    this.#ports = ports;
    this.#standings = standings;
    void this.#tick();
  }

  /** Stores the checkpoint on the way out, which spares the next scheduler some repeats. */
  close(): void {
    this.#isClosed = true;
    this.#cancelTick?.();
    this.#term?.store().catch(() => undefined);
    this.#term?.end();
  }

  async #tick(): Promise<void> {
    const { clock, log } = this.#ports;
    try {
      if (this.#term && !(await this.#term.tick())) {
        this.#term.end();
        this.#term = undefined;
      }
      if (!this.#term) await this.#follow();
    } catch (error) {
      log.debug({ error: errorMessage(error) }, "could not look after the scheduler; trying again");
    }
    if (!this.#isClosed) this.#cancelTick = clock.after(TICK_MS, () => void this.#tick());
  }

  async #isThere(leader: string | undefined): Promise<boolean> {
    return (
      leader !== undefined &&
      (await this.#ports.bus.request(addresses.leader(leader), {}, 2 * ASK_TIMEOUT_MS)).type === "reply"
    );
  }

  async #follow(): Promise<void> {
    const { values, nodeId } = this.#ports;
    if (await this.#isThere(this.#leader)) return;
    const { value, revision } = await values.get(KEY);
    const { nodeId: leader, checkpoint = START } = Lead.optional().parse(value) ?? {};
    const isNews = leader !== this.#leader;
    this.#leader = leader;
    if (this.#isClosed || (isNews && (await this.#isThere(leader)))) return;
    const won = await values.set(KEY, { nodeId, checkpoint }, revision);
    if (won === undefined || this.#isClosed) return;
    this.#leader = undefined;
    this.#term = new Term(this.#ports, this.#standings, checkpoint, won);
    await this.#term.tick();
  }
}

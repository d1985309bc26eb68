import {
  addresses,
  type Entry,
  errorMessage,
  isSubagentKey,
  type Lane,
  type SessionAddress,
  TenantId,
} from "@herdcall/protocol";
import { LRUCache } from "lru-cache";
import { Leadership, type LeadershipPorts, type Notice } from "../admission/leadership.ts";
import type { SeatList } from "../admission/seats.ts";
import type { Cancel, Stored } from "../ports/index.ts";
import type { TenantEraser } from "../tenants/erasure.ts";
import { keys } from "../tenants/records.ts";
import { Spending } from "../tenants/spending.ts";
import { Standings, TOLD_STANDING_MS } from "../tenants/standings.ts";
import type { Commit, HostOptions, Observer } from "./options.ts";

type Logged = Extract<Stored, { type: "entry" }>;

const FIRST_ENTRIES = { maxChars: 8 * 1024 * 1024, charsBesideTask: 2000 };

type Duties = Pick<LeadershipPorts, "letIn" | "setAside"> & { readonly eraser: TenantEraser };

interface Unsent {
  readonly lanes: Set<Lane>;
  readonly held: SeatList;
  readonly freed: NonNullable<Notice["freed"]>;
}

/** A node's part in having tenants. Until the cluster has one, it only looks now and then whether it does. */
export class Tenancy implements Observer {
  readonly standings: Standings;
  readonly spending: Spending;
  /** Whether the lanes are shared among tenants, so that every turn goes through the backlog. */
  isSharing = false;
  readonly #host: HostOptions;
  /** The seats of the turns whose tickets this node has. */
  readonly #held = new Map<string, SessionAddress>();
  /** New sub-agents' backlog entries that this node wrote or let in, in case their turns come to it. By address. */
  #firstEntries: LRUCache<SessionAddress, Logged> | undefined;
  readonly #cancels: Cancel[] = [];
  #duties: Duties | undefined;
  #leadership: Leadership | undefined;
  #unsent: Unsent | undefined;

  constructor(host: HostOptions) {
    this.#host = host;
    this.standings = new Standings(host, TOLD_STANDING_MS);
    this.spending = new Spending(host, this.standings);
  }

  start(duties: Duties): void {
    const { bus } = this.#host;
    this.#duties = duties;
    const onChange = (body: unknown): void => {
      const { data: id } = TenantId.safeParse(body);
      if (id === undefined) return;
      this.standings.forget(id);
      this.#beginSharing();
      duties.eraser.eraseWorkspaces(id).catch(this.#warn);
    };
    this.#cancels.push(bus.subscribe(addresses.tenantChanged, onChange));
    this.recheck();
  }

  /** Catches up on what this node may not have been told. */
  recheck(): void {
    if (this.isSharing) this.#duties?.eraser.eraseWorkspaces().catch(this.#warn);
    else this.#host.values.get(keys.hasTenants).then(({ value }) => value && this.#beginSharing(), this.#warn);
  }

  committed({ entry, revision, included = [], run }: Commit): void {
    const first = entry.queue === "backlog" ? ({ type: "entry", entry, revision } as const) : included[0];
    if (run && first?.entry.queue === "backlog" && first.entry.prev === 0 && entry.queue !== "none") {
      this.#firstEntries ??= new LRUCache({ maxSize: FIRST_ENTRIES.maxChars });
      this.#firstEntries.set(entry.key, first, { size: run.task.length + FIRST_ENTRIES.charsBesideTask });
    }
    if (entry.queue !== "backlog") return;
    this.#beginSharing();
    this.#notice().lanes.add(isSubagentKey(entry.key) ? "subagent" : "main");
  }

  /** A new sub-agent's log is only its entry in the backlog. Fetching that takes one request, where reading a log takes three. */
  async firstEntryBefore({ key, prev }: Entry, lane: Lane): Promise<Logged | undefined> {
    const known = this.#firstEntries?.peek(key);
    this.#firstEntries?.delete(key);
    const first = known?.revision === prev ? known : (await this.#host.tickets.backlogEntry(lane, prev))?.stored;
    return first?.type === "entry" && first.entry.prev === 0 ? first : undefined;
  }

  /** The function that it returns is for when this node is done with the ticket, and says whether the turn is too. */
  holdSeat(seat: string, address: SessionAddress): (isFree: boolean, backAt?: number) => void {
    this.#held.set(seat, address);
    this.#notice().held[seat] = address;
    return (isFree, backAt) => {
      this.#held.delete(seat);
      if (isFree) this.#notice().freed.push({ id: seat, backAt });
    };
  }

  /** Leaves the scheduling to other nodes. */
  resign(): void {
    this.#duties = undefined;
    this.#leadership?.close();
  }

  close(): void {
    for (const cancel of this.#cancels) cancel();
    this.spending.close();
  }

  #beginSharing(): void {
    const duties = this.#duties;
    if (this.isSharing || !duties) return;
    const { bus } = this.#host;
    this.isSharing = true;
    this.#cancels.push(
      this.spending.serve(),
      bus.subscribe(addresses.newLeader, () => this.#send({ held: Object.fromEntries(this.#held) })),
    );
    const eraseTenant: LeadershipPorts["eraseTenant"] = (id, signal) => duties.eraser.erase(id, signal);
    this.#leadership = new Leadership({ ...this.#host, ...duties, eraseTenant }, this.standings);
    this.recheck();
  }

  /** All that happens in one turn of the event loop goes out as one message. */
  #notice(): Unsent {
    if (this.#unsent) return this.#unsent;
    const unsent: Unsent = (this.#unsent = { lanes: new Set(), held: {}, freed: [] });
    this.#host.clock.after(0, () => {
      this.#unsent = undefined;
      this.#send({ ...unsent, lanes: [...unsent.lanes] });
    });
    return unsent;
  }

  #send(notice: Notice): void {
    this.#host.bus.publish(addresses.scheduler, notice);
  }

  readonly #warn = (error: unknown): void => {
    this.#host.log.debug({ error: errorMessage(error) }, "could not catch up with the tenants; trying again later");
  };
}

import { addresses, errorMessage, isSubagentKey, type Lane, type SessionAddress, TenantId } from "@herdcall/protocol";
import { Leadership, type LeadershipPorts, type Notice } from "../admission/leadership.ts";
import type { SeatList } from "../admission/seats.ts";
import type { Cancel } from "../ports/index.ts";
import type { TenantEraser } from "../tenants/erasure.ts";
import { keys } from "../tenants/records.ts";
import { Spending } from "../tenants/spending.ts";
import { Standings } from "../tenants/standings.ts";
import type { Commit, HostOptions, Observer } from "./options.ts";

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
  readonly #cancels: Cancel[] = [];
  #duties: Duties | undefined;
  #leadership: Leadership | undefined;
  #unsent: Unsent | undefined;

  constructor(host: HostOptions) {
    this.#host = host;
    this.standings = new Standings(host);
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

  committed({ entry }: Commit): void {
    if (entry.queue !== "backlog") return;
    this.#beginSharing();
    this.#notice().lanes.add(isSubagentKey(entry.key) ? "subagent" : "main");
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

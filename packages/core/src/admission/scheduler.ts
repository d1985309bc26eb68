// A lane is first in, first out, so fairness has to come before it. Once a cluster has tenants, every turn goes into a
// backlog, and one node lets turns into the lanes, never many more than can run. The lane's quota still decides how
// many do run, so a scheduler that miscounts can only be unfair or slow. It must never drop an entry: nothing offers it again.
import { errorMessage, Lane, type Replies, type SessionAddress, type TenantId } from "@herdcall/protocol";
import { z } from "zod";
import { askHolder } from "../api/holders.ts";
import { backoffMs } from "../common/backoff.ts";
import { oneAtATime } from "../common/concurrency.ts";
import { isOverCap, type Standing } from "../common/standing.ts";
import { sleep } from "../common/waiting.ts";
import type { QueuedEntry, Revision, Store, Stored, System, Tickets } from "../ports/index.ts";
import { type Standings, TOLD_STANDING_MS } from "../tenants/standings.ts";
import { FairQueue, type Owner } from "./fair-queue.ts";
import { type Seat, type SeatList, Seats } from "./seats.ts";

/** Seats for each slot. The extra ones keep the lane full, and are few enough for a newcomer to start in the next round. */
const SEATS_PER_SLOT = 1.75;
/** The share of a lane's seats that one owner may get in a row. Its turns then end together, and their parent stores them in one write. */
const IN_A_ROW = 1 / 64;
/** A seat is freed by a notice, which can be lost. So those that have been held this long are checked, a few at a time. */
const CHECK = { afterMs: 5000, perTick: 200 };
const RETRY_BACKOFF = { firstMs: 100, maxMs: 2000 };

/** How far a lane's backlog has been read, how long it is, and where the backlog of each owner that has one begins. */
const Position = z.object({ read: z.number(), length: z.number(), oldest: z.array(z.tuple([z.string(), z.number()])) });
export const Checkpoint = z.record(Lane, Position);
export type Checkpoint = z.infer<typeof Checkpoint>;

export const START: Checkpoint = {
  main: { read: 0, length: 0, oldest: [] },
  subagent: { read: 0, length: 0, oldest: [] },
};

export interface SchedulerPorts extends Pick<Store, "values" | "bus">, System {
  readonly tickets: Tickets;
  /** With the backlog entry, if it is at hand, to spare the session a read of its log. */
  letIn(address: SessionAddress, seat: string, stored?: Extract<Stored, { type: "entry" }>): Promise<Replies["letIn"]>;
  setAside(work: QueuedEntry): Promise<void>;
}

interface Backlog {
  readonly queue: FairQueue;
  readonly readOn: () => Promise<void>;
  read: Revision;
  /** While the backlogs that the scheduler began with are being read again: their owners' new entries, which go after those. */
  heldBack: Map<Owner, Revision[]> | undefined;
  maxSeats: number;
  /** Taken from the queue, and not yet let in. */
  readonly underWay: Map<Revision, Owner>;
}

export class Scheduler {
  readonly #ports: SchedulerPorts;
  readonly #standings: Standings;
  readonly #begunWith: Checkpoint;
  readonly #backlogs: Readonly<Record<Lane, Backlog>>;
  readonly #seats: Seats;
  readonly #known = new Map<TenantId, { standing?: Standing; readonly at: number }>();
  /** By owner, when each of its turns that are in a provider's queue is due back. */
  readonly #awayUntil = new Map<Owner, number[]>();
  readonly #closing = new AbortController();
  #isFillDue = false;

  constructor(ports: SchedulerPorts, standings: Standings, checkpoint: Checkpoint) {
    this.#ports = ports;
    this.#standings = standings;
    this.#begunWith = checkpoint;
    const backlog = (lane: Lane): Backlog => ({
      queue: new FairQueue(),
      readOn: oneAtATime(() => this.#read(lane).catch(this.#warn)),
      read: checkpoint[lane].read,
      maxSeats: 0,
      heldBack:
        checkpoint[lane].oldest.length > 0 ? new Map(checkpoint[lane].oldest.map(([owner]) => [owner, []])) : undefined,
      underWay: new Map(),
    });
    this.#backlogs = { main: backlog("main"), subagent: backlog("subagent") };
    this.#seats = new Seats(ports, { main: this.#backlogs.main.queue, subagent: this.#backlogs.subagent.queue });
    for (const lane of Lane.options) void this.#readOldBacklogs(lane);
  }

  /** A turn has gone into this lane's backlog. */
  wake(lane: Lane): void {
    void this.#backlogs[lane].readOn();
  }

  /** With `backAt`, the turn has left its seat for a place in its provider's queue, and is due back then. */
  free(id: string, backAt?: number): void {
    const seat = this.#seats.find(id);
    if (!seat) return;
    if (backAt !== undefined && seat.lane === "subagent")
      this.#awayUntil.set(seat.owner, [...(this.#awayUntil.get(seat.owner) ?? []), backAt]);
    this.#free(seat);
  }

  started(seats: SeatList): void {
    this.#seats.started(seats);
  }

  tenantChanged(id: TenantId): void {
    if (this.#known.delete(id)) this.#refresh(id);
  }

  /** Does all that no notice may have prompted. */
  tick(): void {
    const { clock, tickets } = this.#ports;
    const now = clock.now();
    for (const lane of Lane.options) {
      this.wake(lane);
      tickets.quota(lane).then((quota) => {
        this.#backlogs[lane].maxSeats = Math.floor(quota * SEATS_PER_SLOT);
        this.#fillSoon();
      }, this.#warn);
    }
    const waiting = new Set(
      Lane.options.flatMap((lane) => Array.from(this.#backlogs[lane].queue.oldest(), ([owner]) => owner)),
    );
    for (const [id, { at }] of this.#known)
      if (now - at >= TOLD_STANDING_MS && !waiting.has(id)) this.#known.delete(id);
    for (const owner of waiting) this.#refresh(owner);
    const doubtful = [...this.#seats.all()].filter(({ confirmedAt = now }) => now - confirmedAt >= CHECK.afterMs);
    for (const seat of doubtful
      .toSorted((a, b) => (a.confirmedAt ?? 0) - (b.confirmedAt ?? 0))
      .slice(0, CHECK.perTick)) {
      seat.confirmedAt = now;
      this.#ask(seat).catch(this.#warn);
    }
  }

  /** Where another scheduler would have to begin. Beginning too early only repeats requests that change nothing. */
  checkpoint(): Checkpoint {
    const position = (lane: Lane): Checkpoint[Lane] => {
      const { queue, read, heldBack, underWay } = this.#backlogs[lane];
      if (heldBack) return this.#begunWith[lane];
      const oldest = new Map(queue.oldest());
      for (const [revision, owner] of underWay) oldest.set(owner, Math.min(revision, oldest.get(owner) ?? Infinity));
      return { read, length: queue.length, oldest: [...oldest] };
    };
    return { main: position("main"), subagent: position("subagent") };
  }

  close(): void {
    this.#closing.abort();
  }

  async #read(lane: Lane): Promise<void> {
    const backlog = this.#backlogs[lane];
    for await (const { revision, tenant: owner = "" } of this.#ports.tickets.backlog(lane, backlog.read)) {
      if (this.#closing.signal.aborted) return;
      backlog.read = revision;
      if (backlog.heldBack?.get(owner)?.push(revision) === undefined) this.#add(lane, owner, revision);
    }
  }

  /** This may take a while, as one tenant's old backlog lies among all that others have run since. */
  async #readOldBacklogs(lane: Lane): Promise<void> {
    const backlog = this.#backlogs[lane];
    const { read, oldest } = this.#begunWith[lane];
    if (oldest.length === 0) return;
    const firstOf = new Map(oldest);
    let after = oldest.reduce((least, [, revision]) => Math.min(least, revision - 1), read);
    await this.#untilDone(async () => {
      for await (const { revision, tenant: owner = "" } of this.#ports.tickets.backlog(lane, after)) {
        if (revision > read || this.#closing.signal.aborted) return;
        if (revision >= (firstOf.get(owner) ?? Infinity)) this.#add(lane, owner, revision);
        after = revision;
      }
    });
    for (const [owner, revisions] of backlog.heldBack ?? [])
      for (const revision of revisions) this.#add(lane, owner, revision);
    backlog.heldBack = undefined;
  }

  #add(lane: Lane, owner: Owner, revision: Revision): void {
    this.#backlogs[lane].queue.add(owner, revision);
    this.#refresh(owner);
    this.#fillSoon();
  }

  /** Once for all that has happened in this turn of the event loop. */
  #fillSoon(): void {
    if (this.#isFillDue) return;
    this.#isFillDue = true;
    this.#ports.clock.after(0, () => {
      this.#isFillDue = false;
      // Root turns go first, as both lanes share a tenant's `maxConcurrent`.
      for (const lane of ["main", "subagent"] as const) this.#fill(lane);
    });
  }

  #fill(lane: Lane): void {
    const { queue, maxSeats, underWay } = this.#backlogs[lane];
    const now = this.#ports.clock.now();
    const weightOf = (owner: Owner): number | undefined =>
      lane === "subagent" && this.#hasManyAway(owner, now) ? undefined : this.#weightOf(owner, now);
    let [last, inARow] = ["", Infinity];
    while (queue.seats < maxSeats && !this.#closing.signal.aborted) {
      const more = inARow < maxSeats * IN_A_ROW && weightOf(last) !== undefined ? queue.takeMore(last) : undefined;
      const next = more ?? queue.take(now, weightOf);
      if (!next) return;
      const { owner, revision } = next;
      [last, inARow] = [owner, more ? inARow + 1 : 1];
      const limit = this.#known.get(owner)?.standing?.tenant?.maxConcurrent;
      underWay.set(revision, owner);
      const seat = this.#seats.reserve(lane, owner);
      // A try that fails may have let the turn in, so the seat is kept until there is an answer.
      void this.#untilDone(async () => {
        await this.#admit(seat, revision, limit);
        underWay.delete(revision);
      });
    }
  }

  /** A provider's queue is first come, first served. So a backlog stays here, and does not all move into that. */
  #hasManyAway(owner: Owner, now: number): boolean {
    const away = this.#awayUntil.get(owner)?.filter((at) => at > now) ?? [];
    if (away.length > 0) this.#awayUntil.set(owner, away);
    else this.#awayUntil.delete(owner);
    return away.length >= this.#backlogs.subagent.maxSeats / SEATS_PER_SLOT;
  }

  #weightOf(owner: Owner, now: number): number | undefined {
    if (owner === "") return 1;
    const standing = this.#known.get(owner)?.standing;
    if (!standing || standing.isDeleting || isOverCap(standing, now)) return undefined;
    // What is left of a deleted tenant's backlog is let through, to be found stale.
    const { weight = 1, maxConcurrent = Infinity } = standing.tenant ?? {};
    return this.#seats.countOf(owner) < maxConcurrent ? weight : undefined;
  }

  /** Reads the tenant, unless that was done lately. Until it has been read at all, it gets no seat. */
  #refresh(owner: Owner): void {
    const [known, now] = [this.#known.get(owner), this.#ports.clock.now()];
    if (owner === "" || (known && now - known.at < TOLD_STANDING_MS)) return;
    const reading = { standing: known?.standing, at: now };
    this.#known.set(owner, reading);
    this.#standings.of(owner).then((standing) => {
      reading.standing = standing;
      this.#fillSoon();
    }, this.#warn);
  }

  async #untilDone(work: () => Promise<void>): Promise<void> {
    const { clock, ids } = this.#ports;
    const { signal } = this.#closing;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        return await work();
      } catch (error) {
        this.#warn(error);
        await sleep(clock, backoffMs(RETRY_BACKOFF, failures, ids.random()), signal);
      }
    }
  }

  async #admit(seat: Seat, revision: Revision, limit: number | undefined): Promise<void> {
    const { lane, owner } = seat;
    const work = await this.#ports.tickets.backlogEntry(lane, revision);
    if (work?.stored.type === "newer")
      throw new Error("A turn was written by a newer version of Herdcall. Upgrade this node.");
    if (work?.stored.type !== "entry") {
      if (work) await this.#ports.setAside(work);
      return this.#free(seat);
    }
    const { id, key: address } = work.stored.entry;
    const adopted = this.#seats.find(id);
    if (adopted && adopted !== seat) {
      await this.#ask(adopted, work.stored);
      return this.#free(seat);
    }
    this.#seats.name(seat, id, address);
    if (await this.#seats.claim(seat, limit)) return this.#ask(seat, work.stored);
    this.#backlogs[lane].queue.putBack(owner, revision);
    this.#free(seat);
  }

  /** Lets the seat's turn in, if that has yet to happen, and frees the seat if the turn has no more use for it. */
  async #ask(seat: Seat, stored?: Extract<Stored, { type: "entry" }>): Promise<void> {
    const { bus, clock } = this.#ports;
    if (!seat.turn) return;
    const { isSeated, holder } = await this.#ports.letIn(seat.turn.address, seat.turn.id, stored);
    seat.confirmedAt = clock.now();
    if (isSeated) return;
    // A turn that was stopped may still have a call open.
    if (holder) await askHolder(bus, holder, { abort: true });
    this.#free(seat);
  }

  #free(seat: Seat): void {
    this.#seats.free(seat);
    this.#fillSoon();
  }

  readonly #warn = (error: unknown): void => {
    if (!this.#closing.signal.aborted)
      this.#ports.log.debug({ error: errorMessage(error) }, "could not let turns in; trying again");
  };
}

import { isSubagentKey, type Lane, type SessionAddress, splitAddress } from "@herdcall/protocol";
import { z } from "zod";
import { oneAtATime } from "../common/concurrency.ts";
import { updateValue } from "../common/values.ts";
import type { Store, System } from "../ports/index.ts";
import { keys } from "../tenants/records.ts";
import type { FairQueue, Owner } from "./fair-queue.ts";

/** The sessions that have seats, by the id of the backlog entry that each was given for. */
export const SeatList = z.record(z.string(), z.string());
export type SeatList = z.infer<typeof SeatList>;

/** A turn's place in its lane, from when the scheduler picks it until its ticket is acknowledged. */
export interface Seat {
  readonly lane: Lane;
  readonly owner: Owner;
  /** When a node took its ticket. */
  startedAt?: number;
  /** Known once its backlog entry has been read. */
  turn?: { readonly id: string; readonly address: SessionAddress };
  /** When its session last said that it still has it. Absent until the turn has been let in. */
  confirmedAt?: number;
  /** It counts against its tenant's `maxConcurrent`. */
  isClaimed?: boolean;
}

interface Claims {
  readonly wanted: Map<Seat, number>;
  /** Seats that the stored list still has. */
  readonly freed: Set<string>;
  readonly write: () => Promise<void>;
}

/**
 * The seats that this scheduler knows of. Those of a tenant with a `maxConcurrent` are also stored, by compare-and-set,
 * before their turns are let in. So that limit is exact even when one scheduler follows another, or two overlap.
 */
export class Seats {
  readonly #ports: Pick<Store, "values"> & System;
  readonly #queues: Readonly<Record<Lane, FairQueue>>;
  readonly #byOwner = new Map<Owner, Set<Seat>>();
  readonly #byId = new Map<string, Seat>();
  readonly #claims = new Map<Owner, Claims>();

  constructor(ports: Pick<Store, "values"> & System, queues: Readonly<Record<Lane, FairQueue>>) {
    this.#ports = ports;
    this.#queues = queues;
  }

  countOf(owner: Owner): number {
    return this.#byOwner.get(owner)?.size ?? 0;
  }

  find(id: string): Seat | undefined {
    return this.#byId.get(id);
  }

  all(): IterableIterator<Seat> {
    return this.#byId.values();
  }

  reserve(lane: Lane, owner: Owner): Seat {
    const seat = { lane, owner };
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set()).add(seat));
    this.#queues[lane].seat(owner);
    return seat;
  }

  name(seat: Seat, id: string, address: SessionAddress): void {
    seat.turn = { id, address };
    this.#byId.set(id, seat);
  }

  /** Takes on seats that another scheduler gave out. Each is soon checked with its session. */
  #adopt(list: SeatList): void {
    for (const [id, address] of Object.entries(list)) {
      if (this.#byId.has(id)) continue;
      const seat = this.reserve(isSubagentKey(address) ? "subagent" : "main", splitAddress(address).tenant ?? "");
      this.name(Object.assign(seat, { confirmedAt: 0, isClaimed: true }), id, address);
    }
  }

  /** Nodes have the tickets of these seats. */
  started(list: SeatList): void {
    this.#adopt(list);
    for (const seat of Object.keys(list).flatMap((id) => this.#byId.get(id) ?? [])) {
      seat.confirmedAt = this.#ports.clock.now();
      if (seat.startedAt === undefined) this.#queues[seat.lane].start(seat.owner, (seat.startedAt = seat.confirmedAt));
    }
  }

  free(seat: Seat): void {
    const { lane, owner, startedAt, turn, isClaimed } = seat;
    const own = this.#byOwner.get(owner);
    if (!own?.delete(seat)) return;
    if (own.size === 0) this.#byOwner.delete(owner);
    if (turn) this.#byId.delete(turn.id);
    if (turn && isClaimed) this.#claims.get(owner)?.freed.add(turn.id);
    this.#queues[lane].unseat(owner, this.#ports.clock.now(), startedAt);
  }

  /** Says whether the seat is within the limit. The claims that pile up meanwhile share one write. */
  async claim(seat: Seat, limit: number | undefined): Promise<boolean> {
    const { owner } = seat;
    if (limit === undefined) {
      this.#claims.delete(owner);
      return (seat.isClaimed = true);
    }
    const claims: Claims = this.#claims.get(owner) ?? {
      wanted: new Map(),
      freed: new Set(),
      write: oneAtATime(() => this.#write(owner, claims)),
    };
    this.#claims.set(owner, claims);
    claims.wanted.set(seat, limit);
    await claims.write();
    return seat.isClaimed === true;
  }

  async #write(owner: Owner, claims: Claims): Promise<void> {
    const wanted = new Map(claims.wanted);
    claims.wanted.clear();
    let [granted, dropped]: [Seat[], string[]] = [[], []];
    await updateValue(this.#ports.values, `${keys.seats(owner)}.list`, (value): SeatList => {
      const stored = SeatList.parse(value ?? {});
      dropped = [...claims.freed];
      this.#adopt(Object.fromEntries(Object.entries(stored).filter(([id]) => !claims.freed.has(id))));
      const seats = [...(this.#byOwner.get(owner) ?? [])];
      const taken = seats.filter(({ isClaimed, turn }) => isClaimed || (turn && turn.id in stored));
      for (const seat of seats) if (!taken.includes(seat) && taken.length < (wanted.get(seat) ?? 0)) taken.push(seat);
      granted = taken;
      return Object.fromEntries(taken.flatMap(({ turn }) => (turn ? [[turn.id, turn.address]] : [])));
    });
    for (const seat of granted) seat.isClaimed = true;
    for (const id of dropped) claims.freed.delete(id);
  }
}

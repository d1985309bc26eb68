import type { Revision } from "../ports/index.ts";

/** A tenant's id, or `""` for all the work that has no tenant. */
export type Owner = string;

/** The weight of the latest turn in the average time for which a slot is held. */
const LATEST_SHARE = 0.05;

interface Share {
  /** Its backlog, oldest first, from `head` on. */
  revisions: Revision[];
  head: number;
  seats: number;
  /** The seats whose turns have a slot. */
  running: number;
  weight: number;
  /** The time for which it has held slots, divided by its weight, as of `at`. */
  served: number;
  at: number;
  /** Whether it wanted a seat, and could have had one, the last time that one was given out. */
  isContending: boolean;
}

/**
 * One lane's backlogs, and the rule for whose turn is next. A seat is a place in the lane, queued or running.
 *
 * The next seat goes to the owner that would have had the least time in slots for its weight, if each of its seats
 * were to run for the average time. So slots are shared by weight from moment to moment, and over time even where they do
 * not divide evenly. An owner that begins to contend starts level with the one in front: it gets no credit for having
 * been idle, and has no debt from having had the lane to itself.
 */
export class FairQueue {
  readonly #shares = new Map<Owner, Share>();
  #averageMs = 1000;
  #seats = 0;

  get seats(): number {
    return this.#seats;
  }

  get length(): number {
    return this.#shares.values().reduce((sum, { revisions, head }) => sum + revisions.length - head, 0);
  }

  add(owner: Owner, revision: Revision): void {
    this.#shareOf(owner).revisions.push(revision);
  }

  /** Returns an entry that was taken to its place in the backlog. */
  putBack(owner: Owner, revision: Revision): void {
    const share = this.#shareOf(owner);
    const later = share.revisions.findIndex((other, i) => i >= share.head && other > revision);
    share.revisions.splice(later < 0 ? share.revisions.length : later, 0, revision);
  }

  /** `weightOf` gives nothing for an owner that may not have a seat now. */
  take(now: number, weightOf: (owner: Owner) => number | undefined): { owner: Owner; revision: Revision } | undefined {
    const newcomers: [Owner, Share][] = [];
    let best: { owner: Owner; share: Share; rank: number } | undefined;
    const consider = (owner: Owner, share: Share): void => {
      const rank = share.served + (share.seats * this.#averageMs) / share.weight;
      if (!best || rank < best.rank) best = { owner, share, rank };
    };
    for (const [owner, share] of this.#shares) {
      accrue(share, now);
      const weight = share.head < share.revisions.length ? weightOf(owner) : undefined;
      share.weight = weight ?? share.weight;
      if (weight === undefined) share.isContending = false;
      else if (share.isContending) consider(owner, share);
      else newcomers.push([owner, share]);
    }
    const level = best?.share.served ?? 0;
    for (const [owner, share] of newcomers) {
      Object.assign(share, { served: level, isContending: true });
      // A tie goes to whoever has contended for longer.
      this.#shares.delete(owner);
      this.#shares.set(owner, share);
      consider(owner, share);
    }
    return best && { owner: best.owner, revision: takeOldest(best.share) };
  }

  /** The owner's next entry, whoever is due. */
  takeMore(owner: Owner): { owner: Owner; revision: Revision } | undefined {
    const share = this.#shareOf(owner);
    return share.head < share.revisions.length ? { owner, revision: takeOldest(share) } : undefined;
  }

  seat(owner: Owner): void {
    this.#shareOf(owner).seats++;
    this.#seats++;
  }

  /** One of its seats has got a slot. */
  start(owner: Owner, now: number): void {
    const share = this.#shareOf(owner);
    accrue(share, now);
    share.running++;
  }

  unseat(owner: Owner, now: number, startedAt: number | undefined): void {
    const share = this.#shareOf(owner);
    accrue(share, now);
    share.seats--;
    this.#seats--;
    // No turn is free, however short.
    share.served += 1 / share.weight;
    if (startedAt !== undefined) {
      share.running--;
      this.#averageMs += (Math.max(1, now - startedAt) - this.#averageMs) * LATEST_SHARE;
    }
    if (share.seats === 0 && share.head === share.revisions.length) this.#shares.delete(owner);
  }

  /** The oldest entry of each backlog that is not empty. */
  *oldest(): Generator<[Owner, Revision]> {
    for (const [owner, { revisions, head }] of this.#shares) {
      const revision = revisions[head];
      if (revision !== undefined) yield [owner, revision];
    }
  }

  #shareOf(owner: Owner): Share {
    const share = this.#shares.get(owner) ?? {
      revisions: [],
      head: 0,
      seats: 0,
      running: 0,
      weight: 1,
      served: 0,
      at: 0,
      isContending: false,
    };
    this.#shares.set(owner, share);
    return share;
  }
}

function accrue(share: Share, now: number): void {
  share.served += (share.running * Math.max(0, now - share.at)) / share.weight;
  share.at = now;
}

function takeOldest(share: Share): Revision {
  const revision = share.revisions[share.head++] ?? 0;
  if (share.head * 2 >= share.revisions.length)
    Object.assign(share, { revisions: share.revisions.slice(share.head), head: 0 });
  return revision;
}

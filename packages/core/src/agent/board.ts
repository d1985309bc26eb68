// What the nodes share about one provider, and the rule by which each works out from it whose call is next.
// A node changes the board only by compare-and-set, and opens a call only once the board counts it. So a cap is exact.
import { z } from "zod";
import { afterRefusal, allowance, isOver, type Refusal, sum, Throttle } from "./throttle.ts";

/** A node lists only its first waiters, which bounds the board's size. */
const LISTED_WAITERS = 100;
/** A paced call may begin this late without holding up the next, as each takes a write. */
const PACE_SLACK_MS = 20;
/** During a longer pause, or after more pauses in vain, waiters get the 429 too. They can then fall back or give up. */
const MAX_QUEUED = { pauseMs: 8000, vainPauses: 2 };
/** How long a turn that is far from the front may keep its slot, with its time in the lane's queue counted in. */
const HOLD_SLOT_MS = 2000;
/** Suspended turns come back twice as fast as they can be served, so the provider stays busy if calls get quicker. */
const RETURN_GAP_SHARE = 0.5;
/** The estimate may be far out, so a turn comes back after this long, or after as long as it has been running. */
const RETURN_WITHIN_MS = 30_000;
const MIN_CALL_MS = 50;
/** The weight of the latest call in the average duration. */
const LATEST_SHARE = 0.25;
/** The queue of those that only the cap holds up. */
const CAP_QUEUE = "";

/** A scope is a model with one credential, which is what a provider's limits apply to. */
const Rank = z.object({ scope: z.string(), isRoot: z.boolean(), since: z.number() });
type Rank = z.infer<typeof Rank>;

export const Board = z.object({
  /** By node: its open calls by scope, and those that wait. */
  nodes: z.record(z.string(), z.object({ open: z.record(z.string(), z.number()), waiting: z.array(Rank) })),
  /** By scope. */
  throttles: z.record(z.string(), Throttle),
  /** By queue, when the last of its suspended turns comes back. */
  booked: z.record(z.string(), z.number()),
  averageCallMs: z.number(),
  lastOpenedAt: z.number(),
});
export type Board = z.infer<typeof Board>;

export const EMPTY_BOARD: Board = { nodes: {}, throttles: {}, booked: {}, averageCallMs: 0, lastOpenedAt: 0 };

/** `since` is when its turn began. The oldest go first, so a turn that is suspended keeps its place. */
export interface Waiter extends Rank {
  /** When its turn was ready to make this call. Absent if the turn must not be suspended. */
  readonly readyAt?: number;
}

export type Admission =
  | { readonly type: "open"; readonly under?: number }
  | { readonly type: "comeBack"; readonly at: number }
  | { readonly type: "refused"; readonly error: string; readonly retryAfterMs?: number; readonly isQueued: boolean };

/** How a call ended. `stillOpen` counts the node's other calls in the scope. */
export type Ending = { readonly scope: string } & (
  | { readonly type: "success"; readonly tookMs: number }
  | ({ readonly type: "refusal"; readonly stillOpen: number } & Refusal)
);

/** What one node knows and the board does not. */
export interface Local<W extends Waiter> {
  readonly nodeId: string;
  readonly now: number;
  readonly cap: number;
  readonly laneQuota: number;
  readonly open: Readonly<Record<string, number>>;
  readonly waiters: readonly W[];
  readonly endings: readonly Ending[];
  /** Nodes that do not answer. Nothing is kept for their waiters, and the open calls of those that are gone are free. */
  readonly silent: ReadonlyMap<string, { readonly isGone: boolean }>;
}

export interface Plan<W> {
  readonly board: Board;
  /** They hold once `board` is stored. */
  readonly admissions: ReadonlyMap<W, Admission>;
  /** When a pause or the pace next lets a waiter through. */
  readonly wakeAt: number;
}

export function planBoard<W extends Waiter>(stored: Board, local: Local<W>): Plan<W> {
  const { nodeId, now, cap, silent } = local;
  const board = structuredClone(stored);
  recordEndings(board, local);
  const others = Object.entries(board.nodes).filter(([node]) => node !== nodeId && !silent.get(node)?.isGone);
  board.nodes = Object.fromEntries(others);

  const { admissions, wakeAt, queue } = admit(board, local);
  const open = { ...local.open };
  for (const [{ scope }, { type }] of admissions) if (type === "open") open[scope] = (open[scope] ?? 0) + 1;
  const limited = Object.entries(open).filter(([scope]) => cap < Infinity || board.throttles[scope]);
  const waiting = queue.slice(0, LISTED_WAITERS).map(({ scope, isRoot, since }) => ({ scope, isRoot, since }));
  if (limited.length + waiting.length > 0) board.nodes[nodeId] = { open: Object.fromEntries(limited), waiting };
  // The order of the keys is fixed, so that two boards can be compared as text.
  board.nodes = Object.fromEntries(Object.entries(board.nodes).toSorted(([a], [b]) => (a < b ? -1 : 1)));
  board.booked = Object.fromEntries(Object.entries(board.booked).filter(([, at]) => at > now));
  return { board, admissions, wakeAt };
}

function recordEndings(board: Board, { nodeId, now, open, waiters, endings }: Local<Waiter>): void {
  board.throttles = Object.fromEntries(Object.entries(board.throttles).filter(([, each]) => !isOver(each, now)));
  for (const ending of endings) {
    const throttle = board.throttles[ending.scope];
    if (ending.type === "refusal") {
      const next = (board.throttles[ending.scope] = afterRefusal(throttle, ending, now, board.averageCallMs));
      next.held[nodeId] = ending.stillOpen;
    } else {
      board.averageCallMs += (ending.tookMs - board.averageCallMs) * (board.averageCallMs ? LATEST_SHARE : 1);
      if (throttle) throttle.successes++;
    }
  }
  for (const [scope, { held }] of Object.entries(board.throttles))
    if (open[scope] || waiters.some((waiter) => waiter.scope === scope)) held[nodeId] ??= open[scope] ?? 0;
}

/** Goes through every node's waiters in order. Room that falls to another node's is left for that node to take. */
function admit<W extends Waiter>(board: Board, local: Local<W>): Omit<Plan<W>, "board"> & { queue: W[] } {
  const { now, cap, laneQuota, silent } = local;
  const rows = Object.entries(board.nodes);
  const open = { ...local.open };
  for (const [scope, count] of rows.flatMap(([, row]) => Object.entries(row.open)))
    open[scope] = (open[scope] ?? 0) + count;
  const everyone = [
    ...local.waiters.map((own) => ({ rank: own, node: local.nodeId, own })),
    ...rows.flatMap(([node, row]) =>
      silent.has(node) ? [] : row.waiting.map((rank) => ({ rank, node, own: undefined })),
    ),
  ].toSorted(
    (a, b) => +b.rank.isRoot - +a.rank.isRoot || a.rank.since - b.rank.since || +(a.node > b.node) - +(a.node < b.node),
  );

  const admissions = new Map<W, Admission>();
  const queue: W[] = [];
  const lengths: Record<string, number> = {};
  const nextAt: Record<string, number> = {};
  let wakeAt = Infinity;
  for (const { rank, own } of everyone) {
    const { scope } = rank;
    const throttle = board.throttles[scope];
    const { limit, gapMs } = throttle ? allowance(throttle, now) : { limit: Infinity, gapMs: 0 };
    const freeAt = throttle ? Math.max(throttle.pausedUntil, nextAt[scope] ?? throttle.nextAt) : 0;
    const isThrottled = freeAt > now || (open[scope] ?? 0) >= limit;
    if (!isThrottled && sum(open) < cap) {
      open[scope] = (open[scope] ?? 0) + 1;
      const next = (nextAt[scope] = Math.max(freeAt, now - PACE_SLACK_MS) + gapMs);
      if (!own) continue;
      if (throttle) throttle.nextAt = next;
      board.lastOpenedAt = now;
      admissions.set(own, { type: "open", under: throttle?.refusedAt });
      continue;
    }

    const name = isThrottled ? scope : CAP_QUEUE;
    const ahead = lengths[name] ?? 0;
    const atOnce = Math.min(cap, isThrottled ? limit : Infinity);
    // A queue that has stood still shows that calls take at least that long, even before the first has ended.
    const callMs = Math.max(board.averageCallMs, now - Math.max(board.lastOpenedAt, freeAt), MIN_CALL_MS);
    const place = { name, ahead, atOnce, freeAt, gapMs: Math.max(gapMs, callMs / atOnce), laneQuota };
    const dismissal = own && (sharedRefusal(throttle, now) ?? bookReturn(board, own, place, now));
    if (dismissal) admissions.set(own, dismissal);
    else lengths[name] = ahead + 1;
    if (!own || dismissal) continue;
    queue.push(own);
    if (freeAt > now) wakeAt = Math.min(wakeAt, freeAt);
  }
  return { admissions, wakeAt, queue };
}

function sharedRefusal(throttle: Throttle | undefined, now: number): Admission | undefined {
  if (!throttle || throttle.pausedUntil <= now) return undefined;
  const { pausedUntil, askedUntil, vainPauses, error } = throttle;
  if (pausedUntil - now <= MAX_QUEUED.pauseMs && vainPauses <= MAX_QUEUED.vainPauses) return undefined;
  const retryAfterMs = askedUntil > now ? askedUntil - now : undefined;
  return { type: "refused", error, retryAfterMs, isQueued: vainPauses === 0 };
}

interface Place {
  readonly name: string;
  /** The waiters before this one in the queue. */
  readonly ahead: number;
  readonly atOnce: number;
  /** The queue moves from this time on, by one call in each `gapMs`. */
  readonly freeAt: number;
  readonly gapMs: number;
  readonly laneQuota: number;
}

/** Sends a waiter away if it is far from the front, so that its slot can serve a run on another provider. */
function bookReturn(board: Board, { readyAt, since }: Waiter, place: Place, now: number): Admission | undefined {
  const { name, ahead, atOnce, freeAt, gapMs, laneQuota } = place;
  const front = Math.max(1, Math.min(atOnce, Math.floor((laneQuota - atOnce) / 2)));
  const from = Math.max(now, freeAt);
  if (readyAt === undefined || ahead < front || from + (ahead + 1) * gapMs <= readyAt + HOLD_SLOT_MS) return undefined;
  const at = Math.max(from, board.booked[name] ?? 0) + RETURN_GAP_SHARE * gapMs;
  const latest = now + Math.max(RETURN_WITHIN_MS, now - since);
  if (at <= latest) board.booked[name] = at;
  return { type: "comeBack", at: Math.ceil(Math.min(at, latest)) };
}

import type { Cancel } from "@herdcall/core";
import { type Msg, nuid } from "@nats-io/transport-node";
import { z } from "zod";
import type { Api } from "../wire/api.ts";
import type { Connection } from "../wire/connection.ts";
import type { Inbox } from "../wire/inbox.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";
import { type Handle, type Lease, type LeaseObserver, NAK, parseHandle } from "../wire/leases.ts";
import { pingServers, type Server } from "../wire/servers.ts";

/** What a node broadcasts about the tickets it holds. One that lists nothing is a heartbeat. */
const Notice = z.object({
  /** Counts the node's notices, so that a lost one is noticed. */
  n: z.number(),
  /** `change` adds to earlier notices, and `all` replaces them. `hello` is `all` and asks each peer for its own list. */
  kind: z.enum(["hello", "all", "change"]),
  /** The server that the node is connected to. */
  server: z.string(),
  held: z.array(z.tuple([z.number(), z.string()])),
  released: z.array(z.number()),
});
type Notice = z.infer<typeof Notice>;

interface Peer {
  readonly held: Map<number, Handle>;
  lastNotice: number;
  probedAt: number;
  server: string;
  absence: Absence | undefined;
}

interface Absence {
  readonly since: number;
  graceMs: number;
}

const PROBE_MS = { holding: 90, idle: 1000 };
const HEARTBEAT_MS = 2000;
/** How long a node may have no connection before its tickets are taken. */
const GRACE_MS = 250;
/** The grace when a server has gone or restarted, which leaves many healthy nodes reconnecting at once. */
const LONG_GRACE_MS = 3000;
/** A purge can empty the server's redelivery queue, so tickets that nobody has claimed are handed back again. */
const HAND_BACK_AFTER_MS = [0, 700, 2000, 5000];
/** The remaining nodes hand back one after another, so that each can see which tickets have found a new holder. */
const STAGGER_MS = 200;
const MAX_HANDLE_BYTES = 400;

function ticketOf(handle: Handle): string {
  const parsed = parseHandle(handle);
  return `${parsed?.stream}.${parsed?.consumer}.${parsed?.seq}`;
}

/** Knows which tickets each node holds, and hands back those of a node that has died. */
export class Peers implements LeaseObserver {
  readonly #id = nuid.next();
  readonly #namespace: string;
  readonly #inbox: Inbox;
  readonly #connection: Connection;
  readonly #peers = new Map<string, Peer>();
  readonly #ownLeases = new Map<Lease, number>();
  readonly #unsent = { held: new Map<number, Handle>(), released: [] as number[], kind: "change" as Notice["kind"] };
  readonly #cancels: Cancel[];
  #plannedHandBacks: { readonly at: number; readonly handles: Handle[] }[] = [];
  #lastLeaseId = 0;
  #noticeCount = 0;
  #noticeSentAt = 0;

  constructor({ inbox, namespace }: Api) {
    const { connection } = inbox;
    this.#namespace = namespace;
    this.#inbox = inbox;
    this.#connection = connection;
    // Probes need no answer. While this subscription exists, the server does not say "no responders".
    const presence = connection.subscribe(`${namespace}.node.${this.#id}`, () => {});
    const notices = connection.subscribe(`${namespace}.peers.*`, (message) => this.#onNotice(message));
    this.#cancels = [
      () => presence.cancel(),
      () => notices.cancel(),
      connection.on("tick", (now) => this.#tick(now)),
      connection.on("up", () => this.#sendFullNotice("hello")),
    ];
    this.#sendFullNotice("hello");
  }

  get count(): number {
    return [...this.#peers.values()].filter(({ absence }) => !absence).length;
  }

  held(lease: Lease): void {
    this.#ownLeases.set(lease, ++this.#lastLeaseId);
    if (this.#peers.size === 0) return;
    this.#unsent.held.set(this.#lastLeaseId, lease.handle);
    this.#connection.soon(this.#sendNotice);
  }

  released(lease: Lease): void {
    const id = this.#ownLeases.get(lease);
    this.#ownLeases.delete(lease);
    if (id === undefined || this.#unsent.held.delete(id) || this.#peers.size === 0) return;
    this.#unsent.released.push(id);
    this.#connection.soon(this.#sendNotice);
  }

  close(): void {
    for (const cancel of this.#cancels) cancel();
  }

  #sendFullNotice(kind: "hello" | "all"): void {
    if (this.#unsent.kind !== "hello") this.#unsent.kind = kind;
    this.#connection.soon(this.#sendNotice);
  }

  readonly #sendNotice = (): void => {
    const unsent = this.#unsent;
    const whole = unsent.kind !== "change";
    const held = whole
      ? [...this.#ownLeases].map(([{ handle }, id]): [number, Handle] => [id, handle])
      : [...unsent.held];
    const { released } = unsent;
    const size = Math.floor(this.#connection.maxPayload / MAX_HANDLE_BYTES);
    do {
      const notice = {
        n: ++this.#noticeCount,
        kind: unsent.kind,
        server: this.#connection.serverId,
        held: held.splice(0, size),
        released: released.splice(0, size),
      };
      this.#connection.publish({ subject: `${this.#namespace}.peers.${this.#id}`, body: encodeJson(notice) });
      unsent.kind = "change";
    } while (held.length + released.length > 0);
    unsent.held.clear();
    this.#noticeSentAt = performance.now();
  };

  #onNotice({ subject, data }: Msg): void {
    const id = subject.slice(subject.lastIndexOf(".") + 1);
    const notice = id === this.#id ? undefined : Notice.safeParse(decodeJson(data)).data;
    if (!notice) return;
    const known = this.#peers.get(id);
    const peer = known ?? {
      held: new Map<number, Handle>(),
      lastNotice: -1,
      probedAt: 0,
      server: "",
      absence: undefined,
    };
    this.#peers.set(id, peer);
    if (notice.kind !== "change") peer.held.clear();
    else if (notice.n !== peer.lastNotice + 1) this.#sendFullNotice("hello");
    if (notice.kind === "hello" || !known) this.#sendFullNotice("all");
    peer.lastNotice = notice.n;
    peer.server = notice.server;
    peer.absence = undefined;
    for (const [lease, handle] of notice.held) peer.held.set(lease, handle);
    for (const lease of notice.released) peer.held.delete(lease);
  }

  #tick(now: number): void {
    if (!this.#connection.up) return;
    if (now - this.#noticeSentAt > HEARTBEAT_MS) this.#connection.soon(this.#sendNotice);
    for (const [id, peer] of this.#peers) {
      const interval = peer.absence ? 0 : peer.held.size > 0 ? PROBE_MS.holding : PROBE_MS.idle;
      if (now - peer.probedAt >= interval) void this.#probe(id, peer, now);
    }
    const due = this.#plannedHandBacks.filter(({ at }) => at <= now);
    this.#plannedHandBacks = this.#plannedHandBacks.filter(({ at }) => at > now);
    if (due.length > 0) this.#handBack(due.flatMap(({ handles }) => handles));
  }

  /** Finds only peers whose connection is gone. A frozen one keeps its connection, so its tickets wait for their leases. */
  async #probe(id: string, peer: Peer, now: number): Promise<void> {
    peer.probedAt = now;
    const answer = await this.#inbox.request({ subject: `${this.#namespace}.node.${id}` }, PROBE_MS.idle);
    if (answer !== "absent" || this.#peers.get(id) !== peer) return;
    const { since, graceMs } = (peer.absence ??= this.#absenceOf(peer));
    if (now - since < graceMs || now - this.#connection.reconnectedAt < LONG_GRACE_MS) return;

    this.#peers.delete(id);
    const handles = [...peer.held.values()];
    if (handles.length === 0) return;
    this.#connection.log.info({ tickets: handles.length }, "A node has gone; handing back its tickets");
    const ahead = [...this.#peers].filter(([other, { absence }]) => other < this.#id && !absence);
    const start = performance.now() + ahead.length * STAGGER_MS;
    this.#plannedHandBacks.push(...HAND_BACK_AFTER_MS.map((delayMs) => ({ at: start + delayMs, handles })));
    this.#tick(performance.now());
  }

  /** If the peer's server is still up, the peer itself has died. If not, it may be moving to another, and gets longer. */
  #absenceOf({ server }: Peer): Absence {
    const absence = { since: performance.now(), graceMs: LONG_GRACE_MS };
    const isUp = (servers: Server[]): boolean => servers.some(({ id }) => id === server);
    if (server === this.#connection.serverId) absence.graceMs = GRACE_MS;
    else {
      void pingServers(this.#inbox, LONG_GRACE_MS, isUp).then((servers) => {
        if (isUp(servers)) absence.graceMs = GRACE_MS;
      });
    }
    return absence;
  }

  /** The server ignores this for a ticket that has been acknowledged meanwhile. */
  #handBack(handles: Handle[]): void {
    const claimed = new Set([...this.#ownLeases.keys()].map(({ handle }) => ticketOf(handle)));
    for (const { held } of this.#peers.values()) for (const handle of held.values()) claimed.add(ticketOf(handle));
    for (const handle of handles) {
      if (parseHandle(handle) && !claimed.has(ticketOf(handle)))
        this.#connection.publish({ subject: handle, body: NAK });
    }
  }
}

import type { Cancel } from "@herdcall/core";
import { type Msg, nuid } from "@nats-io/transport-node";
import { z } from "zod";
import type { Api } from "../wire/api.ts";
import type { Connection } from "../wire/connection.ts";
import type { Inbox } from "../wire/inbox.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";
import { pingServers, type Server } from "../wire/servers.ts";
import { type Handle, type Lease, type LeaseObserver, NAK, parseHandle } from "../wire/leases.ts";

/** What a node broadcasts about the tickets it holds. With no change in it, it only shows that the node is there. */
const Notice = z.object({
  /** Counts the node's notices, so that a lost one is noticed. */
  n: z.number(),
  /** `all` begins the whole set afresh. `hello` does too, and asks every peer for its own. */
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
const BEACON_MS = 2000;
/** How long a node may have no connection before its tickets are taken. */
const GRACE_MS = 250;
/** The grace when a server has gone or restarted, which leaves many healthy nodes reconnecting at once. */
const SETTLE_MS = 3000;
/** A purge can empty the server's redelivery queue, so tickets that nobody has claimed are handed back again. */
const ROUNDS_MS = [0, 700, 2000, 5000];
/** Survivors take turns, so that one does not take a ticket from the node that another has just passed it to. */
const TURN_MS = 200;
const HANDLE_BYTES = 400;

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
  readonly #mine = new Map<Lease, number>();
  readonly #untold = { held: new Map<number, Handle>(), released: [] as number[], kind: "change" as Notice["kind"] };
  readonly #cancels: Cancel[];
  #rounds: { readonly at: number; readonly handles: Handle[] }[] = [];
  #leases = 0;
  #notices = 0;
  #toldAt = 0;

  constructor({ inbox, namespace }: Api) {
    const { connection } = inbox;
    this.#namespace = namespace;
    this.#inbox = inbox;
    this.#connection = connection;
    // Probes need no answer. While this subscription exists, the server does not say "no responders".
    const presence = connection.subscribe(`${namespace}.node.${this.#id}`, () => {});
    const notices = connection.subscribe(`${namespace}.peers.*`, (message) => this.#hear(message));
    this.#cancels = [
      () => presence.cancel(),
      () => notices.cancel(),
      connection.on("tick", (now) => this.#tick(now)),
      connection.on("up", () => this.#tellAll("hello")),
    ];
    this.#tellAll("hello");
  }

  get count(): number {
    return [...this.#peers.values()].filter(({ absence }) => !absence).length;
  }

  held(lease: Lease): void {
    this.#mine.set(lease, ++this.#leases);
    if (this.#peers.size === 0) return;
    this.#untold.held.set(this.#leases, lease.handle);
    this.#connection.soon(this.#tell);
  }

  released(lease: Lease): void {
    const id = this.#mine.get(lease);
    this.#mine.delete(lease);
    if (id === undefined || this.#untold.held.delete(id) || this.#peers.size === 0) return;
    this.#untold.released.push(id);
    this.#connection.soon(this.#tell);
  }

  close(): void {
    for (const cancel of this.#cancels) cancel();
  }

  #tellAll(kind: "hello" | "all"): void {
    if (this.#untold.kind !== "hello") this.#untold.kind = kind;
    this.#connection.soon(this.#tell);
  }

  readonly #tell = (): void => {
    const untold = this.#untold;
    const whole = untold.kind !== "change";
    const held = whole ? [...this.#mine].map(([{ handle }, id]): [number, Handle] => [id, handle]) : [...untold.held];
    const { released } = untold;
    const size = Math.floor(this.#connection.maxPayload / HANDLE_BYTES);
    do {
      const notice = {
        n: ++this.#notices,
        kind: untold.kind,
        server: this.#connection.serverId,
        held: held.splice(0, size),
        released: released.splice(0, size),
      };
      this.#connection.publish({ subject: `${this.#namespace}.peers.${this.#id}`, body: encodeJson(notice) });
      untold.kind = "change";
    } while (held.length + released.length > 0);
    untold.held.clear();
    this.#toldAt = performance.now();
  };

  #hear({ subject, data }: Msg): void {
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
    else if (notice.n !== peer.lastNotice + 1) this.#tellAll("hello");
    if (notice.kind === "hello" || !known) this.#tellAll("all");
    peer.lastNotice = notice.n;
    peer.server = notice.server;
    peer.absence = undefined;
    for (const [lease, handle] of notice.held) peer.held.set(lease, handle);
    for (const lease of notice.released) peer.held.delete(lease);
  }

  #tick(now: number): void {
    if (!this.#connection.up) return;
    if (now - this.#toldAt > BEACON_MS) this.#connection.soon(this.#tell);
    for (const [id, peer] of this.#peers) {
      const interval = peer.absence ? 0 : peer.held.size > 0 ? PROBE_MS.holding : PROBE_MS.idle;
      if (now - peer.probedAt >= interval) void this.#probe(id, peer, now);
    }
    const due = this.#rounds.filter(({ at }) => at <= now);
    this.#rounds = this.#rounds.filter(({ at }) => at > now);
    if (due.length > 0) this.#handBack(due.flatMap(({ handles }) => handles));
  }

  /** A frozen peer is silent like a live one. Its tickets come back when their leases end. */
  async #probe(id: string, peer: Peer, now: number): Promise<void> {
    peer.probedAt = now;
    const answer = await this.#inbox.request({ subject: `${this.#namespace}.node.${id}` }, PROBE_MS.idle);
    if (answer !== "absent" || this.#peers.get(id) !== peer) return;
    const { since, graceMs } = (peer.absence ??= this.#absenceOf(peer));
    if (now - since < graceMs || now - this.#connection.reconnectedAt < SETTLE_MS) return;

    this.#peers.delete(id);
    const handles = [...peer.held.values()];
    if (handles.length === 0) return;
    this.#connection.log.info({ tickets: handles.length }, "A node has gone; handing back its tickets");
    const ahead = [...this.#peers].filter(([other, { absence }]) => other < this.#id && !absence);
    const start = performance.now() + ahead.length * TURN_MS;
    this.#rounds.push(...ROUNDS_MS.map((delayMs) => ({ at: start + delayMs, handles })));
    this.#tick(performance.now());
  }

  /** A peer whose own server still answers has not just lost that server. */
  #absenceOf({ server }: Peer): Absence {
    const absence = { since: performance.now(), graceMs: SETTLE_MS };
    const isUp = (servers: Server[]): boolean => servers.some(({ id }) => id === server);
    if (server === this.#connection.serverId) absence.graceMs = GRACE_MS;
    else {
      void pingServers(this.#inbox, SETTLE_MS, isUp).then((servers) => {
        if (isUp(servers)) absence.graceMs = GRACE_MS;
      });
    }
    return absence;
  }

  /** The server ignores this for a ticket that has been acknowledged meanwhile. */
  #handBack(handles: Handle[]): void {
    const claimed = new Set([...this.#mine.keys()].map(({ handle }) => ticketOf(handle)));
    for (const { held } of this.#peers.values()) for (const handle of held.values()) claimed.add(ticketOf(handle));
    for (const handle of handles) {
      if (parseHandle(handle) && !claimed.has(ticketOf(handle)))
        this.#connection.publish({ subject: handle, body: NAK });
    }
  }
}

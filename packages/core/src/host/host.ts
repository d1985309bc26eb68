import { type Command, type Entry, errorMessage, Lane, type SessionKey } from "@herdcall/protocol";
import type { Cancel, Stored, Taker, Ticket, Timer, Woken } from "../ports/index.ts";
import { SessionService } from "../sessions/service.ts";
import { Bell } from "../waiting.ts";
import type { Host, HostOptions } from "./api.ts";
import { Directory } from "./directory.ts";
import { servePosts } from "./posts.ts";
import { Relay } from "./relay.ts";
import { type Disposal, Turns } from "./turns.ts";

/** How many relay, timer and parked tickets a node works on at once. */
const MAX_ERRANDS = 1024;
const RETRY_AFTER_ERROR_MS = 250;
/** A ticket in a newer format waits this long for a newer node. */
const RETRY_NEWER_MS = 2000;
/** The backstop for an abort that never arrived. */
const RECHECK_MS = 15_000;
/** After the drain time, how long aborted turns get to hand themselves back. */
const HAND_BACK_MS = 2000;

type Readable = Extract<Stored, { type: "entry" }>;

/** Starts taking work: actors on demand, turns from the lanes, and a share of the relay and the timers. */
export function startHost(options: HostOptions): Host {
  const { tickets, clock, log, hostedAgents } = options;
  const directory = new Directory(options);
  const sessions = new SessionService(options, directory);
  const relay = new Relay(options, directory);
  const turns = new Turns(options, directory, sessions);
  const finished = new Bell(clock);
  let inHand = 0;
  let closed = false;

  function handle(ticket: Ticket<unknown>, work: Promise<Disposal | void>): void {
    inHand++;
    void work
      .then(
        (disposal) => (disposal === "retry" ? ticket.retry(0) : ticket[disposal ?? "ack"]()),
        (error: unknown) => {
          if (!closed) log.warn({ error: errorMessage(error) }, "a ticket's work failed; it will be tried again");
          ticket.retry(RETRY_AFTER_ERROR_MS);
        },
      )
      .finally(() => {
        if (--inHand === 0) finished.ring();
      });
  }

  function onEntry(work: (stored: Readable, ticket: Ticket<Woken>) => Promise<Disposal | void>): Taker<Woken>["take"] {
    return (ticket) => {
      const { stored } = ticket.work;
      if (stored.type === "newer") ticket.retry(RETRY_NEWER_MS);
      else handle(ticket, stored.type === "entry" ? work(stored, ticket) : relay.setAside(ticket.work));
    };
  }

  const errandRoom = (): number => Math.max(0, MAX_ERRANDS - (inHand - turns.counts.main - turns.counts.subagent));
  const parkedRoom = (): number => Math.min(errandRoom(), turns.room("main"), turns.room("subagent"));
  const tell = async (key: SessionKey, command: Command): Promise<void> => {
    await directory.send(key, command);
  };
  const unpark = ({ key, id }: Entry): Promise<void> => tell(key, { type: "unpark", ticket: id });
  const fire = ({ key, at }: Timer): Promise<void> => tell(key, { type: "tick", at });
  const takeTurn = onEntry((stored, ticket) => turns.take(ticket, stored));

  const stopAnswering = turns.serveQuestions();
  const intakes: Cancel[] = [
    ...Lane.options.map((lane) => tickets.lane(lane, { room: () => turns.room(lane), take: takeTurn })),
    tickets.relay({ room: errandRoom, take: onEntry(({ entry, revision }) => relay.carryOut(entry, revision)) }),
    tickets.timers({ room: errandRoom, take: (ticket) => handle(ticket, fire(ticket.work)) }),
    ...hostedAgents.flatMap((agentId) => [
      turns.serveOffers(agentId, takeTurn),
      tickets.parked(agentId, { room: parkedRoom, take: onEntry(({ entry }) => unpark(entry)) }),
    ]),
    ...servePosts(options),
  ];

  let cancelRecheck = clock.after(RECHECK_MS, function recheck() {
    turns.recheck();
    cancelRecheck = clock.after(RECHECK_MS, recheck);
  });

  async function untilIdle(timeoutMs: number): Promise<void> {
    const deadline = clock.now() + timeoutMs;
    const hasWork = (): boolean => inHand > 0;
    while (hasWork() && clock.now() < deadline) await finished.wait(deadline - clock.now());
  }

  return {
    sessions,
    load: () => ({ ...turns.counts, actors: directory.size }),
    recheck: () => turns.recheck(),
    async drain(drainMs) {
      turns.beginDrain();
      for (const cancel of intakes) cancel();
      directory.withdraw();
      await untilIdle(drainMs);
      turns.abortAll();
      await untilIdle(HAND_BACK_MS);
      void directory.settled().then(finished.ring);
      await finished.wait(HAND_BACK_MS);
      closed = true;
      cancelRecheck();
      stopAnswering();
      directory.close();
    },
  };
}

import { type Effect, type Entry, type Report, requesterLogId, type SessionKey } from "@herdcall/protocol";
import { type Revision, TOMBSTONE_MS, type Woken } from "../ports/index.ts";
import { withLateUsage } from "../session/report.ts";
import { askHolder } from "../sessions/holders.ts";
import type { Router } from "../sessions/router.ts";
import { Actor } from "./actor.ts";
import type { HostOptions } from "./api.ts";
import { Archiver } from "./archiver.ts";
import { sendPost } from "./posts.ts";

/** These follow the other effects of their entry: a report says that the turn has been aborted. */
const GOES_LAST: ReadonlySet<Effect["type"]> = new Set(["report", "archive", "seal"]);

/** Carries out the effects of committed entries. The log is the outbox, so a crash can only repeat them. */
export class Relay {
  readonly #host: HostOptions;
  readonly #router: Router;
  readonly #archiver: Archiver;

  constructor(host: HostOptions, router: Router) {
    this.#host = host;
    this.#router = router;
    this.#archiver = new Archiver(host, router, (key, effect) => this.#perform(key, effect));
  }

  async carryOut({ key, effects, at }: Entry, revision: Revision): Promise<void> {
    // The child of so old an assignment may have come and gone, tombstone and all.
    const isOld = this.#host.clock.now() - at > TOMBSTONE_MS / 4;
    const perform = async (effect: Effect): Promise<void> => {
      if (isOld && effect.type === "assign") {
        const { active } = await this.#router.send(key, { type: "checkBranch", runId: effect.assignment.spec.runId });
        if (!active) return;
      }
      const followsAbort = effect.type === "report" && effects.some(({ type }) => type === "abort");
      await this.#perform(
        key,
        followsAbort ? { ...effect, report: await this.#withLastCall(key, revision, effect.report) } : effect,
      );
    };
    const { first = [], last = [] } = Object.groupBy(effects, ({ type }) => (GOES_LAST.has(type) ? "last" : "first"));
    await Promise.all(first.map(perform));
    await Promise.all(last.map(perform));
  }

  /** The node that ran an aborted turn logs the bill of its open call after the entry that ended the run. */
  async #withLastCall(key: SessionKey, after: Revision, report: Report): Promise<Report> {
    let billed = report;
    for await (const stored of this.#host.journal.read(key, after)) {
      for (const event of stored.type === "entry" ? stored.entry.events : []) {
        if (event.type === "runAssigned") return billed;
        if (event.type === "spent") billed = withLateUsage(billed, event.model, event.usage);
      }
    }
    return billed;
  }

  /** Gives up the work that an unreadable entry stood for, so that it wedges neither its queue nor its parent. */
  async salvage({ logId, runId }: Woken): Promise<void> {
    const { journal, log } = this.#host;
    log.error({ logId, runId }, "a ticket cannot be read; giving up its work");
    const requester = runId && (await journal.keyOf(requesterLogId(runId)));
    if (runId && requester) await this.#router.send(requester, { type: "lost", runId });
    const key = await journal.keyOf(logId);
    // The activation that wrote the entry still remembers it. Only a fresh one finds the damage, and repairs it.
    if (key) await new Actor(key, this.#host, { contested() {}, stalled() {}, idle() {} }).submit({ type: "tick" });
  }

  #perform(key: SessionKey, effect: Effect): Promise<unknown> {
    const { announces, tickets, bus } = this.#host;
    switch (effect.type) {
      case "assign":
        return this.#router.send(effect.assignment.spec.sessionKey, effect);
      case "report":
        return this.#router.send(effect.to, { type: "report", report: effect.report });
      case "queueTurn":
        return this.#router.send(key, { type: "tick" });
      case "abort":
        return askHolder(bus, effect.holder, { abort: true });
      case "announce":
        return announces.store(effect.announce);
      case "usage":
        return announces.storeUsage(effect.usage);
      case "timer":
        return tickets.schedule({ key, at: effect.at });
      case "post":
        return sendPost(this.#host, this.#router, key, effect);
      case "archive":
        return this.#archiver.archive(effect);
      case "seal":
        return this.#archiver.seal(key, effect.sessionId);
      case "erase":
        return this.#archiver.erase(key);
    }
  }
}

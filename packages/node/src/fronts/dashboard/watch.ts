import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterStatus, LogReader, LogRecord } from "@herdcall/core";
import { errorMessage, HerdcallError, type RunId, type SessionAddress } from "@herdcall/protocol";
import pLimit from "p-limit";
import { factsOf } from "../../views/common/facts.ts";
import type { NodeContext } from "../common/context.ts";
import { RunIndex } from "./run-index.ts";
import type { AnnounceRow, Frame, Overview } from "./wire.ts";

const WINDOW = { entries: 20_000, bytes: 32 * 1024 * 1024 };
const TAIL_MS = 200;
const STATUS_MS = 1000;
const FRAME_MS = 250;
const CONCURRENT_LOG_READS = 16;
const NATS_IS_DOWN = "This node has lost its connection to NATS, and is trying to get it back.";

/**
 * Follows the cluster's logs and status for all the pages that are open on this node. Stops when the last one leaves.
 */
export class Watch {
  readonly #node: NodeContext;
  readonly #stop = new AbortController();
  /** For each page, the runs that have changed since its last frame. */
  readonly #pages = new Set<Set<RunId>>();
  readonly #index = new RunIndex((runId) => {
    for (const changed of this.#pages) changed.add(runId);
  });
  readonly #problems = new Map<string, string>();
  #reader: LogReader | undefined;
  #archiveCursor: string | undefined;
  #cluster: ClusterStatus | undefined;
  #hasSnapshot = false;
  #hasOlderRuns = false;

  constructor(node: NodeContext) {
    this.#node = node;
    void this.#repeat("tail", TAIL_MS, () => this.#tail());
    void this.#repeat("gaps", TAIL_MS, () => this.#fillGaps());
    void this.#repeat("older", TAIL_MS, () => this.#findOlderRuns());
    void this.#repeat("status", STATUS_MS, async () => void (this.#cluster = await node.backend.status()));
  }

  get stopped(): boolean {
    return this.#stop.signal.aborted;
  }

  /** A snapshot, and then changes. A page that reads slowly gets fewer frames, each with the latest of every run. */
  async *frames(signal: AbortSignal): AsyncGenerator<Frame> {
    const changed = new Set<RunId>();
    let announces: readonly AnnounceRow[] | undefined;
    this.#pages.add(changed);
    try {
      for (let sentAt = 0; ; await sleep(announces ? FRAME_MS : FRAME_MS / 5, undefined, { signal })) {
        const now = Date.now();
        const hasNews = this.#hasSnapshot && (!announces || changed.size > 0);
        if (!hasNews && now - sentAt < STATUS_MS) continue;
        sentAt = now;
        if (!hasNews) {
          yield { now, overview: this.#overview() };
          continue;
        }
        const ids = announces ? [...changed] : [];
        const frame: Frame = {
          now,
          overview: this.#overview(),
          runs: announces ? ids.flatMap((runId) => this.#index.get(runId) ?? []) : this.#index.rows(),
          removed: ids.filter((runId) => !this.#index.get(runId)),
          announces: announces === this.#index.announces ? undefined : this.#index.announces,
        };
        announces = this.#index.announces;
        changed.clear();
        yield frame;
      }
    } finally {
      this.#pages.delete(changed);
      if (this.#pages.size === 0) this.#stop.abort();
    }
  }

  #overview(): Overview {
    const { backend, config, nodeId } = this.#node;
    return {
      namespace: backend.namespace,
      nodeId,
      defaultAgent: config.settings.defaultAgent,
      agents: [...config.agents.keys()],
      problem: backend.connected() ? [...this.#problems.values()][0] : NATS_IS_DOWN,
      partial: this.#index.overflowed || this.#reader?.partial === true,
      cluster: this.#cluster,
    };
  }

  async #repeat(name: string, pauseMs: number, work: () => Promise<void>): Promise<void> {
    while (!this.stopped) {
      try {
        await work();
        this.#problems.delete(name);
      } catch (err) {
        const isNew = !(err instanceof HerdcallError) && !this.#problems.has(name) && !this.stopped;
        if (isNew) this.#node.log.error({ err }, "the dashboard cannot read the cluster");
        this.#problems.set(name, errorMessage(err));
      }
      await sleep(pauseMs, undefined, { ref: false });
    }
  }

  async #tail(): Promise<void> {
    await this.#followErasures();
    this.#reader ??= await this.#node.backend.readLogs(WINDOW);
    for await (const record of this.#reader.read()) {
      if (this.stopped) return;
      this.#index.follow(record);
    }
    if (this.#hasSnapshot) return;
    // Worth a short wait, or the first frame would show running runs as queued.
    await Promise.race([this.#fillGaps(), sleep(FRAME_MS)]);
    this.#hasSnapshot = true;
  }

  /**
   * Drops the runs of erased sessions. The first call only notes the position, since earlier erasures left nothing to
   * read.
   */
  async #followErasures(): Promise<void> {
    const { changes, cursor } = await this.#node.backend.archive.changes(this.#archiveCursor);
    const erased: string[] = [];
    if (this.#archiveCursor !== undefined) {
      for await (const change of changes) if (change.type === "erased") erased.push(change.sessionId);
    }
    this.#index.erase(erased);
    this.#archiveCursor = cursor;
  }

  /**
   * Reads the logs whose earlier entries `#tail` did not see. It is a separate loop, so a long log cannot delay new
   * entries.
   */
  async #fillGaps(): Promise<void> {
    const keys = [...this.#index.missing];
    this.#index.missing.clear();
    await this.#readEach(keys).catch((error: unknown) => {
      for (const key of keys) this.#index.missing.add(key);
      throw error;
    });
  }

  /** Adds the live runs whose last entry is too old to be in `WINDOW`, with their parents and siblings. */
  async #findOlderRuns(): Promise<void> {
    if (!this.#hasSnapshot || this.#hasOlderRuns || !this.#reader?.partial) return;
    const ticketed = await this.#reader.olderTurns();
    await this.#readEach(
      ticketed.filter((key) => this.#index.revisionOf(key) === 0),
      endsInLiveRun,
    );
    const tried = new Set<SessionAddress>();
    for (
      let keys = this.#index.unread();
      keys.length > 0;
      keys = this.#index.unread().filter((key) => !tried.has(key))
    ) {
      for (const key of keys) tried.add(key);
      await this.#readEach(keys);
    }
    this.#hasOlderRuns = true;
  }

  async #readEach(keys: readonly SessionAddress[], isWanted?: (log: LogRecord[]) => boolean): Promise<void> {
    await pLimit(CONCURRENT_LOG_READS).map(keys, async (key) => {
      if (this.stopped) return;
      const stored = await Array.fromAsync(this.#node.backend.journal.read(key, this.#index.revisionOf(key)));
      const log = stored.filter((record) => record.type === "entry");
      if (isWanted?.(log) !== false) for (const record of log) this.#index.apply(record);
    });
  }
}

function endsInLiveRun(log: readonly LogRecord[]): boolean {
  const events = log.flatMap(({ entry }) => factsOf(entry));
  return events.findLast(({ type }) => type === "runAssigned" || type === "runEnded")?.type === "runAssigned";
}

import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerConfig, ConsumerInfo } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import type { Api } from "./api.ts";
import { CODES } from "./errors.ts";
import { type Queue, SHORT_LEASE_MS, streamName } from "./names.ts";

const UNLIMITED = -1;
/** The server looks for expired leases 100 ms after their length changes, and then once per lease. */
const RECLAIM = { leaseMs: 50, waitMs: 200 };

export function consumerConfig(queue: Queue, quota: number): Partial<ConsumerConfig> {
  return {
    durable_name: queue.name,
    filter_subject: queue.filter,
    deliver_policy: "all",
    ack_policy: "explicit",
    ack_wait: nanos(queue.leaseMs),
    max_ack_pending: quota,
  };
}

/** The durable consumers behind the ticket queues. */
export class Consumers {
  readonly #api: Api;
  readonly #ensured = new Map<string, Promise<unknown>>();

  constructor(api: Api) {
    this.#api = api;
  }

  /** Creates the queue unless it exists, in which case its quota stays as it is. */
  ensure(queue: Queue, quota = UNLIMITED): Promise<unknown> {
    const ensured =
      this.#ensured.get(queue.filter) ??
      this.#create(queue, quota).catch((error: unknown) => {
        this.#ensured.delete(queue.filter);
        throw error;
      });
    this.#ensured.set(queue.filter, ensured);
    return ensured;
  }

  async quotaOf({ stream, name }: Queue): Promise<number> {
    return (await this.#api.manage(({ consumers }) => consumers.info(stream, name))).config.max_ack_pending ?? 0;
  }

  async setQuota(queue: Queue, quota: number): Promise<void> {
    const { config } = await this.#api.manage(({ consumers }) => consumers.info(queue.stream, queue.name));
    if (config.max_ack_pending === quota && config.ack_wait === nanos(queue.leaseMs)) return;
    await this.#update(queue.stream, queue.name, { max_ack_pending: quota, ack_wait: nanos(queue.leaseMs) });
  }

  list(stream: string): Promise<ConsumerInfo[]> {
    return this.#api.manage(({ consumers }) => Array.fromAsync(consumers.list(stream)));
  }

  /** Makes the server deliver every held ticket again, by shortening the leases for a moment. Only for a node that is alone. */
  async reclaim(lanes: readonly Queue[]): Promise<void> {
    const streams = (["root", "sub", "timers"] as const).map((kind) => streamName(this.#api.namespace, kind));
    const consumers = (await Promise.all(streams.map((stream) => this.list(stream)))).flat();
    await Promise.all(
      consumers.map(async ({ stream_name: stream, name, config, num_ack_pending: held }) => {
        // A node that died in the middle of this may have left the short lease in place, which must be undone too.
        if (held === 0 && config.ack_wait !== nanos(RECLAIM.leaseMs)) return;
        await this.#update(stream, name, { ack_wait: nanos(RECLAIM.leaseMs) });
        await sleep(RECLAIM.waitMs);
        const leaseMs = lanes.find((lane) => lane.name === name)?.leaseMs ?? SHORT_LEASE_MS;
        await this.#update(stream, name, { ack_wait: nanos(leaseMs) });
      }),
    );
  }

  async #create(queue: Queue, quota: number): Promise<void> {
    const { stream, name } = queue;
    const found = await this.#api.manage(({ consumers }) => consumers.info(stream, name), CODES.consumerNotFound);
    if (found !== CODES.consumerNotFound) return;
    await this.#api.manage(
      ({ consumers }) => consumers.add(stream, consumerConfig(queue, quota)),
      CODES.consumerExists,
    );
  }

  /** With no `max_batch`, the server fills in its present limit. It would refuse a higher one from earlier days. */
  async #update(stream: string, name: string, changes: Partial<ConsumerConfig>): Promise<void> {
    await this.#api.manage(({ consumers }) => consumers.update(stream, name, { ...changes, max_batch: 0 }));
  }
}

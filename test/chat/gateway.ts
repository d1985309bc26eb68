import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sessions } from "@herdcall/core";
import { connectBackend } from "@herdcall/node/adapters/nats/index";
import { loadConfig } from "@herdcall/node/config/index";
import { openChannels } from "@herdcall/node/fronts/chat/index";
import type { Route } from "@herdcall/protocol";
import { Hono } from "hono";
import { pino } from "pino";
import type { TestNats } from "../support/nats.ts";

export const newNamespace = () => `chat${randomUUID().slice(0, 8)}`;

export async function until(condition: () => unknown, timeoutMs = 30_000): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${condition.toString()}`);
    await sleep(10);
  }
}

export interface Received {
  key: string;
  text: string;
  id?: string;
  route?: Route;
}

export interface GatewayOptions {
  namespace?: string;
  env?: Record<string, string>;
  /** False for a node that serves no HTTP. */
  http?: boolean;
  /** Throws to refuse the message. */
  onMessage?: (message: Received) => void;
}

/** A node's chat side alone, on a real NATS server. It records what it would hand to sessions. */
export async function openGateway(nats: TestNats, source: object, options: GatewayOptions = {}) {
  const { namespace = newNamespace(), env = {}, http = true, onMessage } = options;
  const logged: string[] = [];
  const log = pino({ level: "debug" }, { write: (line) => logged.push(line) });
  const config = await loadConfig({ source: { ...source }, stateDir: join(tmpdir(), namespace), env, cwd: tmpdir() });
  await using stack = new AsyncDisposableStack();
  const backend = stack.adopt(await connectBackend({ target: nats.target, namespace, log }), (own) => own.close());
  const settings = { quotas: config.quotas, announceRetentionDays: 1, configHash: config.hash };
  const status = {
    nodeId: randomUUID(),
    hostname: "test",
    pid: 0,
    version: "0",
    startedAt: 0,
    agents: [],
    channels: [],
  };
  const idle = { ...status, configHash: config.hash, draining: false, turns: { main: 0, subagent: 0 } };
  stack.adopt(await backend.join(() => idle, settings, []), (membership) => membership.leave());
  const channels = stack.adopt(await openChannels({ config, backend, log }), (own) => own.close());

  const received: Received[] = [];
  const message: Sessions["message"] = async (key, text, given) => {
    onMessage?.({ key, text, ...given });
    received.push({ key, text, ...given });
    return { messageId: "recorded" };
  };
  const app = new Hono();
  if (http) channels.mount(app);
  channels.listen({ message });
  const owned = stack.move();
  return {
    app,
    backend,
    channels,
    received,
    texts: () => received.map(({ text }) => text),
    logged: () => logged.join(""),
    send: (
      route: Route,
      text: string,
      { idempotencyKey = randomUUID() as string, sentParts = 0, sessionKey = "agent:main:main" } = {},
    ) => channels.senders.get(route.channel)!.send({ route, text, idempotencyKey, sentParts, sessionKey }),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

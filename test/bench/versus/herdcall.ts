// Herdcall through its public SDK. A parent is a session, and the client learns of a result from the parent's log.
import { execFileSync } from "node:child_process";
import { herdConfig, instantModels, succeeded } from "../support/herd.ts";
import { type Contender, IN_FLIGHT } from "./contender.ts";

export const contender: Contender<{ nats: string; stateDir: string }> = {
  async server(directory, { replicas = 1 }) {
    const { natsServerPath, startNats } = await import("../../support/nats.ts");
    const nats = await startNats({ servers: replicas });
    const version = execFileSync(await natsServerPath(), ["--version"], { encoding: "utf8" }).trim();
    return {
      address: { nats: nats.url, stateDir: directory },
      pids: nats.servers.flatMap(({ pid }) => pid ?? []),
      description: `${replicas} × ${version}, sync_interval always, transcripts on`,
      [Symbol.asyncDispose]: () => nats.close(),
    };
  },

  async worker(address) {
    const { startNode } = await import("@herdcall/node");
    await startNode({ ...address, config: herdConfig({ maxConcurrent: IN_FLIGHT }), models: instantModels() });
  },

  async client(address) {
    const { connect } = await import("@herdcall/node/client");
    const client = await connect(address);
    return async ({ parent, text }) => succeeded(await client.spawn(text, { sessionKey: `agent:main:${parent}` }));
  },
};

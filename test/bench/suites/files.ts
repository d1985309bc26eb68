// A child attaches a large file on one node. Its parent copies it into its own workspace on another, and a slow reader
// then fetches it over HTTP. Neither node knows the other's folder. A small file goes first, to load the code.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { createReadStream, writeFileSync } from "node:fs";
import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ModelScript } from "../../support/model-server.ts";
import { type Options, scaled } from "../options.ts";
import { startCluster } from "../support/cluster.ts";
import { succeeded } from "../support/herd.ts";
import { time } from "../support/measure.ts";
import { peakRssMb, rssMb } from "../support/proc.ts";
import { startProvider } from "../support/provider.ts";
import { printTable } from "../support/table.ts";

const MEGABYTES = 100;

const script: ModelScript = ({ firstUserText, messages, toolResults }) => {
  const call = (name: string, args: object) => ({ toolCalls: [{ name, arguments: { ...args } }] });
  const [, verb, path = ""] = /\]: (make|fetch) (\S+)/.exec(firstUserText) ?? [];
  const [from] = /file:[a-z0-9]{24}/.exec(JSON.stringify(messages)) ?? [];
  if (verb === "make") return toolResults.length > 0 ? "Made." : call("attach", { path });
  if (messages.length === 1) return call("sessions_spawn", { task: `make ${path}`, agentId: "maker" });
  return from && toolResults.length === 0 ? call("write", { path, from }) : `Here is ${from}.`;
};

async function digestOf(bytes: AsyncIterable<Uint8Array>, pauseEvery = Infinity): Promise<string> {
  const hash = createHash("sha256");
  let chunks = 0;
  for await (const chunk of bytes) {
    hash.update(chunk);
    if (++chunks % pauseEvery === 0) await sleep(20);
  }
  return hash.digest("hex");
}

export async function run(options: Options): Promise<object> {
  await using directory = await mkdtempDisposable(join(tmpdir(), "herdcall-bench-"));
  await using provider = await startProvider(script);
  const [near, far] = [join(directory.path, "near"), join(directory.path, "far")];
  await Promise.all([mkdir(near), mkdir(far)]);
  const configFor = (workspace: string) => ({
    models: { providers: provider.providers },
    agents: {
      defaults: { model: "mock/model", subagents: { maxSpawnDepth: 2, allowAgents: ["*"], announceStep: false } },
      list: ["main", "maker"].map((id) => ({ id, workspace })),
    },
  });
  await using cluster = await startCluster(options.replicas, {
    config: configFor(near),
    agents: ["main"],
    http: { port: 0 },
  });
  const maker = await cluster.addNode(undefined, { config: configFor(far), agents: ["maker"] });
  const { client, node, nats } = cluster;

  async function transfer(name: string, megabytes: number): Promise<{ acrossMs: number; outMs: number }> {
    await writeFile(
      join(far, name),
      Array.from({ length: megabytes })
        .values()
        .map(() => randomBytes(2 ** 20)),
    );
    const expected = await digestOf(createReadStream(join(far, name)));
    let fileId: string | undefined;
    const acrossMs = await time(
      async () => (fileId = (await succeeded(await client.spawn(`fetch ${name}`))).files?.[0]?.fileId),
    );
    assert.equal(await digestOf(createReadStream(join(near, name))), expected);
    const outMs = await time(async () => {
      const { body } = await fetch(`${node.http?.url}/v1/files/${fileId}`, {
        headers: { authorization: `Bearer ${node.http?.token}` },
      });
      assert.equal(body && (await digestOf(body, 10)), expected);
    });
    return { acrossMs, outMs };
  }

  await transfer("small.bin", 1);
  const pids = {
    "The child's node": maker.pid,
    "The parent's node": node.pid,
    "nats-server": nats.servers[0]?.pid ?? Number.NaN,
  };
  const before = Object.values(pids).map(rssMb);
  // This makes Linux count the peak anew.
  for (const pid of Object.values(pids)) writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const times = await transfer("large.bin", scaled(MEGABYTES, options));
  const extraMb = Object.fromEntries(
    Object.entries(pids).map(([name, pid], i) => [name, peakRssMb(pid) - (before[i] ?? 0)]),
  );
  printTable([
    ["", `${scaled(MEGABYTES, options)} MB`],
    ["From the spawn to the parent's copy, ms", times.acrossMs],
    ["Out over HTTP to a slow reader, ms", times.outMs],
    ...Object.entries(extraMb).map(([name, mb]) => [`${name}: extra memory at its peak, MB`, mb]),
  ]);
  return { ...times, extraMb };
}

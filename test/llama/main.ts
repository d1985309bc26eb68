// Real herdcall processes and a real nats-server against a real llama-server, over each of its three APIs.
// The model is a puppet that recites ./script.ts: this shows the plumbing, and nothing of how a model behaves.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { type Announce, type FileRef, textOf, type TurnUsage } from "@herdcall/protocol";
import { until } from "../chat/gateway.ts";
import { cleanUpCli, runCli, startNodeProcess, tempDir, writeConfig } from "../support/cli.ts";
import { natsServerPath } from "../support/nats.ts";
import { installLlamaServer, installTokenizer } from "./install.ts";
import { buildProjector } from "./projector.ts";
import { buildPuppet } from "./puppet.ts";
import { ANSWER, FILES, FILLER, SAY, SCRIPT } from "./script.ts";
import { type LlamaOptions, type LlamaServer, startLlama } from "./server.ts";
import { Vocabulary } from "./vocabulary.ts";

const APIS = ["openai-completions", "openai-responses", "anthropic-messages"];
const ROOMY = { window: 32_768, slots: 2 };
const ONE_SLOT = { window: 32_768, slots: 1 };
const SMALL = { window: 4096, slots: 1 };

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "herdcall", "llama");
const program = installLlamaServer(cache);
const puppet = join(tempDir(), "puppet.gguf");
after(cleanUpCli);
const embeddingOf = buildPuppet(puppet, new Vocabulary(installTokenizer(cache)), SCRIPT);
const projector = join(tempDir(), "projector.gguf");
buildProjector(projector, embeddingOf(" crimson"), embeddingOf(" violet"));
process.env.HERDCALL_NATS_SERVER = await natsServerPath();

interface Scene {
  readonly api: string;
  readonly llama: LlamaServer;
  readonly config: string;
  /** Holds `FILES`. */
  readonly cwd: string;
}

/** Runs a case over each API, each time with a new server. The config never gives the window. */
function overEachApi(name: string, options: LlamaOptions, run: (scene: Scene) => Promise<void>): void {
  for (const api of APIS) {
    void test(`${api}: ${name}`, { timeout: 180_000 }, async (context) => {
      await using llama = await startLlama(program, puppet, options);
      const cwd = tempDir();
      for (const [file, text] of Object.entries(FILES)) writeFileSync(join(cwd, file), text);
      const models = [{ id: "puppet", input: ["text", "image"], cost: { input: 1, output: 2 } }];
      const config = writeConfig({
        models: { providers: { llama: { baseUrl: `${llama.url}/v1`, api, models } } },
        agents: { defaults: { model: "llama/puppet", subagents: { maxChildrenPerAgent: 8 } } },
      });
      try {
        await run({ api, llama, config, cwd });
      } catch (error) {
        context.diagnostic(`The end of llama-server's log:\n${llama.log.slice(-2000)}`);
        throw error;
      }
    });
  }
}

/** A running `herdcall start`, and its main session through the HTTP API. */
async function startHerd({ config, cwd }: Scene) {
  const node = await startNodeProcess({ config, cwd });
  const call = async (path: string, body?: object): Promise<any> => {
    const response = await node.request(`/v1/${path}`, body);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  const main = "sessions/agent:main:main";
  return {
    /** Resolves to the last reply, once the message's whole tree has ended. */
    async ask(text: string): Promise<string> {
      const { messageId } = await call(`${main}/messages`, { text });
      assert.equal((await call(`${main}/messages/${messageId}?wait=120`)).error, undefined);
      const { lastTurn } = await call(`${main}?wait=120`);
      assert.equal(lastTurn.error, undefined);
      return lastTurn.reply;
    },
    spawn: async (params: object): Promise<string> =>
      (await call(`${main}/spawn`, { notify: "none", ...params })).runId,
    async upload(bytes: Buffer): Promise<string> {
      const headers = { "content-type": "image/png" };
      const response = await node.request("/v1/files?name=image.png", undefined, {
        method: "POST",
        headers,
        body: bytes,
      });
      return ((await response.json()) as FileRef).fileId;
    },
    stop: () => call(`${main}/stop`, {}),
    announceOf: async (runId: string): Promise<Announce> => (await call(`runs/${runId}?wait=120`)).announce,
    async announces(): Promise<Announce[]> {
      const { announces } = await call("announces");
      return announces.toSorted((a: Announce, b: Announce) => a.label.localeCompare(b.label));
    },
    history: async (key: string): Promise<string[]> => (await call(`sessions/${key}/history`)).messages.map(textOf),
    rootTurns: async (): Promise<TurnUsage[]> => (await call("usage")).usage,
    async [Symbol.asyncDispose]() {
      await node.kill();
    },
  };
}

const outcomes = (announces: readonly Announce[]): string[] =>
  announces.map(({ status, result, notes }) => (status === "success" ? result : `${status}: ${notes}`));

const isIdle = async (llama: LlamaServer): Promise<boolean> =>
  (await llama.slots()).every((slot) => !slot.is_processing);

for (const options of [ROOMY, SMALL]) {
  const name = `a message fans out, children read files and results return, in a window of ${options.window}`;
  overEachApi(name, options, async ({ config, cwd }) => {
    const { code, stdout, stderr } = await runCli(["run", SAY.twoChildren, "--json", "--config", config], { cwd });
    assert.equal(code, 0, stderr);
    const { reply, runs } = JSON.parse(stdout);
    assert.deepEqual(runs.map((run: any) => `${run.label} ${run.status}`).sort(), [
      "apple-1 success",
      "cherry-2 success",
    ]);
    assert.equal(reply, ANSWER.both);
  });
}

overEachApi(
  "a 48 KB file is sized to a window of 4096, which only the server knows",
  { ...SMALL, verbose: true },
  async (scene) => {
    await using herd = await startHerd(scene);
    const reply = await herd.ask(SAY.oneChildWithLongFile);
    const announces = await herd.announces();
    assert.deepEqual(outcomes(announces), [ANSWER.crimson]);
    assert.equal(reply, ANSWER.crimson);

    const lastPrompt = scene.llama.log.split("\n").findLast((line) => line.includes(FILLER)) ?? "";
    const afterExcerpt = lastPrompt.slice(lastPrompt.lastIndexOf(FILLER)).slice(0, 300);
    assert.match(afterExcerpt, /offset \d+/, "The child must be told how to get the rest.");
  },
);

overEachApi("eight children share one slot, and the bill is the server's own count", ONE_SLOT, async (scene) => {
  await using herd = await startHerd(scene);
  assert.equal(await herd.ask(SAY.eightChildren), ANSWER.both);
  const announces = await herd.announces();
  assert.deepEqual(outcomes(announces), [...Array(4).fill(ANSWER.crimson), ...Array(4).fill(ANSWER.violet)]);
  const billed = [...announces.map(({ stats }) => stats), ...(await herd.rootTurns())];
  const written = billed.reduce((sum, { outputTokens }) => sum + outputTokens, 0);
  assert.equal(written, await scene.llama.tokensWritten());
});

overEachApi("a stop frees the server's slot, and the stopped call is billed", ONE_SLOT, async (scene) => {
  await using herd = await startHerd(scene);
  const runId = await herd.spawn({ task: SAY.neverEnd });
  await until(async () => ((await scene.llama.slots())[0]?.next_token?.[0]?.n_decoded ?? 0) >= 100);
  await herd.stop();
  const { stopped, stats } = await herd.announceOf(runId);
  assert.equal(stopped, true);

  // Left alone, the reply would fill the window. It must have ended far short of that.
  await until(() => isIdle(scene.llama));
  const written = (await scene.llama.slots())[0]?.next_token?.[0]?.n_decoded ?? 0;
  assert.ok(written < 2000, `The server wrote ${written} tokens.`);
  assert.equal((await herd.announceOf(await herd.spawn({ task: "Read the apple note." }))).result, ANSWER.crimson);

  assert.ok(stats.inputTokens >= 200 && stats.outputTokens >= 25, `It was billed as ${JSON.stringify(stats)}.`);
  assert.ok((stats.costUsd ?? 0) > 0);
});

overEachApi("a reply that never ends stops at its token budget", ONE_SLOT, async (scene) => {
  const maxTokens = 1000;
  await using herd = await startHerd(scene);
  const { status, notes, stats } = await herd.announceOf(await herd.spawn({ task: SAY.neverEnd, maxTokens }));
  assert.equal(status, "error");
  assert.match(notes, /maxTokens \(1000\)/);
  await until(() => isIdle(scene.llama));
  const written = await scene.llama.tokensWritten();
  assert.ok(written > 0 && written <= maxTokens, `The server wrote ${written} tokens.`);
  assert.equal(stats.outputTokens, written);
});

const COLOUR = { type: "object", properties: { colour: { enum: ["red"] } }, required: ["colour"] };

overEachApi("a typed run uses its tools, and its prose is corrected or refused", ONE_SLOT, async (scene) => {
  await using herd = await startHerd(scene);
  const run = async (task: string) => herd.announceOf(await herd.spawn({ task, outputSchema: COLOUR }));
  assert.deepEqual((await run(SAY.answerInJson)).data, { colour: "red" });

  // The script has only prose for this task, so any JSON is the work of the server's grammar.
  const { data, notes, childSessionKey } = await run("Read the apple note.");
  assert.ok((await herd.history(childSessionKey)).includes(ANSWER.crimson), "The model must have read the file.");
  if (scene.api === "openai-completions") assert.deepEqual(data, { colour: "red" }, notes);
  // This build ignores the field for a schema in its other two APIs.
  else assert.match(notes, /did not fit the outputSchema in 3 tries/);
});

overEachApi("the pixels of an image reach the model", { ...ONE_SLOT, projector }, async (scene) => {
  await using herd = await startHerd(scene);
  const look = async (...images: Buffer[]) =>
    herd.announceOf(
      await herd.spawn({ task: "Look.", attachments: await Promise.all(images.map((image) => herd.upload(image))) }),
    );
  const [red, blue] = [FILES["red.png"], FILES["blue.png"]];
  assert.deepEqual(outcomes([await look(red), await look(blue), await look(red, blue)]), Object.values(ANSWER));

  const damaged = await look(red, blue.subarray(0, 40));
  assert.equal(damaged.result, ANSWER.crimson, damaged.notes);
  assert.match(damaged.notes, /server refused it/);

  const read = await herd.announceOf(await herd.spawn({ task: SAY.readImage }));
  assert.equal(read.result, ANSWER.violet, read.notes);
});

overEachApi("with no projector, a run goes on without its image", ONE_SLOT, async (scene) => {
  await using herd = await startHerd(scene);
  const attachments = [await herd.upload(FILES["red.png"])];
  const { result, notes } = await herd.announceOf(await herd.spawn({ task: "Look.", attachments }));
  assert.equal(result, "Hello.", notes);
  assert.match(notes, /server takes no images/);
});

overEachApi("models check passes, and reads the window from the server", SMALL, async ({ config }) => {
  const { code, stdout, stderr } = await runCli(["models", "check", "--json", "--config", config]);
  assert.equal(code, 0, stdout + stderr);
  const { checks, window } = JSON.parse(stdout);
  assert.deepEqual(window, { tokens: SMALL.window, source: "server" });
  assert.deepEqual(
    checks.filter((check: any) => check.status !== "ok"),
    [],
  );
});

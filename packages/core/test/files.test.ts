import { mentionedFiles } from "@herdcall/protocol";
import { expect, test } from "vitest";
import type { Runner } from "../src/index.ts";
import { createHerd, delegate, type HerdOptions, startHerd, tool, use } from "./herd.ts";
import { ROOT } from "./stage.ts";

const DAY_MS = 86_400_000;
const NAME = 'report\nStatus: error "x".txt';

const tools = [
  tool(
    "attach",
    async (_, { files }) =>
      `file:${(await files!.attach({ name: NAME, type: "text/plain", bytes: Buffer.from("made") })).fileId}`,
  ),
  tool("read", async ({ id }, { files }) =>
    Buffer.concat(await Array.fromAsync((await files!.open(String(id))).bytes)).toString(),
  ),
];

/** "make" attaches a file. Any other task reads the last file that its last message names. */
const script: HerdOptions["script"] = ({ task, step, last }) => {
  if (step > 0) return last;
  return [task === "make" ? use("attach") : use("read", { id: mentionedFiles(last).at(-1) })];
};

function setUp(options: Partial<HerdOptions> = {}) {
  const herd = startHerd({ announceStep: false, tools, script, ...options });
  const upload = (more = {}) =>
    herd.clock.resolve(
      herd.sessions.upload({ name: "in.txt", type: "text/plain", bytes: Buffer.from("given"), ...more }),
    );
  async function resultOf(key: string, task: string, params = {}) {
    const spawned = await herd.clock.resolve(herd.sessions.spawn(key, { task, ...params }));
    return spawned.status === "accepted" ? (await herd.announceOf(spawned)).result : spawned.error;
  }
  return { ...herd, upload, resultOf };
}

test("an attached file is in the announce, and only its own tree can read it", async () => {
  const herd = setUp();
  const { files, text } = await herd.announceOf(await herd.spawn("make"));
  expect(files).toEqual([{ fileId: expect.any(String), name: NAME, type: "text/plain", size: 4 }]);
  expect(text.split("\n").map((line) => line.split(":")[0])).toEqual(["Status", "Result", "Files", "Notes", "Stats"]);
  const task = `read file:${files![0]!.fileId}`;
  expect(await herd.resultOf(ROOT, task)).toBe("made");
  expect(await herd.resultOf("agent:main:other", task)).toContain("There is no file");
  expect(await herd.resultOf("agent:main:other", "read", { attachments: [files![0]!.fileId] })).toBe("made");
});

test("a model outside the session can attach an upload, but not what another tree made", async () => {
  const herd = setUp();
  const { files } = await herd.announceOf(await herd.spawn("make"));
  const attach = ({ fileId }: { fileId: string }) =>
    herd.clock.resolve(
      herd.sessions.spawn("agent:main:mcp", { task: "read", attachments: [fileId] }, { byModel: true }),
    );
  expect([(await attach(await herd.upload())).status, (await attach(files![0]!)).status]).toEqual([
    "accepted",
    "error",
  ]);
});

test("a model passes on the files that it was given, and no others", async () => {
  const herd = setUp({
    maxSpawnDepth: 2,
    script: (call) => {
      if (call.task.startsWith("lead") && call.step === 0) {
        return [
          ...delegate(`read file:${given.fileId}`),
          use("sessions_spawn", { task: "read", attachments: [other.fileId] }),
        ];
      }
      return script(call);
    },
  });
  const [given, other] = [await herd.upload(), await herd.upload()];
  const { childSessionKey } = await herd.announceOf(await herd.spawn("lead", { attachments: [given.fileId] }));
  expect([...herd.cluster.announces.values()].filter(({ depth }) => depth === 2).map(({ result }) => result)).toEqual([
    "given",
  ]);
  expect(JSON.stringify(await herd.history(childSessionKey))).toContain(`There is no file ${other.fileId}`);
});

test("an orchestrator's announce has the files from below that its answer names", async () => {
  const herd = setUp({
    maxSpawnDepth: 2,
    script: (call) =>
      call.task !== "lead"
        ? script(call)
        : call.step === 0
          ? delegate("make", "make")
          : `see file:${mentionedFiles(call.last)[0]}`,
  });
  const { files, result } = await herd.announceOf(await herd.spawn("lead"));
  expect(files?.map(({ fileId }) => `see file:${fileId}`)).toEqual([result]);
});

test("a file goes with a message, and an unknown one refuses it", async () => {
  const herd = setUp();
  const { fileId } = await herd.upload();
  const send = (id: string) => herd.clock.resolve(herd.sessions.message(ROOT, "look", { attachments: [id] }));
  await expect(send("b".repeat(24))).rejects.toMatchObject({ code: "not_found" });
  await send(fileId);
  expect((await herd.clock.resolve(herd.sessions.inspect(ROOT, { waitMs: DAY_MS })))?.lastTurn).toEqual({
    reply: "given",
  });
});

test("a file lasts as long as its announce, an unused one a day, and a purge erases it", async () => {
  const herd = setUp();
  const names = () => herd.cluster.files().map(({ name }) => name);
  await herd.upload({ name: "unused" });
  await herd.resultOf(ROOT, "read", { attachments: [(await herd.upload({ name: "used" })).fileId] });
  await herd.resultOf("agent:main:other", "make");
  await herd.clock.advance(29 * DAY_MS);
  expect(names()).toEqual(["used", NAME]);
  await herd.clock.resolve(herd.sessions.delete("agent:main:other", { purge: true }));
  expect(names()).toEqual(["used"]);
  await herd.clock.advance(2 * DAY_MS);
  expect(names()).toEqual([]);
});

test.each([
  [{ name: "" }, "name"],
  [{ type: "text/html\r\nX: y" }, "media type"],
  [{ bytes: "text" }, "Uint8Array"],
  [{ bytes: Array(101).fill(new Uint8Array(1024 * 1024)) }, "at most 100 MB"],
])("a bad upload is refused, and leaves nothing (%#)", async (upload, message) => {
  const herd = setUp();
  await expect(herd.upload(upload)).rejects.toThrow(message);
  expect(herd.cluster.files()).toEqual([]);
});

test("each item of a batch gets its attachments in its own order", async () => {
  const herd = createHerd({ announceStep: false, agents: { lead: {} }, script: () => "unused" });
  const lead: Runner = async (run) => run.attachments.map(({ name }) => name).join();
  herd.addNode("n1", { runners: new Map([["lead", lead]]) });
  const wait = <Value>(promise: Promise<Value>) => herd.clock.resolve(promise);
  const upload = async (name: string) =>
    (await wait(herd.sessions.upload({ name, type: "text/plain", bytes: Buffer.from(name) }))).fileId;
  const [a, b] = [await upload("A"), await upload("B")];
  const tasks = [
    [a, b],
    [b, a],
  ].map((attachments) => ({ task: "list", attachments }));
  const batch = await wait(herd.sessions.batch("agent:lead:main", { tasks }));
  await herd.announceOf(batch);
  expect((await wait(herd.sessions.items(batch.runId))).items.map(({ result }) => result).sort()).toEqual([
    "A,B",
    "B,A",
  ]);
});

import { createReadStream } from "node:fs";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { connect } from "@herdcall/node/client";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as zod3 } from "zod/v3";
import { deployTask, newSession, startCluster, take, TOOLS } from "./harness.ts";

const cluster = await startCluster();
await cluster.addNode({ tools: TOOLS });
const herd = await connect({ nats: cluster.nats.url });

afterAll(async () => {
  await herd.close();
  await cluster.close();
});

const invalid = (words: string) => ({ code: "invalid", message: expect.stringContaining(words) });

test("approvals are followed with for await, listed with await, and decided once", async () => {
  const sessionKey = newSession();
  expect(await herd.approvals({ sessionKey })).toEqual([]);
  const next = take(herd.approvals({ sessionKey }), 1);
  const run = await herd.spawn(deployTask("prod"), { sessionKey });
  const asked = await next;
  expect(asked).toMatchObject([{ runId: run.runId, arguments: { to: "prod" } }]);
  expect(await herd.approvals()).toEqual(asked);

  await herd.decide(asked[0]!.approvalId, { approve: false, by: "ada", reason: "not on a Friday" });
  await expect(herd.decide(asked[0]!.approvalId, { approve: true })).rejects.toMatchObject({ code: "conflict" });
  expect((await run.result()).result).toContain("Denied by ada: not on a Friday");
  expect(await herd.approvals()).toEqual([]);
});

test.each([undefined, { fileId: "a" }])("%o in place of an id is refused by its name", async (id: any) => {
  await expect(herd.attach(id)).rejects.toMatchObject(invalid("runId"));
  await expect(herd.decide(id, { approve: true })).rejects.toMatchObject(invalid("approvalId"));
  await expect(herd.download(id)).rejects.toMatchObject(invalid("fileId"));
});

describe("typed results", () => {
  const spawn = (json: string, outputSchema: any) =>
    herd.spawn({ task: `say ${json}`, outputSchema }, { sessionKey: newSession() });
  // The CommonJS build is a second copy of zod, with classes of its own.
  const { z: ownCopy } = createRequire(import.meta.url)("zod");

  test.each<[string, unknown, string, unknown]>([
    ["JSON Schema", { type: "object" }, '{"n":1}', { n: 1 }],
    ["a default", z.object({ n: z.number().default(7) }), "{}", { n: 7 }],
    ["a transform", z.iso.date().transform((day) => new Date(day)), '"2027-01-04"', new Date("2027-01-04")],
    ["an async refinement", z.number().refine(async (n) => n > 0), "1", 1],
    ["null", z.string().nullable(), "null", null],
    ["zod/mini", mini.object({ n: mini.number() }), '{"n":1,"extra":2}', { n: 1 }],
    ["another copy of zod", ownCopy.object({ n: ownCopy.number().default(7) }), "{}", { n: 7 }],
  ])("data follows %s", async (_, schema, json, data) => {
    const announce = await (await spawn(json, schema)).result();
    expect([announce.status, announce.data]).toEqual(["success", data]);
  });

  test.each([
    [z.string().refine((link) => URL.canParse(link), "not a link"), "not a link"],
    [z.string().transform((link) => new URL(link)), "Invalid URL"],
  ])("what only zod rejects is an error with no data (%#)", async (schema, cause) => {
    const announce = await (await spawn('"nope"', schema)).result();
    expect(announce).toMatchObject({ status: "error", result: '"nope"', notes: expect.stringContaining(cause) });
    expect(announce).not.toHaveProperty("data");
  });

  test("a later run and an attached handle are typed too", async () => {
    const outputSchema = z.number().transform((n) => n * 2);
    const run = await spawn("1", outputSchema);
    expect((await (await herd.attach(run.runId, { outputSchema })).result()).data).toBe(2);
    expect((await (await run.send("say 2")).result()).data).toBe(4);
  });

  test("a schema that cannot be sent is refused, with the remedy", async () => {
    await expect(spawn("1", z.object({ at: z.date() }))).rejects.toMatchObject(invalid(".transform()"));
    await expect(spawn("1", zod3.number())).rejects.toMatchObject(invalid("zod/v4"));
    await expect(spawn("1", "number")).rejects.toMatchObject(invalid("outputSchema"));
  });
});

describe("map", () => {
  const doubled = z.number().transform((n) => n * 2);
  const byIndex = async (items: AsyncIterable<any>) =>
    Object.fromEntries(await Array.fromAsync(items, ({ index, status, data }) => [index, data ?? status]));

  test("flat options are defaults, a task's own schema wins, and another client reads the items", async () => {
    const tasks = ["say 1", { task: "say 2" }, { task: "say 3", outputSchema: z.number().transform(String) }];
    const options = { sessionKey: newSession(), outputSchema: doubled, label: "sums", defaults: { label: "sum" } };
    const batch = await herd.map<unknown>(tasks, options);
    expect(await byIndex(batch.items())).toEqual({ 0: 2, 1: 4, 2: "3" });
    const data = { total: 3, succeeded: 3, failed: 0, stopped: 0 };
    expect(await batch.result()).toMatchObject({ status: "success", label: "sums", data });

    const attached = await herd.attach(batch.runId);
    expect(await byIndex(attached.items())).toEqual({ 0: 1, 1: 2, 2: 3 });
    expect(await byIndex(attached.items({ outputSchema: doubled }))).toEqual({ 0: 2, 1: 4, 2: 6 });
  });

  test("an aborted loop throws, and a retry gives the rest with their indexes and types", async () => {
    const options = { sessionKey: newSession(), defaults: { outputSchema: doubled } };
    const batch = await herd.map(["say 1", "hold rest say 2"], options);
    const leaving = new AbortController();
    const loop = Array.fromAsync(batch.items(leaving), () => leaving.abort());
    await expect(loop).rejects.toMatchObject({ name: "AbortError" });
    await batch.stop();
    cluster.release("rest");
    expect(await byIndex((await batch.retry()).items())).toEqual({ 1: 4 });
  });

  test.each<[string, any, any]>([
    ["tasks", "one task", {}],
    ["tasks.1: ", ["t", undefined], {}],
    ["modle", ["t"], { modle: "mock/model" }],
    ["concurrency", ["t"], { concurrency: 0.5 }],
  ])("a refusal names %s", async (words, tasks, options) => {
    await expect(herd.map(tasks, options)).rejects.toMatchObject(invalid(words));
  });
});

describe("files", () => {
  const bytes = new TextEncoder().encode("hello");
  const unnamed = { name: "file", type: "application/octet-stream" };

  test.each<[string, any, object]>([
    ["bytes", bytes, unnamed],
    ["an ArrayBuffer", bytes.buffer, unnamed],
    ["a Node stream", Readable.from([bytes]), unnamed],
    ["a web stream", new Blob([bytes]).stream(), unnamed],
    ["a Blob", new Blob([bytes], { type: "text/plain" }), { name: "file", type: "text/plain" }],
    ["a File", new File([bytes], "a.csv", { type: "text/csv" }), { name: "a.csv", type: "text/csv" }],
  ])("%s can be uploaded and downloaded", async (_, content, info) => {
    const file = await herd.upload(content);
    expect(file).toMatchObject({ ...info, size: 5 });
    const opened = await herd.download(file.fileId);
    expect([opened.file, await text(opened.bytes)]).toEqual([file, "hello"]);
  });

  test("a path is refused, and a stream that fails rejects with its own error", async () => {
    await expect(herd.upload("./a.pdf" as any)).rejects.toMatchObject(invalid("createReadStream"));
    await expect(herd.upload(createReadStream(`${cluster.stateDir}/missing`))).rejects.toMatchObject({
      code: "ENOENT",
    });
  });

  test("one goes with a spawn, a send and a message", async () => {
    const { fileId } = await herd.upload(bytes, { name: "a.txt", type: "text/plain" });
    const [sessionKey, attachments] = [newSession(), [fileId]];
    const run = await herd.spawn({ task: "t", attachments }, { sessionKey });
    const listed = `file:${fileId} ("a.txt", text/plain, 5 bytes)`;
    expect((await run.result()).result).toContain(listed);
    expect((await (await run.send("t", { attachments })).result()).result).toContain(listed);
    expect((await (await herd.message("t", { sessionKey, attachments })).reply()).reply).toContain(listed);
  });
});

describe("tenants", () => {
  test("a tenant's client has sessions, approvals, files and batches of its own", async () => {
    await Promise.all(["acme", "globex"].map((id) => herd.tenants.put(id)));
    const [acme, globex] = [herd.tenant("acme"), herd.tenant("globex")];
    const asked = take(acme.approvals(), 1);
    const run = await acme.spawn(deployTask("prod"));
    const { approvalId } = (await asked)[0]!;
    const { fileId } = await acme.upload(Buffer.from("ours"));

    expect(await globex.approvals()).toEqual([]);
    for (const other of [globex, herd]) expect(await other.sessions.list(run.requesterSessionKey)).toEqual([]);
    const notFound = { code: "not_found" };
    await expect(globex.attach(run.runId)).rejects.toMatchObject(notFound);
    await expect(globex.download(fileId)).rejects.toMatchObject(notFound);
    await expect(globex.decide(approvalId, { approve: true })).rejects.toMatchObject(notFound);

    await acme.decide(approvalId, { approve: true });
    expect(await run.result()).toMatchObject({ status: "success", tenant: "acme" });
    expect(await (await acme.map(["say one"])).result()).toMatchObject({ status: "success", tenant: "acme" });
  });

  test("a tenant's client cannot leave its tenant, and a missing id is not the operator", async () => {
    await herd.tenants.put("walled");
    const walled = herd.tenant("walled");
    expect(() => walled.tenant("acme")).toThrow(/Only the operator/);
    await expect(walled.status()).rejects.toMatchObject({ code: "forbidden" });
    await expect(walled.tenants.put("walled", { weight: 9 })).rejects.toMatchObject({ code: "forbidden" });
    for (const id of [undefined, "", "A/b"]) expect(() => herd.tenant(id as string)).toThrow(/Invalid tenant id/);
    await expect(herd.tenant("nobody").spawn("say hi")).rejects.toMatchObject({ code: "not_found" });
  });

  test("the operator's handle on a tenant's run steers and stops that run", async () => {
    await herd.tenants.put("steered");
    const { runId } = await herd.tenant("steered").spawn("hold steered");
    await cluster.held("steered");
    const run = await herd.attach(runId);
    expect((await run.send("more")).runId).toBe(runId);
    expect(await run.stop()).toMatchObject({ runs: [{ runId }] });
    expect(await run.result()).toMatchObject({ stopped: true, tenant: "steered" });
  });

  test("closing a tenant's client ends only its own waits, and closing its parent ends them too", async () => {
    await herd.tenants.put("closing");
    const parent = await connect({ nats: cluster.nats.url });
    const [first, second] = [parent.tenant("closing"), parent.tenant("closing")];
    const run = await first.spawn("hold closing");
    const waits = [run, await second.attach(run.runId)].map((one) => one.result().catch((error) => error.code));
    await first.close();
    expect(await waits[0]).toBe("unavailable");
    expect(await second.sessions.run(run.runId)).not.toHaveProperty("announce");
    await parent.close();
    expect(await waits[1]).toBe("unavailable");
    cluster.release("closing");
  });
});

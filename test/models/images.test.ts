import type { ModelRequest } from "@herdcall/core";
import type { AssistantMessage, FileRef, Message } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { png } from "./png.ts";
import { type Answer, APIS, chat, refusal, REPLIES, serve } from "./raw-server.ts";
import { assistant, user } from "./setup.ts";

const SEEING = { input: ["text", "image"] };
const USAGE = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
const MB = 1024 * 1024;

/** A store of files, which records each read. */
function createStore() {
  const files = new Map<string, { file: FileRef; bytes: Buffer }>();
  const opened: string[] = [];
  const openFile: ModelRequest["openFile"] = async (fileId) => {
    opened.push(fileId);
    const found = files.get(fileId);
    return found && { file: found.file, bytes: ReadableStream.from([found.bytes]) };
  };
  return {
    opened,
    openFile,
    add(name: string, bytes = png([files.size, 0, 0]), claims: Partial<FileRef> = {}): FileRef {
      const file = { fileId: name, name, type: "image/png", size: bytes.length, ...claims };
      files.set(name, { file, bytes });
      return file;
    },
    /** The names of the files whose bytes are in a request's body. */
    foundIn(body: unknown): string[] {
      const text = JSON.stringify(body);
      return [...files].filter(([, { bytes }]) => text.includes(bytes.toString("base64"))).map(([name]) => name);
    },
  };
}

const asking = (...files: FileRef[]) => ({ ...user("Look."), files }) as Message;

function reading(...files: FileRef[]): Message[] {
  const content = [{ type: "toolCall" as const, id: "call_1", name: "read", arguments: {} }];
  const result = { toolCallId: "call_1", toolName: "read", content: "An image.", isError: false, durationMs: 1 };
  return [
    assistant({ type: "reply", content, usage: USAGE, stopReason: "toolUse" }, "lab/model"),
    { role: "toolResult", ...result, files, timestamp: 3 },
  ];
}

const PART = {
  "openai-completions": (data: string) => ({ url: `data:image/png;base64,${data}` }),
  "openai-responses": (data: string) => `data:image/png;base64,${data}`,
  "anthropic-messages": (data: string) => ({ type: "base64", media_type: "image/png", data }),
  "google-generative-ai": (data: string) => ({ data, mimeType: "image/png" }),
};

function valuesUnder(keys: RegExp, body: unknown): unknown[] {
  const found: unknown[] = [];
  JSON.stringify(body, (key, value) => (keys.test(key) && found.push(value), value));
  return found;
}

describe.for(APIS)("%s", (api) => {
  test("shows the images of a message and of a tool's result, by their real type, and fetches each once", async () => {
    const { add, openFile, opened } = createStore();
    const [red, blue] = [png([255, 0, 0]), png([0, 0, 255])];
    const notes = add("notes", Buffer.from("Text."), { type: "text/plain" });
    const messages = [asking(add("red", red, { type: "image/jpeg" }), notes), ...reading(add("blue", blue))];
    const { call, requests } = await serve(() => REPLIES[api], { api, model: SEEING });
    await Promise.all([call({ messages, openFile }), call({ messages, openFile })]);
    expect(await call({ messages, openFile })).not.toHaveProperty("note");

    const parts = [red, blue].map((bytes) => PART[api](bytes.toString("base64")));
    expect(valuesUnder(/^(image_url|source|inlineData)$/, requests[2]?.body)).toEqual(parts);
    expect(opened.toSorted()).toEqual(["blue", "red"]);
  });

  test("tells a model that takes no images, and fetches none", async () => {
    const { add, openFile, opened } = createStore();
    const { call, requests } = await serve(() => REPLIES[api], { api });
    const result = await call({ messages: [asking(add("a")), ...reading(add("b"))], openFile });
    expect(result).toMatchObject({ type: "reply", note: expect.stringContaining('input: ["text", "image"]') });
    expect(JSON.stringify(requests[0]?.body)).toMatch(/cannot see the image file:a.*cannot see the image file:b/);
    expect(opened).toEqual([]);
  });

  test("sends no line that records a step", async () => {
    const [made, result] = reading();
    const step = { ...result, toolCallId: "step", content: "Approved by the owner.", isStep: true } as Message;
    const { call, requests } = await serve(() => REPLIES[api], { api });
    await call({ messages: [user("Go."), made!, step, result!] });
    expect(JSON.stringify(requests[0]?.body)).toContain("An image.");
    expect(JSON.stringify(requests[0]?.body)).not.toContain("Approved");
  });
});

test("a tool's image follows the last result of its step, in a message of its own", async () => {
  const { add, openFile, foundIn } = createStore();
  const [first, result] = reading(add("a")) as [AssistantMessage, Message];
  const made = { ...first, content: [...first.content, { ...first.content[0]!, id: "call_2" }] };
  const messages = [user("Go."), made, result, { ...result, toolCallId: "call_2", files: undefined }] as Message[];
  const { call, requests } = await serve(() => REPLIES["openai-responses"], { api: "openai-responses", model: SEEING });
  await call({ messages, openFile });
  expect(requests[0]?.body.input.slice(-3).map((item: any) => [item.type ?? item.role, ...foundIn(item)])).toEqual([
    ["function_call_output"],
    ["function_call_output"],
    ["user", "a"],
  ]);
});

test("a file that gives no image becomes words, and the others are shown", async () => {
  const { add, openFile, opened, foundIn } = createStore();
  const files = [
    { ...add("good"), fileId: "gone" },
    add("page", Buffer.from("<html>Not found</html>")),
    add("stub", png([1, 1, 1]).subarray(0, 10)),
    add("huge", png([2, 2, 2]), { size: 100 * MB }),
    add("fine"),
  ];
  const { call, requests } = await serve(() => chat("ok"), { model: SEEING });
  const { note } = await call({ messages: [asking(...files)], openFile });
  expect(note).toMatch(/the file is gone.*not a PNG.*"huge".*larger than 12 MB/);
  expect(foundIn(requests[0]?.body)).toEqual(["fine"]);
  expect(JSON.stringify(requests[0]?.body).match(/cannot see/g)).toHaveLength(4);
  expect(opened).not.toContain("huge");
});

test("an image that the store failed to give is fetched at the next step", async () => {
  const { add, openFile, foundIn } = createStore();
  const messages = [asking(add("a"))];
  const { call, requests } = await serve(() => chat("ok"), { model: SEEING });
  expect((await call({ messages, openFile: () => Promise.reject(new Error("down")) })).note).toMatch(/not be read/);
  await call({ messages, openFile });
  expect(requests.map(({ body }) => foundIn(body))).toEqual([[], ["a"]]);
});

test.for([
  [1000, 20],
  [5 * MB, 2],
] as const)("of 30 images of %i bytes, only the newest %i are fetched and shown", async ([size, count]) => {
  const { add, openFile, opened, foundIn } = createStore();
  const files = Array.from({ length: 30 }, (_, index) => add(`f${index}`, undefined, { size }));
  const { call, requests } = await serve(() => chat("ok"), { model: SEEING });
  expect((await call({ messages: files.map((file) => asking(file)), openFile })).note).toMatch(/newer ones/);
  expect(foundIn(requests[0]?.body)).toEqual(files.slice(-count).map(({ name }) => name));
  expect(opened).toHaveLength(count);
});

const has = (name: string) => (names: string[]) => names.includes(name);
test.for<[number, string, (names: string[]) => boolean, string[]]>([
  [500, "image input is not supported - hint: you may need to provide the mmproj", (names) => names.length > 0, []],
  [404, "No endpoints found that support image input", (names) => names.length > 0, []],
  [400, "messages[0].content must be a string", (names) => names.length > 0, []],
  [400, "At most 2 image(s) may be provided in one prompt.", (names) => names.length > 2, ["wide", "new"]],
  [400, "image exceeds 5 MB maximum", has("heavy"), ["old", "wide", "new"]],
  [413, "Request Entity Too Large", has("heavy"), ["old", "wide", "new"]],
  [400, "At least one of the image dimensions exceed max allowed size", has("wide"), ["old", "heavy", "new"]],
  [400, "Could not process image", has("old"), ["heavy", "wide", "new"]],
  [400, "Could not process image", has("heavy"), ["old", "wide", "new"]],
  [400, "Request contains an invalid argument.", has("new"), ["old", "heavy", "wide"]],
])("after %i %s, the session goes on with the images that the server takes", async ([status, words, refuses, left]) => {
  const { add, openFile, foundIn } = createStore();
  const files = [
    add("old"),
    add("heavy", Buffer.concat([png([1, 2, 3]), Buffer.alloc(9000)])),
    add("wide", png([4, 5, 6], 9000)),
    add("new"),
  ];
  const answer: Answer = (body) => (refuses(foundIn(body)) ? refusal(status, words) : chat("ok"));
  const { call, requests } = await serve(answer, { model: SEEING });
  const request = { messages: files.map((file) => asking(file)), openFile };
  expect(await call(request)).toMatchObject({ type: "reply", note: expect.stringContaining("was not shown") });
  requests.length = 0;
  await call(request);
  expect(requests.map(({ body }) => foundIn(body))).toEqual([left]);
});

test("a refusal that has another cause fails the call, and costs later calls no image", async () => {
  const { add, openFile, foundIn } = createStore();
  const answer: Answer = (body) => (JSON.stringify(body).includes("Rude.") ? refusal(400, "No.") : chat("ok"));
  const { call, requests } = await serve(answer, { model: SEEING });
  const messages = [asking(add("a"))];
  expect(await call({ messages, openFile, system: "Rude." })).toMatchObject({ reason: "fatal" });
  await call({ messages, openFile });
  expect(foundIn(requests.at(-1)?.body)).toEqual(["a"]);
});

test("messages that are joined for a strict template keep their images", async () => {
  const { add, openFile, foundIn } = createStore();
  const answer: Answer = (body) => (body.messages.length > 2 ? refusal(400, "roles must alternate") : chat("ok"));
  const { call, requests } = await serve(answer, { model: SEEING });
  await call({ messages: [user("First."), asking(add("a")), asking(add("b"))], openFile });
  expect(foundIn(requests[1]?.body)).toEqual(["a", "b"]);
  expect(JSON.stringify(requests[1]?.body)).toContain("First.");
});

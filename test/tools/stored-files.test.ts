import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { deflateSync } from "node:zlib";
import { withPdfText } from "@herdcall/node/adapters/tools/pdf/pdf-text";
import { describe, expect, test } from "vitest";
import { pdf, PNG } from "./samples.ts";
import { setUp, WITH_SECRETS } from "./setup.ts";

describe("attach", () => {
  test.each([
    ["a.csv", "x,y", "text/csv"],
    ["a.ts", "let a;", "text/plain"],
    ["empty", "", "text/plain"],
    ["a.png", "GIF is a format", "text/plain"],
    ["a.jpg", PNG, "image/png"],
    ["report", pdf(["a"]), "application/pdf"],
    ["a.docx", Buffer.from("PK\x03\x04".padEnd(40, "\0")), expect.stringContaining("wordprocessingml")],
    ["data", Buffer.alloc(200_000, "\0abc"), "application/octet-stream"],
  ])("publishes %s whole, under its type", async (name, content, type) => {
    const { run, store } = await setUp({ files: { [`out/${name}`]: content } });
    const result = await run("attach", { path: `out/${name}` });
    expect(store.attached).toEqual([{ fileId: expect.any(String), name, type, size: content.length }]);
    const { fileId } = store.attached[0]!;
    expect(result).toContain(`file:${fileId}`);
    expect((await buffer((await store.open(fileId)).bytes)).equals(Buffer.from(content))).toBe(true);
  });

  test("refuses what read refuses, and a file over the limit", async () => {
    const files = { ...WITH_SECRETS.files, "../outside": "x", big: "" };
    const { run, root, store } = await setUp({ ...WITH_SECRETS, files, links: { link: "../outside" } });
    truncateSync(join(root, "big"), 101 * 2 ** 20);
    const refusals = {
      "../outside": "outside the",
      link: "outside the",
      "conf/.env": "private",
      conf: "folder",
      big: "100 MB",
    };
    for (const [path, why] of Object.entries(refusals)) await expect(run("attach", { path })).rejects.toThrow(why);
    expect(store.attached).toEqual([]);
  });
});

describe("read", () => {
  test("pages a stored text, and fetches no more than it shows", async () => {
    const { run, store } = await setUp();
    let fetched = 0;
    let closed = false;
    const path = store.add(async function* () {
      try {
        for (;;) yield Buffer.from(`${String(++fetched).padEnd(9999)}\n`);
      } finally {
        closed = true;
      }
    });
    expect(await run("read", { path, offset: 20, limit: 2 })).toMatch(/^20 +\n21 +\n.*offset 22/);
    expect({ fetched, closed }).toEqual({ fetched: 22, closed: true });
  });

  test("shows an image under its true type, and stores one that has that type no second time", async () => {
    const { run, store } = await setUp({ files: { "shot.jpg": PNG } });
    const typed = store.add(PNG, "image/png");
    for (const path of [typed, store.add(PNG), "shot.jpg"])
      expect(await run("read", { path })).toContain("is an image");
    expect(store.shown.map(({ type, size }) => [type, size])).toEqual([1, 2, 3].map(() => ["image/png", PNG.length]));
    expect(`file:${store.shown[0]!.fileId}`).toBe(typed);
  });

  test("says what to do with another binary, an unknown id, or an id given to another tool", async () => {
    const { run, store } = await setUp();
    const path = store.add(Buffer.alloc(9), "image/png");
    await expect(run("read", { path })).rejects.toThrow(/binary file of 9 bytes.*write \{ path, from \}/);
    await expect(run("read", { path: "file:unknown" })).rejects.toThrow("no such file");
    await expect(run("grep", { path, pattern: "a" })).rejects.toThrow("names a stored file");
  });

  test("gives a PDF's text in pages, with what was typed into its form", async () => {
    const { run, store } = await setUp({ files: { "a.pdf": pdf(["One", "", "Three"]) } });
    expect(await run("read", { path: "a.pdf", offset: 2, limit: 3 })).toBe(
      "One\n[Page 2 of 3 has no text, and may be a scan]\n[Page 3 of 3]\n[Output cut after line 4. Read on with offset 5.]",
    );
    const form = pdf(["Name:"], {
      catalog: "/AcroForm << /Fields [5 0 R] >>",
      more: ["<< /Subtype /Widget /FT /Tx /T (name) /V (Ada) /Rect [0 0 9 9] >>"],
    });
    expect(await run("read", { path: store.add(form) })).toBe("[Page 1 of 1]\nName:\n[Form fields]\nname: Ada");
  });

  const key = `<${"ab".repeat(32)}>`;
  test.each([
    ["probably a scan", pdf([""])],
    ["damaged PDF", pdf(["One"]).subarray(0, 60)],
    [
      "needs a password",
      pdf(["One"], {
        trailer: `/ID [${key} ${key}] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`,
      }),
    ],
  ])("says of a PDF: %s", async (why, content) => {
    const { run } = await setUp({ files: { "a.pdf": content } });
    await expect(run("read", { path: "a.pdf" })).rejects.toThrow(new RegExp(`^a.pdf is a.* ${why}`));
  });

  test("stops a PDF that takes too much memory or time", async () => {
    const packed = deflateSync(deflateSync(Buffer.alloc(150 * 2 ** 20, " "), { level: 1 }));
    const content = pdf([packed], { stream: "/Filter [/FlateDecode /FlateDecode]" });
    const read = (limits: { seconds: number; megabytes: number }) =>
      withPdfText({ name: "a.pdf", bytes: ReadableStream.from([content]) }, new AbortController().signal, text, limits);
    await expect(read({ seconds: 60, megabytes: 200 })).rejects.toThrow("more than 200 MB");
    await expect(read({ seconds: 0, megabytes: 4000 })).rejects.toThrow("more than 0 s");
  });
});

/** Longer than what `read` looks at first. */
async function* cutShort() {
  yield Buffer.from("%PDF-1.4".padEnd(100_000));
  throw new Error("the store is gone");
}

test("a download that fails is not taken for a damaged PDF", async () => {
  const { run, store } = await setUp();
  await expect(run("read", { path: store.add(cutShort) })).rejects.toThrow("the store is gone");
});

describe("write from", () => {
  test("copies a stored file, whole or not at all", async () => {
    const { run, root, store } = await setUp();
    expect(await run("write", { path: "in/a", from: store.add(PNG), content: "" })).toContain(
      `Wrote ${PNG.length} bytes`,
    );
    await expect(run("write", { path: "in/a", from: store.add(cutShort) })).rejects.toThrow("the store is gone");
    expect(readdirSync(join(root, "in"))).toEqual(["a"]);
    expect(readFileSync(join(root, "in/a"))).toEqual(PNG);
  });

  test("is held to the guards of write, and takes only a stored file", async () => {
    const { run, store } = await setUp(WITH_SECRETS);
    const from = store.add(PNG);
    await expect(run("write", { path: "../a", from })).rejects.toThrow("outside the workspace");
    await expect(run("write", { path: "conf/.env", from })).rejects.toThrow("private");
    for (const args of [{}, { from: "conf/.env" }, { from, content: "x" }]) {
      await expect(run("write", { path: "a", ...args })).rejects.toThrow("Give either");
    }
  });
});

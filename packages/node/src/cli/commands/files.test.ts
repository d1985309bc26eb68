import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { safeName, save } from "./files.ts";

test.each([
  ["Bericht für März.pdf", "Bericht für März.pdf"],
  ["../../etc/passwd", "passwd"],
  [String.raw`C:\Users\a.txt`, "a.txt"],
  [".bashrc", "bashrc"],
  ["--force", "force"],
  ["a\n$(b)\u202e.txt", "a___b__.txt"],
  ["..", ""],
  [`${"語".repeat(200)}.txt`, `${"語".repeat(83)}.txt`],
])("the name %j is saved as %j", (stored, name) => {
  expect(safeName(stored)).toBe(name);
});

test("a download that fails leaves nothing", async ({ onTestFinished }) => {
  const folder = mkdtempSync(join(tmpdir(), "herdcall-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  async function* bytes() {
    yield Buffer.alloc(1_000_000);
    throw new Error("The store went away.");
  }
  await expect(save(join(folder, "a.txt"), bytes(), new AbortController().signal)).rejects.toThrow("went away");
  expect(readdirSync(folder)).toEqual([]);
});

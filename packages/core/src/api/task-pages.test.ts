import { HerdcallError } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { readPage } from "./task-pages.ts";

function failingWith(code: "not_found" | "unavailable") {
  const bytes = {
    [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new HerdcallError(code, "No bytes.")) }),
  };
  return { open: async () => ({ bytes }) } as never;
}

test("a page that is half erased counts as gone, so that its purge can finish", async () => {
  expect(await readPage(failingWith("not_found"), "page")).toEqual([]);
});

test("a page that is only out of reach does not", async () => {
  await expect(readPage(failingWith("unavailable"), "page")).rejects.toMatchObject({ code: "unavailable" });
});

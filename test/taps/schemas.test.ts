import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { SCHEMAS } from "./schemas.ts";

test.each(SCHEMAS)("the published $name schema is current", async ({ file, json }) => {
  const published = JSON.parse(await readFile(file, "utf8"));
  expect(published, "Run: node test/taps/schemas.ts && npm run format").toEqual(json);
});

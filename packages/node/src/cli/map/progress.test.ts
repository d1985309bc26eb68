import { expect, test } from "vitest";
import { describeProgress } from "./progress.ts";

const counts = { total: 100, succeeded: 38, failed: 2, stopped: 0 };
const totals = { inputTokens: 1000, outputTokens: 500, totalTokens: 1500, costUsd: 0.25 };

test("the time left follows from the items that ended while it was watched", () => {
  expect(describeProgress(counts, totals, { at: 0, ended: 30 }, 20_000)).toBe(
    "38 of 100 items succeeded, 2 failed · 1.5k tokens · $0.25 · about 2m0s left",
  );
  expect(describeProgress(counts, undefined, { at: 0, ended: 40 }, 20_000)).toBe("38 of 100 items succeeded, 2 failed");
});

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "./pacer.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a burst goes at once, the rest at the interval, and each chat by itself", () => {
  const pacer = new Pacer();
  const waits = Array.from({ length: 7 }, () => pacer.book("a", 1000, 10_000).waitMs);
  expect(waits).toEqual([0, 0, 0, 0, 0, 1000, 2000]);
  expect(pacer.book("b", 1000, 0)).toEqual({ waitMs: 0, booked: true });
});

test("a pause holds a chat for as long as asked, and a refused booking does not extend it", () => {
  const pacer = new Pacer();
  pacer.pause("a", 1000, 30_000);
  expect(pacer.book("a", 1000, 10_000)).toEqual({ waitMs: 30_000, booked: false });
  vi.advanceTimersByTime(30_000);
  expect(pacer.book("a", 1000, 10_000)).toEqual({ waitMs: 0, booked: true });
});

import { expect, test } from "vitest";
import type { Bus, Clock } from "../ports/index.ts";
import { remoteRouter } from "./router.ts";

test("a client whose requests time out at once pauses between tries, and gives up", async () => {
  let now = 0;
  let requests = 0;
  const clock: Clock = {
    now: () => now,
    after(delayMs, callback) {
      now += delayMs;
      queueMicrotask(callback);
      return () => {};
    },
  };
  const request: Bus["request"] = () =>
    ++requests > 1000 ? Promise.reject(new Error("It never pauses.")) : Promise.resolve({ type: "timeout" });
  const sent = remoteRouter({ request } as Bus, clock).send("agent:main:main", { type: "inspect" });
  await expect(sent).rejects.toMatchObject({ code: "unavailable" });
});

test("a client whose connection is closed gives up at once", async () => {
  const clock: Clock = { now: () => 0, after: () => expect.unreachable("It waits to try again.") };
  const request: Bus["request"] = () => Promise.resolve({ type: "timeout", isClosed: true });
  const sent = remoteRouter({ request } as Bus, clock).send("agent:main:main", { type: "inspect" });
  await expect(sent).rejects.toMatchObject({ code: "unavailable" });
});

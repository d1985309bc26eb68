import { expect, test } from "vitest";
import { Waits } from "./waits.ts";

const forever = () => new Promise<never>(() => {});

test("an abort or a close ends a wait whose work goes on", async () => {
  const waits = new Waits();
  const caller = new AbortController();
  const [aborted, closed] = [waits.until(caller.signal, forever), waits.until(undefined, forever)];
  caller.abort("enough");
  await expect(aborted).rejects.toBe("enough");
  waits.close();
  await expect(closed).rejects.toMatchObject({ code: "unavailable" });
});

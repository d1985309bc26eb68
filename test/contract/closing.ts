import { onTestFinished } from "vitest";

/** Closes the thing when the current test ends. */
export function closing<Thing extends { close(): Promise<void> }>(thing: Thing): Thing {
  onTestFinished(() => thing.close());
  return thing;
}

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;

let bytesSinceCollection = 0;
let collect: NodeJS.GCFunction | undefined;

/**
 * Each chunk that passes through a socket leaves a buffer or two behind, and V8 lets about 60 MB of those pile up before
 * it looks at them. A collection of young objects takes about a millisecond, so a transfer asks for one now and then.
 */
export function collectGarbageAfter(bytes: number): void {
  bytesSinceCollection += bytes;
  if (bytesSinceCollection < COLLECT_EVERY_BYTES) return;
  bytesSinceCollection = 0;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc") as NodeJS.GCFunction;
  }
  collect({ type: "minor" });
}

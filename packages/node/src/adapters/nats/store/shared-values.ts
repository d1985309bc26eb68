import type { SharedValues } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { storeFull } from "../wire/errors.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";
import type { Blobs } from "./blobs.ts";
import { EXPECTED_SEQUENCE } from "./publishing.ts";

/**
 * Kept under `<namespace>.blob.value.<key>`, in the stream that holds only the last message of each subject.
 * The client's key-value store would need a stream of its own, which the NATS logins do not allow.
 */
export function sharedValues(blobs: Blobs): SharedValues {
  const { stream, prefix } = blobs;
  return {
    async get(key) {
      const message = await stream.last(`${prefix}value.${key}`);
      return { value: decodeJson(message?.data), revision: message?.seq ?? 0 };
    },
    async set(key, value, expected, ttlMs) {
      const body = encodeJson(value);
      if (!blobs.fits(body)) {
        throw new HerdcallError(
          "config",
          `The shared value "${key}" takes ${body.length} bytes. Raise NATS's max_payload above that.`,
        );
      }
      const headers = {
        [EXPECTED_SEQUENCE]: String(expected),
        ...(ttlMs && { "Nats-TTL": String(Math.ceil(ttlMs / 1000)) }),
      };
      const result = await stream.write({ subject: `${prefix}value.${key}`, body, headers });
      if (result.type === "rejected") throw storeFull(result.reason);
      return result.type === "committed" ? result.revision : undefined;
    },
    async *list(words) {
      // A value that is set during the scan moves to the end of the stream, where the scan meets it again.
      const seen = new Set<string>();
      for await (const { subject, data } of stream.scan(`${prefix}value.${words}.>`, 0)) {
        if (seen.has(subject)) continue;
        seen.add(subject);
        yield { key: subject.slice(`${prefix}value.`.length), value: decodeJson(data) };
      }
    },
    erase: (words) => stream.purge(`${prefix}value.${words}.>`),
  };
}

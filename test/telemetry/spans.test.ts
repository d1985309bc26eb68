import { spansOf } from "@herdcall/node/views/telemetry/spans";
import { expect, test } from "vitest";
import { entry } from "../contract/fixtures.ts";

function chatAttributes(model: string) {
  const usage = { input: 1, output: 2, cacheRead: 30, cacheWrite: 400 };
  const message = { role: "assistant", content: [], model, usage, stopReason: "stop", durationMs: 1, timestamp: 1 };
  const events: any = [{ type: "messageAdded", message }];
  const before: any = { phase: "open", turn: { ticket: "t" } };
  return spansOf({ entry: entry("agent:main:main", 1, { events }), revision: 2, sessionId: "s", before })[0]
    ?.attributes;
}

test.each([
  ["google/gemini", "gcp.gemini"],
  ["xai/grok", "x_ai"],
  ["anthropic/claude", "anthropic"],
  ["constructor/model", "constructor"],
])("a call to %s names its provider %s, and counts cached tokens as input", (model, provider) => {
  expect(chatAttributes(model)).toMatchObject({
    "gen_ai.provider.name": provider,
    "gen_ai.usage.input_tokens": 431,
    "gen_ai.usage.cache_read.input_tokens": 30,
    "gen_ai.usage.cache_creation.input_tokens": 400,
  });
});

import { expect, test } from "vitest";
import { BUILTIN_PROVIDERS, keyVariables } from "./builtin-providers.ts";
import { createCatalog, defaultModelFromEnv } from "./catalog.ts";

const catalog = await createCatalog(
  {
    providers: new Map([
      [
        "proxy",
        { models: [{ id: "Big/Model", contextWindow: 9000, cost: { input: 0, output: 0 } }, { id: "gpt-4o" }] },
      ],
      ["anthropic", { models: [{ id: "claude-haiku-4-5", contextWindow: 5000 }] }],
    ]),
    aliases: new Map([["fast", "anthropic/claude-haiku-4-5"]]),
    stallTimeoutMs: 1,
  },
  ["anthropic/claude-unlisted", "gemini-unlisted", "FAST", "haiku", "openrouter/anthropic/claude-sonnet-4.6:nitro"],
);

test.each([
  ["PROXY/big/model", "proxy/Big/Model"],
  [" Fast ", "anthropic/claude-haiku-4-5"],
  ["claude-sonnet-4-6", "anthropic/claude-sonnet-4-6"],
  ["gpt-4o", "proxy/gpt-4o"],
  ["claude-unlisted", "anthropic/claude-unlisted"],
  ["gemini-unlisted", "google/gemini-unlisted"],
  ["Ollama/Qwen3:8b", "ollama/Qwen3:8b"],
  ["openrouter/anthropic/claude-sonnet-4.6", "openrouter/anthropic/claude-sonnet-4.6"],
  ["anthropic/claude-sonnet-4.6", undefined],
  ["openrouter/free", "openrouter/free"],
  ["OpenRouter/openrouter/auto", "openrouter/auto"],
  ["openrouter/anthropic/claude-sonnet-4.6:nitro", "openrouter/anthropic/claude-sonnet-4.6:nitro"],
  ["openrouter/z-ai/glm-5.3:free", "openrouter/z-ai/glm-5.3:free"],
  ["Z.AI / glm-5.3", "zai/glm-5.3"],
  ["kimi/k3", "kimi-coding/k3"],
  ["anthropic/opus-4.6", "anthropic/claude-opus-4-6"],
  ["anthropic/anthropic/claude-opus-5", "anthropic/claude-opus-5"],
  ["anthropic/sonnet", "anthropic/claude-sonnet-5-6"],
  ["haiku", "anthropic/claude-haiku-4-5"],
  ["google/gemini-3.1-pro", "google/gemini-3.1-pro-preview"],
  ["openrouter/anthropic/claude-sonnet-4.6:online", undefined],
  ["proxy/other", undefined],
  ["ollama/", undefined],
  ["", undefined],
])("%j is %s", (name, ref) => {
  expect(catalog.find(name)?.ref).toBe(ref);
});

test("the config is merged over the catalogue", () => {
  expect(catalog.find("fast")).toMatchObject({ contextWindow: 5000, prices: { input: 1, output: 5 } });
});

test("a zero is a price in the config, and no price in the catalogue", () => {
  expect(
    ["proxy/big/model", "proxy/gpt-4o", "openrouter/auto", "openrouter/free"].map(
      (name) => catalog.find(name)?.prices !== undefined,
    ),
  ).toEqual([true, false, false, true]);
});

test("every default model is in the catalogue, with a price", () => {
  for (const [provider] of [...BUILTIN_PROVIDERS].filter(([, { defaultModel }]) => defaultModel)) {
    const ref = defaultModelFromEnv({ [keyVariables(provider)[0] ?? ""]: "key" });
    expect(catalog.find(ref ?? "")).toMatchObject({
      ref: expect.stringMatching(`^${provider}/`),
      prices: expect.any(Object),
    });
  }
  expect(defaultModelFromEnv({ OPENAI_API_KEY: " " })).toBeUndefined();
});

import { findEndpoint } from "@herdcall/node/adapters/models/index";
import { chooseFormat } from "@herdcall/node/adapters/models/result-format";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { APIS, chat, refusal, REPLIES, serve, TOOLS } from "./raw-server.ts";
import { setUp } from "./setup.ts";

const SHAPE = {
  type: "object",
  properties: { age: { type: "integer" }, pattern: { type: "string", enum: ["plain"] } },
  required: ["age", "pattern"],
  additionalProperties: false,
};
const outputSchema = z.toJSONSchema(z.object({ age: z.int().min(0), pattern: z.literal("plain") }));
const OPTIONAL = { ...SHAPE, required: ["age"] };
const MAP = { type: "object", additionalProperties: { type: "number" } };

const FIELDS = {
  "openai-completions": {
    response_format: { type: "json_schema", json_schema: { name: "result", strict: true, schema: SHAPE } },
  },
  "openai-responses": { text: { format: { type: "json_schema", name: "result", strict: true, schema: SHAPE } } },
  "anthropic-messages": { output_config: { format: { type: "json_schema", schema: SHAPE } } },
  "google-generative-ai": { generationConfig: { responseMimeType: "application/json", responseJsonSchema: SHAPE } },
};
const hasFormat = (body: unknown) => /json_schema|responseJsonSchema/.test(JSON.stringify(body));

describe.for(APIS)("%s", (api) => {
  test("on any server, the reply is constrained only where it needs no tool", async () => {
    const { call, requests } = await serve(() => REPLIES[api], { api });
    await call({ outputSchema, tools: [] });
    await call({ outputSchema, isCorrection: true });
    await call({ outputSchema });
    await call({ tools: [] });
    expect(requests.map(({ body }) => hasFormat(body))).toEqual([true, true, false, false]);
    expect(requests[0]?.body).toMatchObject(FIELDS[api]);
    expect(JSON.stringify(requests[0]?.body)).not.toMatch(/minimum|\$schema/);
    expect("tools" in requests[1]!.body).toBe(api !== "google-generative-ai");
  });

  test("a server that takes both gets the schema and the tools", async () => {
    const model = { compat: { supportsSchemaWithTools: true } };
    const { call, requests } = await serve(() => REPLIES[api], { api, model });
    await call({ outputSchema });
    expect(requests[0]?.body).toMatchObject({ ...FIELDS[api], tools: expect.any(Array) });
  });

  test.for([
    [400, "output_config.format: Extra inputs are not permitted"],
    [400, "Request contains an invalid argument."],
    [500, "Failed to parse grammar"],
  ] as const)("after %i %s, only that schema is left out", async ([status, words]) => {
    const answer = (body: unknown) =>
      hasFormat(body) && JSON.stringify(body).includes("plain") ? refusal(status, words) : REPLIES[api];
    const { call, requests } = await serve(answer, { api, model: { reasoning: false } });
    expect(await call({ outputSchema, tools: [] })).toMatchObject({ type: "reply" });
    await call({ outputSchema, tools: [] });
    await call({ outputSchema: { type: "string" }, tools: [] });
    expect(requests.map(({ body }) => hasFormat(body))).toEqual([true, false, false, true]);
  });
});

test("a refused format costs no thinking", async () => {
  const api = "anthropic-messages";
  const answer = (body: any) =>
    body.output_config.format ? refusal(400, "output_config.format: too complex") : REPLIES[api];
  const { call, requests } = await serve(answer, { api, model: { compat: { forceAdaptiveThinking: true } } });
  expect(await call({ outputSchema, tools: [], thinking: "low" })).not.toHaveProperty("note");
  expect(requests.map(({ body }) => body.output_config.effort)).toEqual(["low", "low"]);
});

const ref = { $ref: "#/$defs/shape" };
const list = (items: object) => ({ type: "object", properties: { all: { type: "array", items } }, required: ["all"] });
test.for<[string, Record<string, unknown>, "strict" | "as written" | "none"]>([
  ["openai/gpt-5", outputSchema, "strict"],
  ["openai/gpt-5", { ...list({ oneOf: [ref, { type: "null" }] }), $defs: { shape: SHAPE } }, "strict"],
  ["openai/gpt-5", OPTIONAL, "as written"],
  ["openai/gpt-5", MAP, "as written"],
  ["openai/gpt-5", { type: "array", items: SHAPE }, "none"],
  ["anthropic/claude-haiku-4-5", OPTIONAL, "strict"],
  ["anthropic/claude-haiku-4-5", list({ type: "object" }), "none"],
  ["anthropic/claude-haiku-4-5", list({}), "none"],
  ["anthropic/claude-haiku-4-5", { ...SHAPE, required: ["unlisted"] }, "none"],
  ["anthropic/claude-haiku-4-5", { ...SHAPE, minProperties: 3 }, "none"],
  ["anthropic/claude-haiku-4-5", { ...SHAPE, anyOf: [{ required: ["age"] }] }, "none"],
  ["google/gemini-3.8-flash", MAP, "as written"],
  ["google/gemini-2.5-pro", SHAPE, "none"],
  ["groq/openai/gpt-oss-120b", SHAPE, "none"],
  ["ollama/qwen3", SHAPE, "none"],
])("beside tools, %s gets %j: %s", async ([model, schema, form]) => {
  const { config } = await setUp({});
  const format = chooseFormat({ outputSchema: schema, tools: TOOLS }, await findEndpoint(config, model), {});
  expect(format?.isStrict).toBe({ strict: true, "as written": false, none: undefined }[form]);
  if (form === "as written") expect(format?.schema).toEqual(schema);
});

test("a built-in provider at another address may be a local server, so its tools come first", async () => {
  const { config } = await setUp({}, { OPENAI_BASE_URL: "http://127.0.0.1:8000/v1" });
  expect(chooseFormat({ outputSchema, tools: TOOLS }, await findEndpoint(config, "openai/gpt-5"), {})).toBeUndefined();
});

const CALL = '{"name": "read", "arguments": {"path": "a"}}';
test.for([
  CALL,
  `[${CALL}]`,
  '{"tag":"a</think>b"}',
  '```json\n["</think>"]\n```',
  JSON.stringify(`<tool_call>${CALL}</tool_call>`),
])("a result is passed on as it is: %s", async (text) => {
  const { call } = await serve(() => chat(text.slice(0, 9), text.slice(9)));
  expect(await call({ outputSchema: {} })).toMatchObject({ content: [{ type: "text", text }], stopReason: "stop" });
});

test("under a schema, reasoning is still taken off, and a call that is no result is still a call", async () => {
  const { call } = await serve(() => chat("<think>Hm.</think>", CALL));
  expect(await call({ outputSchema: {} })).toMatchObject({ content: [{ thinking: "Hm." }, { text: CALL }] });
  expect(await call({ outputSchema })).toMatchObject({ content: [{ thinking: "Hm." }, { name: "read" }] });
});

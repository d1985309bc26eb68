import { describe, expect, test } from "vitest";
import { chat, chunk, DONE, type Raw, serve, sse } from "./raw-server.ts";

type Row = [name: string, response: Raw, expected: object];

const said = (text: string) => ({ type: "text", text });
const thought = (thinking: string) => ({ type: "thinking", thinking });
const called = (name: string, args: object) => ({
  type: "toolCall",
  name,
  arguments: expect.toSatisfy((it) => JSON.stringify(it) === JSON.stringify(args)),
});
const read = (path: string) => called("read", { path });
const says = (text: string) => ({ stopReason: "stop", content: [said(text)], streamed: text });
const calls = (...content: object[]) => ({ stopReason: "toolUse", content });
const fails = (reason: string, words: string) => ({ type: "failed", reason, error: expect.stringContaining(words) });
const unparsed = calls({ arguments: { _unparsed: expect.any(String) } });

const piece = (index: unknown, id: unknown, name: string | undefined, args: unknown) => ({
  tool_calls: [{ index, id, function: { name, arguments: args } }],
});
const whole = (name: string, args: unknown) => chat(piece(0, "c1", name, args));
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const both = calls(read("a"), read("b"));
const ending = (finish: string, content = "Hi") => sse(chunk({ content }, finish)) + DONE;
const using = (...events: object[]) => sse(chunk({ content: "Hi" }, "stop"), ...events) + DONE;
const used = (input: number, output: number, cacheRead = 0, cacheWrite = 0) => ({
  usage: { input, output, cacheRead, cacheWrite },
});
const MARKUP = '<tool_call>\n{"name": "read", "arguments": {"path": "a"}}\n</tool_call>';

// oxfmt-ignore
const COMPLETIONS: Row[] = [
  ["two calls with one index", chat(piece(0, "x", "read", A), piece(0, "y", "read", B)), both],
  ["two calls with one id", chat(piece(0, "x", "read", A), piece(1, "x", "read", B)), both],
  ["two calls with one index and one id", chat(piece(0, "x", "read", A), piece(0, "x", "read", B)), both],
  ["two calls with neither", chat(piece(null, null, "read", A), piece(null, null, "read", B)), both],
  ["two calls in pieces with one index and one id", chat(piece(0, "x", "read", ""), piece(0, "", "", A), piece(0, "x", "read", ""), piece(0, "", "", B)), both],
  ["interleaved calls", chat(piece(0, "x", "read", '{"path"'), piece(1, "y", "read", '{"path"'), piece(0, null, "", ':"a"}'), piece(1, null, "", ':"b"}')), both],
  ["calls interleaved by id alone", chat(piece(null, "x", "read", '{"path"'), piece(null, "y", "read", '{"path"'), piece(null, "x", "", ':"a"}'), piece(null, "y", "", ':"b"}')), both],
  ["two calls with no arguments", chat(piece(0, "x", "list_files", ""), piece(0, "y", "list_files", "")), calls(called("list_files", {}), called("list_files", {}))],
  ["the name in every piece", chat(piece(0, "x", "read", '{"path":'), piece(0, "x", "read", '"a"}'), piece(0, "x", "read", "")), calls(read("a"))],
  ["a new id in every piece", chat(piece(0, "x", "read", '{"path":'), piece(0, "y", undefined, '"a"}')), calls(read("a"))],
  ["a name in pieces", chat(piece(0, "x", "re", ""), piece(0, null, "ad", A)), calls(read("a"))],
  ["{} before the real arguments", chat(piece(0, "x", "read", "{}"), piece(0, null, "", A)), calls(read("a"))],
  ["the older function_call", chat({ function_call: { name: "read", arguments: A } }), calls(read("a"))],
  ["a numeric id", chat(piece(0, 7, "read", A)), calls({ id: "7" })],
  ["arguments as an object", whole("read", { path: "a" }), calls(read("a"))],
  ...[null, "", "null", '""'].map((args): Row => [`the arguments ${JSON.stringify(args)}`, whole("list_files", args), calls(called("list_files", {}))]),
  ["arguments encoded twice", whole("read", JSON.stringify(A)), calls(read("a"))],
  ["fenced arguments", whole("read", `\`\`\`json\n${A}\n\`\`\``), calls(read("a"))],
  ["a raw line break in an argument", whole("read", '{"path":"a\nb"}'), calls(read("a\nb"))],
  ["arguments of the wrong types", whole("read", '{"path":3,"offset":"3"}'), calls(called("read", { path: "3", offset: 3 }))],
  ["half the arguments", whole("read", '{"path":"a'), unparsed],
  ["a list for arguments", whole("read", '["a"]'), unparsed],
  ["arguments nested 20,000 deep", whole("read", `{"path":${"[".repeat(20_000)}${"]".repeat(20_000)}}`), unparsed],
  ["a call cut off before its arguments", sse(chunk(piece(0, "x", "list_files", ""), "length")), { ...unparsed, stopReason: "length" }],
  ...[" read", "Read", "functions.read", "functions.read:0", "read<|channel|>commentary"].map((name): Row => [`the name "${name}"`, whole(name, A), calls(read("a"))]),
  ["a name that is no tool", whole("read all!", A), calls({ name: "read_all_" })],

  ["a call as bare JSON", chat(`{"name": "read", "parameters": ${A}}`), calls(read("a"))],
  ["Hermes markup", chat("I will look.\n", MARKUP), calls(said("I will look."), read("a"))],
  ["two calls as markup, the last unclosed", chat(`${MARKUP}\n<tool_call>{"name":"read","arguments":${B}}`), both],
  ["Qwen Coder's markup", chat("<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n<parameter=offset>\n2\n</parameter>\n</function>\n</tool_call>"), calls(called("read", { path: "a", offset: 2 }))],
  ["GLM's markup", chat("<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>"), calls(read("a"))],
  ["Llama's markup", chat(`<function=read>${A}</function><|python_tag|>{"name":"read","parameters":${B}}`), both],
  ["Mistral's markup", chat(`[TOOL_CALLS][{"name":"read","arguments":${A}}][TOOL_CALLS]read[ARGS]${B}`), both],
  ["Kimi's markup", chat(`<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>${A}<|tool_call_end|><|tool_calls_section_end|>`), calls(read("a"))],
  ["invoke markup", chat('<function_calls><invoke name="read"><parameter name="path">a</parameter></invoke></function_calls>'), calls(read("a"))],
  ...Object.entries({
    "in a fence": `Like this:\n\`\`\`\n${MARKUP}`,
    "in mid-answer": `${MARKUP} is how it looks.`,
    "that is bare JSON and names no tool": '{"name": "Ada", "parameters": {"age": 36}}',
    "that describes a tool": '{"name": "read", "parameters": {"type": "object"}}',
    "for an unknown tool": MARKUP.replace("read", "erase"),
    "with broken JSON": '<tool_call>{"name":"read","arguments":{"path":</tool_call>',
    "that stops after the name": "<function=list_files>",
    "that stops between parameters": "<tool_call><function=read><parameter=path>a</parameter>",
  }).map(([where, text]): Row => [`markup ${where} stays text`, chat(text), says(text)]),

  ["gpt-oss's channels", chat("<|channel|>analysis<|mess", "age|>Hmm.<|channel|>fin", "al<|message|>Hi"), { content: [thought("Hmm."), said("Hi")], streamed: "Hi" }],
  ["no finish reason, at the cap", sse({ ...chunk({ content: "It i" }), usage: { completion_tokens: 32_000 } }) + DONE, { stopReason: "length" }],
  ["think tags split across pieces", chat("\n<th", "ink>Hm", "m.</thi", "nk>\n\n", "Hi"), { content: [thought("Hmm."), said("Hi")], streamed: "Hi" }],
  ["Magistral's think tags", chat("[THINK]Hmm.[/THINK]Hi"), { content: [thought("Hmm."), said("Hi")], streamed: "Hi" }],
  ["empty think tags", chat("<think>\n\n</think>\n\nHi"), says("Hi")],
  ["an unclosed think tag", chat("<thinking>Hmm."), { content: [thought("Hmm.")], streamed: "" }],
  ["only the closing think tag", chat("Hmm.\n</think>\n\nHi"), { content: [thought("Hmm."), said("Hi")] }],
  ["markup inside reasoning", chat(`<think>${MARKUP}`), { stopReason: "stop", content: [thought(MARKUP)] }],
  ...["Models write <think>this</think> first.", "It ends at </think> there.", "See:\n```\n</think>\n```", "<thead> is a tag", "<"].map((text): Row => [`${JSON.stringify(text)} stays text`, chat(text), says(text)]),
  ["reasoning in two fields at once", chat({ reasoning: "Hmm.", reasoning_content: "Hmm." }, "Hi"), { content: [thought("Hmm."), said("Hi")] }],
  ["reasoning details", chat({ reasoning_details: [{ type: "reasoning.encrypted", data: "x" }] }, "Hi"), { content: [{ signature: '[{"type":"reasoning.encrypted","data":"x"}]' }, said("Hi")] }],
  ["content as parts", chat({ content: [{ type: "thinking", thinking: [said("Hmm.")] }, said("Hi")] }), { content: [thought("Hmm."), said("Hi")] }],

  ["no finish reason before [DONE]", sse(chunk({ content: "Hi" })) + DONE, says("Hi")],
  ["no [DONE] after the finish reason", sse(chunk({ content: "Hi" }, "stop")).trim(), says("Hi")],
  ["[DONE] on a connection that stays open", (response) => void response.write(chat("Hi")), says("Hi")],
  ["neither", sse(chunk({ content: "Hi" })), fails("transient", "broke off")],
  ["CRLF, comments and a byte order mark", `\uFEFF: wait\n\n${chat("Hi")}`.replaceAll("\n", "\r\n"), says("Hi")],
  ["no blank lines between events", chat("Hi").replaceAll("\n\n", "\n"), says("Hi")],
  ["a garbled event", `data: {"choices":[\n\n${chat("Hi")}`, fails("transient", "not valid JSON")],
  ...["eos", "end_turn", "STOP", "tool_calls"].map((finish): Row => [`the finish reason ${finish}`, ending(finish), says("Hi")]),
  ...["length", "model_length", "MAX_TOKENS"].map((finish): Row => [`the finish reason ${finish}`, ending(finish), { stopReason: "length" }]),
  ...["error", "abort", "insufficient_system_resource"].map((finish): Row => [`the finish reason ${finish}`, ending(finish), fails("transient", finish)]),
  ["a blank reply", chat(), { stopReason: "stop", content: [] }],
  ["a body that is not streamed", JSON.stringify({ choices: [{ message: { content: "Hi" } }], usage: { prompt_tokens: 5 } }, null, 2), { ...says("Hi"), ...used(5, 0) }],
  ["calls in a body that is not streamed", JSON.stringify({ choices: [{ message: { tool_calls: [A, B].map((args) => ({ function: { name: "read", arguments: args } })) } }] }), both],
  ["a web page", "<html><title>Sign in</title></html>", fails("transient", "no reply in it: Sign in")],
  ...["", DONE, "{}"].map((body): Row => [`the body ${JSON.stringify(body)}`, body, fails("transient", "no reply in it")]),
  ["a refusal", sse(chunk({ refusal: "I cannot." }, "stop"), { usage: { prompt_tokens: 5 } }), { ...fails("fatal", "refused to answer, or its content filter did: I cannot."), ...used(5, 0) }],
  ["a content filter", ending("content_filter"), fails("fatal", "content_filter")],
  ["a filter behind a router", sse({ choices: [{ delta: {}, finish_reason: "stop", native_finish_reason: "SAFETY" }] }), fails("fatal", "SAFETY")],

  ["counts as strings", using({ usage: { prompt_tokens: "12", completion_tokens: "3" } }), used(12, 3)],
  ["counts that are none", using({ usage: { prompt_tokens: -1, completion_tokens: "NaN", prompt_tokens_details: { cached_tokens: 1e308 } } }), used(0, 0)],
  ["no usage", using(), used(0, 0)],
  ["zeros after the real counts", using({ usage: { prompt_tokens: 12, completion_tokens: 3 } }, { usage: { prompt_tokens: 0 } }), used(12, 3)],
  ["Groq's usage", using({ x_groq: { usage: { prompt_tokens: 12, completion_tokens: 3 } } }), used(12, 3)],
  ["llama.cpp's timings", using({ timings: { prompt_n: 2, cache_n: 10, predicted_n: 3 } }), used(2, 3, 10)],
  ["DeepSeek's cache", using({ usage: { prompt_tokens: 12, prompt_cache_hit_tokens: 10, prompt_cache_miss_tokens: 2 } }), used(2, 0, 10)],
  ["reasoning only in the total", using({ usage: { prompt_tokens: 12, completion_tokens: 3, total_tokens: 115 } }), used(12, 103)],
  ["reasoning beside the completion", using({ usage: { completion_tokens: 3, completion_tokens_details: { reasoning_tokens: 100 } } }), used(0, 103)],
  ["reasoning within the completion", using({ usage: { completion_tokens: 103, completion_tokens_details: { reasoning_tokens: 100 } } }), used(0, 103)],
];

const START = {
  type: "message_start",
  message: { usage: { input_tokens: "5", output_tokens: 1, cache_creation_input_tokens: 9 } },
};
const block = (content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index: 0, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
];
const message = (stop_reason: string | null, ...events: object[]) =>
  sse(
    START,
    ...events,
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  );
const HI = block(said(""), { type: "text_delta", text: "Hi" });
const toolUse = (input: unknown) => ({ type: "tool_use", id: 1, name: "read", input });

// oxfmt-ignore
const ANTHROPIC: Row[] = [
  ["no stop reason", message(null, ...HI), { ...says("Hi"), ...used(5, 3, 0, 9) }],
  ["an unknown stop reason", message("new_reason", ...HI), says("Hi")],
  ["signed thinking", message("end_turn", ...block(thought(""), { type: "thinking_delta", thinking: "Hmm." }, { type: "signature_delta", signature: "s" })), { content: [{ ...thought("Hmm."), signature: "s" }] }],
  ["two calls with one index, one whole and one in pieces", message("tool_use", ...block(toolUse({ path: "a" })), ...block(toolUse({}), { type: "input_json_delta", partial_json: B })), both],
  ["think tags", message("end_turn", ...block(said("<think>Hmm.</think>Hi"))), { content: [thought("Hmm."), said("Hi")], streamed: "Hi" }],
  ["a refusal", message("refusal"), { ...fails("fatal", "refused"), ...used(5, 3, 0, 9) }],
  ["a reply that fills the window", message("model_context_window_exceeded", ...HI), { stopReason: "length" }],
  ["a stream that breaks off", sse(START, ...HI), { ...fails("transient", "broke off"), ...used(5, 0, 0, 9) }],
  ["an error in mid-stream", sse(START, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }), { ...fails("transient", "Overloaded"), ...used(5, 0, 0, 9) }],
  ["a body that is not streamed", JSON.stringify({ type: "message", content: [toolUse({ path: "a" })], usage: { output_tokens: 3 } }), { ...calls(read("a")), ...used(0, 3) }],
];

const item = (when: string, fields: object) => ({ type: `response.output_item.${when}`, item: fields });
const last = (status: string, fields: object = {}) => ({
  type: `response.${status}`,
  response: { status, usage: { input_tokens: "5", output_tokens: 3 }, ...fields },
});
const TEXT_DELTA = { type: "response.output_text.delta", item_id: "m", delta: "Hi" };
const OUTPUT = { type: "message", id: "m", content: [{ type: "output_text", text: "Hi" }] };
const call = (call_id: string, args: string) => ({ type: "function_call", call_id, name: "read", arguments: args });

// oxfmt-ignore
const RESPONSES: Row[] = [
  ["text that is repeated at the end", sse(item("added", { ...OUTPUT, content: [] }), TEXT_DELTA, item("done", OUTPUT), last("completed", { output: [OUTPUT] })), { ...says("Hi"), ...used(5, 3) }],
  ["pieces with no item", sse(TEXT_DELTA, last("completed")), says("Hi")],
  ["only the last event", sse(last("completed", { output: [OUTPUT] })), says("Hi")],
  ["calls with no index", sse(item("added", call("x", "")), item("added", call("y", "")), item("done", call("x", A)), item("done", call("y", B)), last("completed")), both],
  ["two calls with one id", sse(item("done", call("x", A)), item("done", call("x", B)), last("completed")), both],
  ["the cap", sse(TEXT_DELTA, last("incomplete", { incomplete_details: { reason: "max_output_tokens" } })), { stopReason: "length" }],
  ["the cap, called completed", sse(TEXT_DELTA, last("completed", { usage: { output_tokens: 32_000 } })), { stopReason: "length" }],
  ["a full window, called completed", sse(TEXT_DELTA, last("completed", { usage: { input_tokens: 127_000, output_tokens: 1000 } })), { stopReason: "length" }],
  ["a content filter", sse(last("incomplete", { incomplete_details: { reason: "content_filter" } })), fails("fatal", "content_filter")],
  ["a refusal", sse(item("done", { ...OUTPUT, content: [{ type: "refusal", refusal: "No" }] }), last("completed")), { ...fails("fatal", "did: No."), ...used(5, 3) }],
  ["a failed response", sse(last("failed", { error: { code: "server_error", message: "Oops" } })), fails("transient", "Oops")],
  ["an overflow as an event", sse({ type: "error", code: "context_length_exceeded", message: "No room" }), fails("overflow", "No room")],
  ["a stream that breaks off", sse(TEXT_DELTA), fails("transient", "broke off")],
  ["a body that is not streamed", JSON.stringify({ object: "response", error: null, output: [OUTPUT] }), says("Hi")],
];

const candidate = (finishReason: string | undefined, ...parts: object[]) => ({
  candidates: [{ content: { parts }, finishReason }],
  usageMetadata: {
    promptTokenCount: "12",
    cachedContentTokenCount: 10,
    candidatesTokenCount: "3",
    thoughtsTokenCount: "4",
  },
});

// oxfmt-ignore
const GOOGLE: Row[] = [
  ["thinking and text", sse(candidate("STOP", { text: "Hmm.", thought: true }, { text: "Hi" })), { content: [thought("Hmm."), said("Hi")], ...used(2, 7, 10) }],
  ["calls with no id", sse(candidate("STOP", { functionCall: { name: "read", args: { path: "a" } } }, { functionCall: { name: "default_api:read", args: B } })), both],
  ["a safety stop", sse(candidate("SAFETY")), { ...fails("fatal", "SAFETY"), ...used(2, 7, 10) }],
  ["a blocked prompt", sse({ promptFeedback: { blockReason: "OTHER" } }), fails("fatal", "the prompt was blocked")],
  ["a malformed call", sse(candidate("MALFORMED_FUNCTION_CALL")), fails("transient", "MALFORMED")],
  ["a stream that breaks off", sse(candidate(undefined, { text: "Hi" })), fails("transient", "broke off")],
  ["a list in place of a stream", JSON.stringify([candidate(undefined, { text: "H" }), candidate("STOP", { text: "i" })]), says("Hi")],
];

describe.each([
  ["openai-completions", COMPLETIONS],
  ["anthropic-messages", ANTHROPIC],
  ["openai-responses", RESPONSES],
  ["google-generative-ai", GOOGLE],
])("%s", (api, rows) => {
  test.each(rows)("%s", async (_, response, expected) => {
    const result = await (await serve(() => response, { api })).call();
    expect(result).toMatchObject(expected);
    const ids = result.type === "reply" ? result.content.flatMap((it) => (it.type === "toolCall" ? [it.id] : [])) : [];
    expect(new Set(ids).size).toBe(ids.length);
  });
});

test("once a model is seen to start inside a think tag, its reasoning is not streamed", async () => {
  const replies = [chat("Hmm.</think>Hi"), chat("Hmm.", "</think>", "Hi"), chat("No ", "tag")];
  const model = await serve(() => replies.shift() ?? "");
  await model.call();
  expect(await model.call()).toMatchObject({ streamed: "Hi" });
  expect(await model.call()).toMatchObject(says("No tag"));
});

import type { Block } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { NO_USAGE } from "../src/common/usage.ts";
import { readReply } from "../src/index.ts";
import { use } from "./herd.ts";

function read(content: string | Block[], change = {}) {
  const blocks = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
  const common = { model: "mock/a", usage: NO_USAGE, stopReason: "stop", durationMs: 0, timestamp: 0 } as const;
  const reading = readReply({ role: "assistant", content: blocks, ...common, ...change });
  return [reading.type === "noAnswer" ? reading.flaw : reading.type, reading.text];
}

const CALL = '{"name": "read", "arguments": {"path": "a"}}';

test.each([
  "42",
  "[]",
  "✅",
  "-",
  '{"name": "Ada", "age": 36}',
  `{"name": "read", "description": "Reads", "parameters": {}}`,
  "Qwen wraps each call in <tool_call> tags.",
  `Qwen writes \`<tool_call>${CALL}</tool_call>\``,
  `It sends this:\n\`\`\`\n<tool_call>\n${CALL}\n</tool_call>\n\`\`\``,
  `The log has <tool_call>${CALL}</tool_call> twice, which is the bug.`,
  "<html><body>Hi</body></html>",
  "To stay silent, a bot replies NO_REPLY.",
  "The tokens are:\n- ANNOUNCE_SKIP\n- NO_REPLY",
  "Write to no_reply@example.com",
  "No reply came.",
  '{"name": "get_weather", "parameters": {"city": "Paris"}}',
  '{"name": "read", "parameters": {"type": "object", "properties": {}}}',
  "The constant is `tokens.NO_REPLY`.",
  "NO_REPLY means that the bot stays silent.",
])("%j is an answer", (text) => {
  expect(read(text)).toEqual(["answer", text]);
});

test.each([
  ["", "blank", ""],
  [" \n\u200b", "blank", ""],
  ["...", "blank", ""],
  ["```\n```", "blank", ""],
  ["<|im_end|>", "markup", ""],
  ["<think>\n</think>\n", "markup", ""],
  ["Done.<|im_end|>\n", "answer", "Done."],
  [`<tool_call>\n${CALL}\n</tool_call>`, "markup", ""],
  ['<tool_call>\n{"name": "re', "markup", ""],
  ["<tool_call>", "markup", ""],
  [`I will look. <tool_call>${CALL}</tool_call>`, "markup", "I will look. "],
  [`I will look.\n<tool_call>${CALL}</tool_call>\nNow I wait.`, "markup", "I will look.\n"],
  ["<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>", "markup", ""],
  ["<function=read><parameter=path>a</parameter></function>", "markup", ""],
  ['<minimax:tool_call>\n<invoke name="read"></invoke></minimax:tool_call>', "markup", ""],
  ['[TOOL_CALLS]read[ARGS]{"path": "a"}', "markup", ""],
  [`<|python_tag|>${CALL}`, "markup", ""],
  ["<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read", "markup", ""],
  ['<|channel|>commentary to=functions.read<|message|>{"path": "a"}', "markup", ""],
  ['```tool_code\nread(path="a")\n```', "markup", ""],
  [CALL, "markup", ""],
  [`\`\`\`json\n${CALL}\n\`\`\``, "markup", ""],
  ['{"name": "github__search", "arguments": {}}', "markup", ""],
  ["NO_REPLY", "silence", ""],
  ["NO_REPLY NO_REPLY", "silence", ""],
  ["- NO_REPLY 🤫", "silence", ""],
  ["<final>NO_REPLY</final>", "silence", ""],
  ["**Final answer:** ANNOUNCE_SKIP", "silence", ""],
  ["Started both ✅ NO_REPLY", "silence", "Started both ✅"],
  ["NO_REPLY - two more are due", "answer", "two more are due"],
  ["NO_REPLYThe build failed.", "answer", "The build failed."],
  ["NO_REPLY.", "silence", ""],
  ["no_reply", "silence", ""],
  ["**ANNOUNCE_SKIP**", "silence", ""],
  ['"ANNOUNCE\\_SKIP"', "silence", ""],
  ["```text\nNO_REPLY\n```", "silence", ""],
  ['{"action": "NO_REPLY"}', "silence", ""],
  ["NO_REPLY<|im_end|>", "silence", ""],
  ["Two more are due.\r\n\r\n`NO_REPLY`\r\n", "silence", "Two more are due."],
  ["Two more are due. NO_REPLY", "silence", "Two more are due."],
  ["NO_REPLY\n\nOn second thought, the build failed.", "answer", "On second thought, the build failed."],
])("%j is %s", (text, kind, words) => {
  expect(read(text)).toEqual([kind, words]);
});

test("reasoning alone and a cut-off reply are no answers, and a call needs no words", () => {
  expect(read([{ type: "thinking", thinking: "It is 42." }])).toEqual(["reasoning", ""]);
  expect(read("It is", { stopReason: "length" })).toEqual(["cutOff", "It is"]);
  expect(read([use("read")], { stopReason: "length" })).toEqual(["cutOff", ""]);
  expect(read([use("read")])).toEqual(["calls", ""]);
});

test("what a runner returns is meant", () => {
  expect(read(CALL, { model: "runner" })).toEqual(["answer", CALL]);
});

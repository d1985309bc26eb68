import { expect, test } from "vitest";
import { parseTasks } from "./tasks.ts";

test.each<[string, string, unknown[], number[]]>([
  ["blank lines and spaces", "a  \n\n \t\n b", ["a", "b"], [1, 4]],
  ["JSON beside text", 'a\n"b\\nc"\n {"task":"d"}\n', ["a", "b\nc", { task: "d" }], [1, 2, 3]],
  ["text that only begins like JSON", '[urgent] a\n"b" or "c"\n42', ["[urgent] a", '"b" or "c"', "42"], [1, 2, 3]],
  ["an array on one line", '["a,]", {"task":"b"}]', ["a,]", { task: "b" }], [1, 1]],
  ["a pretty array", '[\n  "a\\"",\n  {\n    "task": "b"\n  },\n  "c",\n]\n', ['a"', { task: "b" }, "c"], [2, 3, 6]],
  ["pretty objects", '{\n "task": "}"\n}\n{\n "task": "b"\n},\nc', [{ task: "}" }, { task: "b" }, "c"], [1, 4, 7]],
])("reads %s", (_, text, tasks, lines) => {
  expect(parseTasks(text, "f")).toEqual({ tasks, lines });
});

test.each([
  ["broken JSON", "a\n{task: b}\n", /line 2: .*is not valid.*JSON string/],
  ["an open brace", 'a\n{"task":"b"\n{"task":"c"}\n', /line 2: .*not closed/],
  ["an open quote", '[\n"a",\n"b,\n"c"]', /line 3: .*not closed/],
  ["a missing comma", '[\n"a",\n"b"\n"c"]', /line 3: .*is not valid/],
  ["a brace that closes an array", '["a", "b"}', /line 1: .*is not valid/],
  ["two objects on a line", '{"task":"a"}{"task":"b"}', /line 1: .*more follows/],
  ["what may be a comment", "a\n# b", /line 2: .*could be a comment/],
  ["a code fence", "```jsonl\na\n```", /line 1: .*markup/],
  ["no tasks", "\n[]\n", /has no tasks/],
  ["too many tasks", "a\n".repeat(100_001), /line 100001: .*at most 100000/],
])("refuses %s", (_, text, message) => {
  expect(() => parseTasks(text, "f")).toThrow(message);
});

test.each(["reviews.csv", "EXPORT.TSV"])("refuses the table %s", (path) => {
  expect(() => parseTasks('text\n"a\nb"\n', path)).toThrow(/is a table.*rename/);
});

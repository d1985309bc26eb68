import { expect, test } from "vitest";
import { oneLine, plain, toJsonLine } from "./output.ts";

test.each([
  ["colour", "\u001b[31mred\u001b[0m", "red"],
  ["a cleared screen", "a\u001b[2J\u001b[Hb", "ab"],
  ["a window title", "a\u001b]0;title\u0007b", "ab"],
  ["a line overwritten", "safe\rother\b\b", "safeother"],
  ["an 8-bit sequence", "a\u009b2Jb", "ab"],
  ["half a sequence", "a\u001b", "a"],
  ["lines, tabs and emoji", "a\r\n\tb 👩‍💻", "a\n\tb 👩‍💻"],
])("plain text from %s", (_, text, expected) => {
  expect(plain(text)).toBe(expected);
});

test("a label stays on one line, and is cut between characters", () => {
  expect(oneLine("two\nlines")).toBe("two lines");
  expect(oneLine("😀😀😀", 4)).toBe("😀…");
});

test("JSON keeps every character, and prints no control", () => {
  const text = "\u001b[2J\u009b2J\u007f";
  const line = toJsonLine({ text });
  expect(line).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(line)).toEqual({ text });
});

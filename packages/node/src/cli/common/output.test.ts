import { expect, test } from "vitest";
import { oneLine, plain, toJsonLine } from "./output.ts";

test.each([
  ["colour", "\u001b[31mred\u001b[0m", "red"],
  ["a cleared screen", "a\u001b[2J\u001b[Hb", "ab"],
  ["a window title", "a\u001b]0;title\u0007b", "ab"],
  ["a line overwritten", "safe\rother\b\b", "safeother"],
  ["an 8-bit sequence", "a\u009b2Jb", "ab"],
  ["a direction override", "invoice\u202Efdp.exe\u202C", "invoicefdp.exe"],
  ["direction isolates and marks", "a\u2066b\u2067c\u2068d\u2069e\u200Ef\u200Fg\u061Ch", "abcdefgh"],
  ["Unicode's line breaks", "a\u2028b\u2029c", "a\nb\nc"],
  ["invisible tag letters", "ok\u{E0072}\u{E006D}\uFFF9", "ok"],
  [
    "right-to-left words and a flag",
    "שלום می\u{200C}روم 🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "שלום می\u{200C}روم 🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
  ],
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
  const text = "\u001b[2J\u009b2J\u007f\u202E\u2066\u2028\u{E0072}";
  const line = toJsonLine({ text });
  expect(line).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(line)).toEqual({ text });
});

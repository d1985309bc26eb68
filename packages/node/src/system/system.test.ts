import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("a log line keeps every character, and prints none that a terminal would act on", () => {
  const text = "invoice\u202Efdp.exe\u009b2J\n\u{E0072}";
  const script = `import { createLogger } from "./system.ts";
    const text = process.argv[1];
    createLogger("info").child({ bound: text }).warn({ text }, text);`;
  const args = ["--input-type=module", "-e", script, text];
  const { stderr } = spawnSync(process.execPath, args, { cwd: import.meta.dirname, encoding: "utf8" });
  expect(stderr).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(stderr)).toMatchObject({ bound: text, text, msg: text });
});

import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { cleanUpCli, runCli, tempDir } from "../support/cli.ts";

afterAll(cleanUpCli);

test("the demo surveys real files through a kill, and leaves nothing behind", async ({ expect }) => {
  const [cwd, TMPDIR] = [tempDir(), tempDir()];
  mkdirSync(join(cwd, "orchard"));
  writeFileSync(join(cwd, "orchard", "README.md"), "Quinces ripen late\n");
  writeFileSync(join(cwd, "plan.md"), "# Pruning\n```sh\n# Sharpen first\nexport SAW=1\n```\n## Picking\n");
  const { code, stdout, stderr } = await runCli(["demo"], { cwd, env: { TMPDIR } });

  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toContain("scripted");
  expect(stdout).toMatch(/kill -9 \d+[^]*node [AB] takes over/);
  expect(stdout.match(/│ Status: success/g)).toHaveLength(3);
  expect(stdout).toContain("Quinces ripen late");
  expect(stdout).toContain("plan.md has 2 sections (Pruning, Picking)");
  expect(readdirSync(TMPDIR)).toEqual([]);
  const pids = [...stdout.matchAll(/\(pid (\d+)\)/g)].map(([, pid]) => Number(pid));
  expect(pids).toHaveLength(2);
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

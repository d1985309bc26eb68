import { natsServerPath } from "./nats.ts";
import { findProgram } from "./programs.ts";

const OPTIONAL_PROGRAMS = ["bwrap", "chromium", "tmux", "docker-compose", "systemd-analyze"];

export default async function setup(): Promise<void> {
  // Fetched once, outside any test's time limit, and found even by tests that change HOME.
  process.env.HERDCALL_NATS_SERVER = await natsServerPath();

  const missing = OPTIONAL_PROGRAMS.filter((name) => !findProgram(name)).join(", ");
  if (missing === "") return;
  if (process.env.HERDCALL_TEST_SKIP_NOTHING) throw new Error(`Not on PATH: ${missing}.`);
  console.warn(`Skipping the tests that need these programs, which are not on PATH: ${missing}.`);
}

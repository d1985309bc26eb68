import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestServer } from "../support/nats.ts";

const fileOf = ({ directory }: TestServer): string => join(directory, "server.conf");

export function editConfig(server: TestServer, setting: RegExp, replacement: string): void {
  const config = readFileSync(fileOf(server), "utf8");
  if (!setting.test(config)) throw new Error(`${fileOf(server)} has nothing that matches ${setting}.`);
  writeFileSync(fileOf(server), config.replace(setting, replacement));
}

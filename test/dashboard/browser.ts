import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const CHROMIUM = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find(existsSync);

export function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error(`This needs one of ${NAMES.join(", ")} on the PATH.`);
  return chromium.launch({ executablePath: CHROMIUM });
}

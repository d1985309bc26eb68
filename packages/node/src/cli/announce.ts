import { runIcon } from "@herdcall/core";
import type { Announce } from "@herdcall/protocol";
import { oneLine, paint, plain } from "./output.ts";

/** An announce as a block under its label. The bar keeps a model's lines from passing for ours. */
export function describeAnnounce({ label, status, text }: Announce): string {
  const lines = plain(text).split("\n");
  const result = (index: number): boolean => index > 0 && index < lines.length - 2;
  return [
    `${runIcon({ state: "ended", status })} ${paint("bold", oneLine(label))}`,
    ...lines.map((line, index) => `${paint("dim", "│")} ${result(index) ? line : paint("dim", line)}`),
  ].join("\n");
}

import { runIcon } from "@herdcall/core";
import type { Announce } from "@herdcall/protocol";
import wrapAnsi from "wrap-ansi";
import { oneLine, paint, plain } from "./output.ts";

/**
 * An announce as a block under its label. Each line starts with a bar, so a model cannot imitate the CLI's own output.
 */
export function describeAnnounce({ label, status, text }: Announce): string {
  const { isTTY, columns } = process.stdout;
  const wrap = (line: string): string =>
    isTTY && columns > 20 ? wrapAnsi(line, columns - 2, { hard: true, trim: false }) : line;
  const rows = plain(text)
    .split("\n")
    .flatMap((line) => wrap(/^(Status|Stats): |^Notes: \(none\)$/.test(line) ? paint("dim", line) : line).split("\n"));
  const heading = `${runIcon({ state: "ended", status })} ${paint("bold", oneLine(label))}`;
  return [heading, ...rows.map((row) => `${paint("dim", "│")} ${row}`)].join("\n");
}

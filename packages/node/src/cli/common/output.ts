import { stripVTControlCharacters, styleText } from "node:util";
import type { Logger } from "@herdcall/core";
import * as format from "@herdcall/core/format";
import { DECEPTIVE, escapeJsonLine } from "../../common/deceptive-text.ts";

/** Emoji flags such as Scotland's are made of tag characters, which `plain` otherwise removes. */
const FLAG = /(\u{1F3F4}[\u{E0061}-\u{E007A}]{5}\u{E007F})/u;

/** Text from a model or a file, with nothing left in it that a terminal would act on. Tabs and line breaks stay. */
export function plain(text: string): string {
  const harmless = (found: string): string => (found === "\t" ? found : "\n\u2028\u2029".includes(found) ? "\n" : "");
  return stripVTControlCharacters(text)
    .split(FLAG)
    .map((piece, index) => (index % 2 === 1 ? piece : piece.replaceAll(DECEPTIVE, harmless)))
    .join("");
}

/** `plain`, on one line and no longer than `max`. */
export function oneLine(text: string, max = 200): string {
  return format.oneLine(plain(text), max);
}

/** Colours text that is already plain, if the stream shows colour. */
export function paint(
  style: Parameters<typeof styleText>[0],
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return styleText(style, text, { stream });
}

/** Writes a command's result to stdout. */
export function print(text: string): void {
  process.stdout.write(`${plain(text)}\n`);
}

/** One line of JSON, in which what `plain` would remove is escaped. */
export function toJsonLine(value: unknown): string {
  return escapeJsonLine(`${JSON.stringify(value)}\n`);
}

/** Writes to stdout no faster than it is read. Resolves to whether the text was written. */
export function write(text: string | Uint8Array): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export function printJson(value: unknown): void {
  process.stdout.write(toJsonLine(value));
}

/** A remark for the person at the terminal, which is no part of the result. */
export function note(text: string): void {
  process.stderr.write(`${paint("dim", plain(text), process.stderr)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${paint("yellow", "warning:", process.stderr)} ${plain(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${paint("red", "error:", process.stderr)} ${plain(text)}\n`);
}

/**
 * Prints the embedded server's warnings, such as that its binary is being fetched, as text instead of JSON log lines.
 */
export const serverNotes: Logger = {
  debug() {},
  info() {},
  warn: (_, message) => note(message),
  error: (fields, message) => warn("error" in fields ? `${message}: ${String(fields.error)}` : message),
};

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** A session's key, with its tenant if it has one. */
export function describeSession(key: string, tenant: string | undefined): string {
  return tenant === undefined ? key : `${key} · tenant ${tenant}`;
}

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const line = (row: readonly string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => `  ${line(row).trimEnd()}`).join("\n");
}

import { hash } from "node:crypto";

/** `<server>__<tool>`, in the 64 plain characters that every provider accepts. A `*` in a policy's pattern is kept. */
export function mcpToolName(server: string, tool: string): string {
  const full = `${server}__${tool}`;
  const plain = full.replaceAll(/[^\w*-]/g, "_").replace(/^(?=[\d-])/, "_");
  return plain.length <= 64 ? plain : `${plain.slice(0, 55)}_${hash("sha256", full).slice(0, 8)}`;
}

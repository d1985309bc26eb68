import { hash } from "node:crypto";

const MAX_NAME_CHARS = 64;

/** A name in the characters that every provider accepts. A `*` in a policy's pattern is kept. */
export function plainToolName(name: string): string {
  return name.replaceAll(/[^\w*-]/g, "_").replace(/^(?=[\d-])/, "_");
}

/** The name, cut to make room for eight characters that stand for `identity`. */
export function hashedToolName(name: string, identity: string): string {
  return `${plainToolName(name).slice(0, MAX_NAME_CHARS - 9)}_${hash("sha256", identity).slice(0, 8)}`;
}

/** What `<server>__<tool>` is offered as, unless another tool has that name. */
export function mcpToolName(full: string): string {
  const plain = plainToolName(full);
  return plain.length <= MAX_NAME_CHARS ? plain : hashedToolName(full, full);
}

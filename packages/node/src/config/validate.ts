import type { z } from "zod";
import type { Findings, Path } from "./findings.ts";
import { Unresolved } from "./secret.ts";

function isContainer(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Unresolved);
}

/**
 * Follows a path as far as the config has it. The schema reports `model: "x"` at `model.primary`, which is not there.
 */
function locate(tree: unknown, path: Path): { found: Path; value: unknown; parent?: Record<PropertyKey, unknown> } {
  let place: ReturnType<typeof locate> = { found: [], value: tree };
  for (const part of path) {
    const { found, value } = place;
    if (!isContainer(value) || !Object.hasOwn(value, part)) break;
    place = { found: [...found, part], value: value[part], parent: value };
  }
  return place;
}

export function* unresolvedIn(value: unknown): Generator<Unresolved> {
  if (value instanceof Unresolved) yield value;
  else if (isContainer(value)) {
    for (const item of value instanceof Map ? value.values() : Object.values(value)) yield* unresolvedIn(item);
  }
}

function report({ path, message, code }: z.core.$ZodIssue, tree: unknown, findings: Findings): void {
  const { found, value } = locate(tree, path);
  const unresolved = value instanceof Unresolved || code === "invalid_union" ? [...unresolvedIn(value)] : [];
  if (unresolved.length > 0) return unresolved.forEach((cause) => findings.errors.add(cause.message));
  if (found.length < path.length && isContainer(value)) return findings.error(path, `is missing: it ${message}`);
  // Text is never quoted, as it may be a credential in the wrong place.
  const secretive = /key|token$|secret|password/i.test(String(found.at(-1)));
  findings.error(found, typeof value === "number" && !secretive ? `${message}, not ${value}` : message);
}

/**
 * Reports every bad value, then parses what is left without them, so that the later checks run too
 * and the user sees all faults at once. Changes `tree`.
 */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  tree: unknown,
  findings: Findings,
): z.output<Schema> {
  let parsed = schema.safeParse(tree);
  for (const issue of parsed.error?.issues ?? []) report(issue, tree, findings);
  while (!parsed.success) {
    const faults = parsed.error.issues.map(({ path }) => locate(tree, path));
    const lists = new Set<unknown[]>();
    for (const { found, parent } of faults) {
      if (!parent) return schema.parse({});
      Reflect.deleteProperty(parent, found.at(-1) ?? "");
      if (Array.isArray(parent)) lists.add(parent);
    }
    // `filter` skips the holes that deleting left.
    for (const list of lists) list.splice(0, list.length, ...list.filter(() => true));
    parsed = schema.safeParse(tree);
  }
  return parsed.data;
}

import { type Fields, fieldsOf, isObject, isTooDeep, listOf, MAX_DEPTH, parseJson, stringOf } from "./response/json.ts";

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** Bounds the work on a schema that refers to itself. */
const MAX_BRANCHES = 64;

/**
 * Gives each argument the type that the tool's schema asks for, where the value can mean only one thing. The rest stays
 * as it is, for the tool to refuse. The libraries that do this also guess: 3.5 becomes 3, and `null` becomes 0 or "".
 */
export function coerceArguments(args: Record<string, unknown>, root: Fields): Record<string, unknown> {
  const flattened = new Map<unknown, Fields[]>();

  /** The plain schemas that a value may fit, with references followed and unions opened. */
  function branchesOf(schema: unknown): Fields[] {
    let branches = flattened.get(schema);
    if (branches) return branches;
    branches = [];
    const queue = [fieldsOf(schema)];
    for (const next of queue) {
      if (queue.length > MAX_BRANCHES) return [{}];
      const { $ref, anyOf, oneOf, allOf, ...own } = next;
      const members = $ref ? [resolve(stringOf($ref))] : listOf(anyOf ?? oneOf ?? allOf);
      if (members.length === 0) branches.push(own);
      else if (!$ref && !anyOf && !oneOf) queue.push(members.reduce(merge, own));
      else queue.push(...members.map((member) => merge(own, member)));
    }
    flattened.set(schema, branches);
    return branches;
  }

  function resolve(ref: string): Fields {
    return ref.startsWith("#")
      ? ref
          .split("/")
          .slice(1)
          .reduce((at, key) => fieldsOf(at[key]), root)
      : {};
  }

  function coerce(sent: unknown, schemas: readonly unknown[], depth: number): unknown {
    const branches = schemas.flatMap(branchesOf);
    if (depth > MAX_DEPTH || branches.length > MAX_BRANCHES) return sent;
    let value = sent;
    if (!branches.some((branch) => fits(sent, branch))) {
      const meanings = new Set(branches.flatMap((branch) => readingsOf(sent, branch).filter((it) => fits(it, branch))));
      const distinct = new Map([...meanings].map((meaning) => [JSON.stringify(meaning), meaning]));
      if (distinct.size !== 1) return sent;
      [value] = distinct.values();
    }
    const fitting = branches.filter((branch) => fits(value, branch));
    if (Array.isArray(value)) {
      const schemaAt = (branch: Fields, at: number): unknown =>
        listOf(branch.prefixItems)[at] ?? (Array.isArray(branch.items) ? branch.items[at] : branch.items);
      return value.map((item, at) =>
        coerce(
          item,
          fitting.map((branch) => schemaAt(branch, at)),
          depth + 1,
        ),
      );
    }
    if (!isObject(value)) return value;
    const entries = Object.entries(value).flatMap(([key, item]) => {
      const declaring = fitting.filter(({ properties }) => Object.hasOwn(fieldsOf(properties), key));
      const ofKey =
        declaring.length > 0
          ? declaring.map(({ properties }) => fieldsOf(properties)[key])
          : fitting.map(({ additionalProperties }) => additionalProperties);
      const isOptional = declaring.length > 0 && !declaring.every(({ required }) => [required].flat().includes(key));
      const isOmitted = item === null && isOptional && !ofKey.flatMap(branchesOf).some((branch) => fits(null, branch));
      return isOmitted ? [] : [[key, coerce(item, ofKey, depth + 1)]];
    });
    return Object.fromEntries(entries);
  }

  const coerced = coerce(args, [root], 0);
  return isObject(coerced) && !isTooDeep(coerced) ? coerced : args;
}

function merge(a: Fields, b: Fields): Fields {
  const properties = { ...fieldsOf(a.properties), ...fieldsOf(b.properties) };
  return { ...a, ...b, properties, required: [a.required, b.required].flat() };
}

function choicesOf(schema: Fields): unknown[] | undefined {
  return "const" in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;
}

/** Whether the value is of the schema's type and among its choices. What it holds is not looked at. */
function fits(value: unknown, schema: Fields): boolean {
  if (value === null && schema.nullable === true) return true;
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  if (type !== "array" && type !== "object" && choicesOf(schema)?.includes(value) === false) return false;
  const types = [schema.type ?? type].flat();
  return types.includes(type) || (types.includes("integer") && Number.isInteger(value));
}

/** What else a value may have been meant as. */
function readingsOf(value: unknown, schema: Fields): unknown[] {
  // A whole number this large has already lost digits.
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER ? [] : [String(value)];
  if (typeof value === "boolean") return [String(value)];
  if (typeof value !== "string") return [];
  const lower = value.trim().toLowerCase();
  const readings =
    choicesOf(schema)?.filter((choice) => typeof choice === "string" && choice.toLowerCase() === lower) ?? [];
  if (NUMBER.test(lower) && Math.abs(Number(lower)) <= Number.MAX_SAFE_INTEGER) readings.push(Number(lower));
  else if (["true", "false", "null"].includes(lower)) readings.push(JSON.parse(lower));
  else if (/^[[{]/.test(lower)) readings.push(...[parseJson(value)].filter((it) => it && !isTooDeep(it)));
  return readings;
}

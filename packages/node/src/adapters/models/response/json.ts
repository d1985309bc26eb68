/** Readers for JSON that a server wrote. Each gives a harmless value for a field that is missing or of another type. */

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : NO_FIELDS;
}

/** A lone object counts as a list of one. */
export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isObject) : isObject(value) ? [value] : [];
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : typeof value === "number" ? String(value) : "";
}

/** A whole number above 0, or else 0. */
export function countOf(value: unknown): number {
  const count = Math.ceil(Number(stringOf(value)));
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Deeper values would overflow the stack of whatever stores or checks them. */
export const MAX_DEPTH = 64;

export function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((child) => isTooDeep(child, room - 1));
}

/** Finds where a JSON object or array ends in text that arrives in pieces. It reads each character once. */
export class JsonEnd {
  isFound = false;
  #depth = 0;
  #inString = false;
  #isEscaped = false;

  /** Returns the position in `text` just after the end, or -1. */
  scan(text: string, from = 0): number {
    for (let at = from; at < text.length && !this.isFound; at++) {
      const char = text[at];
      if (this.#isEscaped) this.#isEscaped = false;
      else if (char === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#isEscaped = char === "\\";
      else if (char === "{" || char === "[") this.#depth++;
      else if ((char === "}" || char === "]") && --this.#depth === 0) {
        this.isFound = true;
        return at + 1;
      }
    }
    return -1;
  }
}

export type Path = readonly PropertyKey[];
export type Tree = Record<string, unknown>;

export function isTree(value: unknown): value is Tree {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** A path as people write it: `agents.list[2].model`. */
export function keyOf(path: Path): string {
  return path
    .map((part, at) => (typeof part === "number" ? `[${part}]` : `${at > 0 ? "." : ""}${String(part)}`))
    .join("");
}

/** What is wrong with a config, gathered so that one run reports all of it. */
export class Findings {
  readonly errors = new Set<string>();
  readonly warnings = new Set<string>();
  /** Unknown keys that turned a tool off. */
  readonly heeded = new Set<string>();
  /** Key to `file:line`. */
  readonly origins = new Map<string, string>();
  readonly #name: string;

  /** `name` is the file, or what to call a config that has none. */
  constructor(name: string) {
    this.#name = name;
  }

  placeOf(path: Path): { file: string; key: string } {
    const written = path.map((_, cut) => this.origins.get(keyOf(path.slice(0, path.length - cut))));
    return { file: written.find(Boolean) ?? this.#name, key: keyOf(path) };
  }

  describe(path: Path, problem: string): string {
    const { file, key } = this.placeOf(path);
    // Keys and values are the user's text, and this goes to a terminal.
    return [file, key, problem]
      .filter(Boolean)
      .join(": ")
      .replaceAll(/\p{Cc}/gu, " ");
  }

  error(path: Path, problem: string): void {
    this.errors.add(this.describe(path, problem));
  }

  warn(path: Path, problem: string): void {
    this.warnings.add(this.describe(path, problem));
  }
}

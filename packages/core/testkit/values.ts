import { FORMAT_VERSION } from "@herdcall/protocol";
import type { SharedValues } from "../src/ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";

/** No value expires, as nothing depends on that but the size of the store. */
export class MemoryValues {
  readonly #stored = new Map<string, { readonly read: () => unknown; readonly revision: number }>();
  readonly #disk: Disk;
  #revision = 0;

  constructor(disk: Disk) {
    this.#disk = disk;
    this.#stored.set("format", { read: () => FORMAT_VERSION, revision: ++this.#revision });
  }

  connect(link: Link): SharedValues {
    const list = (prefix: string): Promise<{ key: string; value: unknown }[]> =>
      link.call("values.list", () =>
        this.#keysUnder(prefix).map((key) => ({ key, value: this.#stored.get(key)?.read() })),
      );
    return {
      get: (key) =>
        link.call("values.get", () => {
          const { read, revision = 0 } = this.#stored.get(key) ?? {};
          return { value: read?.(), revision };
        }),
      set: (key, value, expected) => {
        const read = encode(value);
        return link.call("values.set", () => {
          this.#disk.requireRoom();
          if ((this.#stored.get(key)?.revision ?? 0) !== expected) return undefined;
          this.#stored.set(key, { read, revision: ++this.#revision });
          return this.#revision;
        });
      },
      async *list(prefix) {
        yield* await list(prefix);
      },
      erase: (prefix) =>
        link.call("values.erase", () => this.#keysUnder(prefix).forEach((key) => this.#stored.delete(key))),
    };
  }

  #keysUnder(prefix: string): string[] {
    return [...this.#stored.keys()].filter((key) => key.startsWith(`${prefix}.`));
  }
}

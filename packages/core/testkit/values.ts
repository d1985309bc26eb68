import type { SharedValues } from "../src/ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";

export class MemoryValues {
  readonly #stored = new Map<string, { readonly read: () => unknown; readonly revision: number }>();
  readonly #disk: Disk;
  #revision = 0;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  connect(link: Link): SharedValues {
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
    };
  }
}

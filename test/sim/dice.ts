import { createSeededIds } from "@herdcall/core/testkit";

/** Seeded choices. */
export class Dice {
  readonly #random: () => number;

  constructor(seed: number) {
    const ids = createSeededIds(seed);
    this.#random = () => ids.random();
  }

  chance(probability: number): boolean {
    return this.#random() < probability;
  }

  /** Both ends included. */
  int(min: number, max: number): number {
    return min + Math.floor(this.#random() * (max - min + 1));
  }

  /** Spread evenly over orders of magnitude, so that near ties and long waits are both common. */
  ms(max: number): number {
    return Math.floor((max + 1) ** this.#random());
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.int(0, items.length - 1)]!;
  }

  some<Item>(items: readonly Item[], probability: number): Item[] {
    return items.filter(() => this.chance(probability));
  }

  seed(): number {
    return this.int(0, 2 ** 32 - 1);
  }
}

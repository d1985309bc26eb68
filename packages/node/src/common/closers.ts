/** Closes what was opened, last first and only once. Node 22 has no `AsyncDisposableStack`. */
export class Closers {
  readonly #steps: (() => void | Promise<void>)[] = [];
  #closed: Promise<void> | undefined;

  defer(step: () => void | Promise<void>): void {
    this.#steps.push(step);
  }

  own<Part extends { close(): Promise<void> }>(part: Part): Part {
    this.defer(() => part.close());
    return part;
  }

  /** A step that fails does not keep the others from running. */
  close(): Promise<void> {
    return (this.#closed ??= this.#steps.reduceRight((earlier, step) => earlier.finally(step), Promise.resolve()));
  }
}

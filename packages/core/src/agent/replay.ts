import type { Result } from "@herdcall/protocol";
import { sleep } from "../common/waiting.ts";
import type { Step } from "../session/decide/steps.ts";
import type { Work } from "../session/state/session.ts";
import type { Turn } from "./turn.ts";

type Kind = Result["kind"];
type ResultOf<K extends Kind> = Result & { readonly kind: K };

function ignore(): void {}

interface Ready {
  /** The result's place among those of the turn. */
  readonly position: number;
  deliver(): void;
}

/**
 * Serves one call of a runner from what its turn has recorded.
 *
 * Results are handed over one at a time, in the order of the log, so that a `Promise.race` has the same winner in every
 * call. When the runner can only wait, its promises are simply never settled: there is no exception for it to catch.
 */
export class Replay {
  readonly #turn: Turn;
  #work: Work;
  readonly #positions = new Map<string, number>();
  #resultsSeen = 0;
  /** Who waits for a result that the log lacks, by its name. */
  readonly #blocked = new Map<string, (() => void)[]>();
  readonly #ready: Ready[] = [];
  #underWay = 0;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;
  /** The call has returned, or has been left behind. Nothing more may begin for it. */
  isOver = false;
  /** It has been handed a result that an earlier call recorded. */
  hasReplayed = false;
  readonly #earlierResults: number;

  constructor(turn: Turn, work: Work) {
    this.#turn = turn;
    this.#work = work;
    this.#earlierResults = work.results.length;
    this.#catchUp();
  }

  get work(): Work {
    return this.#work;
  }

  get isBusy(): boolean {
    return this.#underWay > 0;
  }

  find<K extends Kind>(kind: K, id: string): ResultOf<K> | undefined {
    return this.#work.results[this.#positions.get(`${kind} ${id}`) ?? -1] as ResultOf<K> | undefined;
  }

  /** Resolves once the log has the result, and those before it have been handed over. */
  result<K extends Kind>(kind: K, id: string): Promise<ResultOf<K>> {
    return new Promise((resolve) => {
      const name = `${kind} ${id}`;
      const deliver = (): void => resolve(this.find(kind, id) as ResultOf<K>);
      const position = this.#positions.get(name);
      if (position === undefined) this.#blocked.set(name, [...(this.#blocked.get(name) ?? []), deliver]);
      else this.#makeReady({ position, deliver });
      this.#wake?.();
    });
  }

  /** The turn is not suspended while this is under way. If it fails, the call is given up. */
  begin(work: () => Promise<void>): Promise<void> {
    if (this.isOver) return Promise.resolve();
    this.#underWay++;
    return work()
      .catch((error: unknown) => void (this.#failure ??= { error }))
      .finally(() => {
        this.#underWay--;
        this.#wake?.();
      });
  }

  /** The same for work that has begun, and whose failure is the runner's to deal with. */
  track<Value>(work: Promise<Value>): Promise<Value> {
    void this.begin(() => work.then(ignore, ignore));
    return work;
  }

  /** Resolves to the runner's last step, or to the one that suspends or releases its turn. Absent once the turn is over. */
  async serve(runner: Promise<Step>): Promise<Step | undefined> {
    const turn = this.#turn;
    const wake = (): void => this.#wake?.();
    let last: Step | undefined;
    void runner.then((step) => (last = step)).then(wake);
    const stopWatching = turn.onChange(wake);
    turn.signal.addEventListener("abort", wake);
    try {
      for (;;) {
        // The runner gets as far as it can with what it has.
        await sleep(turn.host.clock, 0);
        if (this.#failure) throw this.#failure.error;
        if (last || !turn.session || turn.signal.aborted) return last;
        this.#catchUp();
        const next = this.#ready.shift();
        if (next) {
          this.hasReplayed ||= next.position < this.#earlierResults;
          next.deliver();
        } else if (this.#blocked.size > 0 && !this.isBusy) {
          return turn.mustHandOver ? turn.release : { type: "suspend", resultsSeen: this.#resultsSeen };
        } else await new Promise<void>((resolve) => (this.#wake = resolve));
      }
    } finally {
      this.isOver = true;
      stopWatching();
      turn.signal.removeEventListener("abort", wake);
    }
  }

  #catchUp(): void {
    this.#work = this.#turn.session?.turn.work ?? this.#work;
    for (const { kind, id } of this.#work.results.slice(this.#resultsSeen)) {
      const [name, position] = [`${kind} ${id}`, this.#resultsSeen++];
      this.#positions.set(name, position);
      for (const deliver of this.#blocked.get(name) ?? []) this.#makeReady({ position, deliver });
      this.#blocked.delete(name);
    }
  }

  #makeReady(ready: Ready): void {
    this.#ready.splice(this.#ready.findLastIndex(({ position }) => position <= ready.position) + 1, 0, ready);
  }
}

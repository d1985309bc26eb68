import { DEFAULT_CONTEXT_WINDOW, type Settings } from "../common/settings.ts";
import type { Clock } from "../ports/index.ts";

/** A server may be restarted with a larger window, and it says so only when a prompt overflows. */
const TRUSTED_MS = 10 * 60_000;

/** Each model's context window in tokens: the configured one, or a smaller one that its server has told this node. */
export class Windows {
  readonly #settings: Settings;
  readonly #clock: Clock;
  readonly #told = new Map<string, { readonly tokens: number; readonly until: number }>();

  constructor(settings: Settings, clock: Clock) {
    this.#settings = settings;
    this.#clock = clock;
  }

  of(model: string | undefined): number {
    if (model === undefined) return DEFAULT_CONTEXT_WINDOW;
    const configured = this.#settings.findModel(model)?.contextWindow || DEFAULT_CONTEXT_WINDOW;
    const told = this.#told.get(model);
    return told && told.until > this.#clock.now() ? Math.min(configured, told.tokens) : configured;
  }

  learn(model: string, tokens: number): void {
    if (tokens > 0) this.#told.set(model, { tokens, until: this.#clock.now() + TRUSTED_MS });
  }
}

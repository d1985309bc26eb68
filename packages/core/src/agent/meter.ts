import type { Usage } from "@herdcall/protocol";
import type { Prices } from "../common/settings.ts";
import { addUsage, costOf, NO_USAGE, tokensOf } from "../common/usage.ts";
import type { ModelProgress, ModelResult } from "../ports/index.ts";
import { BYTES_PER_TOKEN, tokensInBlocks } from "../session/state/estimate.ts";

/** No token is this long, so a count that implies it is one from the start of the stream. */
const IMPOSSIBLE_TOKEN_CHARS = 64;

/** Works out what one model call is billed: what the server reported, and an estimate of whatever it did not. */
export class Meter {
  readonly #prices: Prices | undefined;
  readonly #promptTokens: () => number;
  #progress: ModelProgress | undefined;
  #textChars = 0;

  constructor(prices: Prices | undefined, promptTokens: () => number) {
    this.#prices = prices;
    this.#promptTokens = promptTokens;
  }

  record({ outputChars, usage = this.#progress?.usage }: ModelProgress): void {
    this.#progress = { outputChars: Math.max(outputChars, this.outputChars), usage };
  }

  /** For a `Models` that streams its text and reports no progress. */
  recordText(delta: string): void {
    this.record({ outputChars: (this.#textChars += delta.length) });
  }

  get outputChars(): number {
    return this.#progress?.outputChars ?? 0;
  }

  /** Servers count the output at its end, so until then the text is the better guide. */
  get outputTokens(): number {
    const { outputChars = 0, usage = NO_USAGE } = this.#progress ?? {};
    return Math.max(usage.output, Math.ceil(outputChars / BYTES_PER_TOKEN));
  }

  /** Without a result, the call was cut short. */
  bill(result: ModelResult | undefined): Usage {
    const reported = [result?.usage, this.#progress?.usage].find((usage) => usage && tokensOf(usage) > 0) ?? NO_USAGE;
    if (result?.type === "reply") {
      const wasClosed = result.stopReason === "length" && this.outputChars > reported.output * IMPOSSIBLE_TOKEN_CHARS;
      if (reported.output > 0 && !wasClosed) return this.#completed(reported, reported.output);
      return this.#completed(reported, Math.max(this.outputTokens, tokensInBlocks(result.content)));
    }
    // A request that the server turned down, or never took up, costs nothing.
    const wasCutShort = this.#progress !== undefined && (result === undefined || result.reason === "aborted");
    if (!wasCutShort && tokensOf(reported) + this.outputTokens === 0) return NO_USAGE;
    const hasFinalCount = result !== undefined && reported.output > this.outputTokens / 2;
    return this.#completed(reported, hasFinalCount ? reported.output : Math.max(reported.output, this.outputTokens));
  }

  #completed(reported: Usage, outputTokens: number): Usage {
    const input = tokensOf(reported) > reported.output ? 0 : this.#promptTokens();
    const output = outputTokens - reported.output;
    if (input + output === 0) return reported;
    const estimate = { ...NO_USAGE, input, output, estimated: true };
    return addUsage(reported, { ...estimate, costUsd: this.#prices && costOf(estimate, this.#prices) });
  }
}

import { z } from "zod";

/** `input` excludes cached tokens. `costUsd` is absent when the model has no known price. */
export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  costUsd: z.number().optional(),
  /** Some of it was worked out from the text, because the server did not report it. */
  estimated: z.boolean().optional(),
});
export type Usage = z.infer<typeof Usage>;

/** Keyed by `provider/model`. */
export const UsageByModel = z.record(z.string(), Usage);
export type UsageByModel = z.infer<typeof UsageByModel>;

/** `inputTokens` includes cached tokens. */
export const Totals = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  totalTokens: z.number(),
  costUsd: z.number().optional(),
  /** Some of the tokens were worked out from the text, because a server did not report them. */
  estimated: z.boolean().optional(),
});
export type Totals = z.infer<typeof Totals>;

/** A run together with its descendants. */
export const Subtree = Totals.extend({ runs: z.number() });
export type Subtree = z.infer<typeof Subtree>;

import type { Thinking } from "@herdcall/protocol";
import { LRUCache } from "lru-cache";

/** What a server has shown about itself, mostly by refusing a request. */
export interface Quirks {
  readonly contextWindow?: number;
  readonly maxTokens?: number;
  /** pi-ai's switches. */
  readonly compat?: Readonly<Record<string, unknown>>;
  /** What to send in place of a level. For `null`, nothing. */
  readonly thinking?: Readonly<Partial<Record<Thinking, string | null>>>;
  readonly refusedFields?: readonly string[];
  /** Ids of result formats. */
  readonly refusedSchemas?: readonly string[];
  /** Ids of files. */
  readonly refusedImages?: readonly string[];
  /** During one call's search for the image that is refused, what to try next as `refusedImages`. */
  readonly imageTrials?: readonly (readonly string[])[];
  /** In one request. */
  readonly maxImages?: number;
  readonly needsAlternation?: boolean;
  readonly needsShortIds?: boolean;
  readonly needsSignatures?: boolean;
  readonly isOllama?: boolean;
  /** The chat template opens a `<think>` tag, so a reply starts with reasoning that has only the closing one. */
  readonly startsInThought?: boolean;
}

/** Servers are restarted and accounts topped up, so a lesson is forgotten after this long and learnt again if it holds. */
const MEMORY_MS = 10 * 60_000;

export type QuirkMemory = LRUCache<string, Quirks>;

export function createQuirkMemory(): QuirkMemory {
  return new LRUCache({ max: 1000, ttl: MEMORY_MS, noUpdateTTL: true });
}

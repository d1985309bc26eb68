import { type AgentSettings, type Settings, SUBAGENT_DEFAULTS, type SubagentSettings } from "../src/index.ts";

export interface TestSettings extends Partial<SubagentSettings> {
  agents?: Record<string, Partial<AgentSettings>>;
  contextWindow?: number;
  patienceSeconds?: number;
  /** The cap of the provider `mock`. The provider `other` has none. */
  maxConcurrent?: number;
}

const PRICES = { input: 50, output: 500, cacheRead: 5, cacheWrite: 50 };

export const only = (primary: string, ...fallbacks: string[]) => ({ primary, fallbacks });

/** Every `mock/…` model is known, and all but `mock/unpriced` have a price. */
export function testSettings({
  agents,
  contextWindow = 200_000,
  patienceSeconds,
  maxConcurrent,
  ...subagents
}: TestSettings = {}): Settings {
  const blank = { model: only("mock/default"), subagents: {}, toolLayers: [], subagentToolLayers: [] };
  const entries = Object.entries({ main: {}, ...agents }).map(([id, own]) => [id, { ...blank, id, ...own }] as const);
  return {
    defaultAgent: "main",
    agents: new Map(entries),
    subagents: { ...SUBAGENT_DEFAULTS, announceStep: true, ...subagents },
    laneQuota: 8,
    announceRetentionDays: 30,
    callTimeoutMs: 1_800_000,
    patienceSeconds: patienceSeconds === undefined ? undefined : { root: patienceSeconds, subagent: patienceSeconds },
    findModel: (ref) =>
      ref.startsWith("mock/")
        ? { ref, contextWindow, prices: ref === "mock/unpriced" ? undefined : PRICES, maxConcurrent }
        : ref.startsWith("other/")
          ? { ref, contextWindow }
          : undefined,
  };
}

export type * from "./host/api.ts";
export * from "./policy/glob.ts";
export * from "./policy/tool-policy.ts";
export * from "./ports/index.ts";
export type * from "./sessions/api.ts";
export * from "./settings.ts";
export { formatCost, formatCount, formatDuration, formatTotals, runIcon } from "./text/format.ts";
export { startHost } from "./host/host.ts";
export { createSessions } from "./sessions/service.ts";

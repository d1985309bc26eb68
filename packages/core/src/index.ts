export type * from "./host/api.ts";
export * from "./policy/glob.ts";
export * from "./policy/tool-policy.ts";
export * from "./ports/index.ts";
export type * from "./sessions/api.ts";
export * from "./settings.ts";

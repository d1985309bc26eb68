export * from "./agent.ts";
export type * from "./backend.ts";
export type * from "./bus.ts";
export type * from "./cluster.ts";
export type * from "./feeds.ts";
export * from "./journal.ts";
export type * from "./records.ts";
export type * from "./system.ts";
export type * from "./tickets.ts";

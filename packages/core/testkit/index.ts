export * from "./cluster.ts";
export type { Hop } from "./link.ts";
export * from "./seeded-ids.ts";
export * from "./virtual-clock.ts";

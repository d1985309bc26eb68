export { embeddedServer, runningEmbeddedServer } from "./embedded.ts";
export { findNatsServer } from "./find.ts";

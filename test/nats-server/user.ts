// A process that uses the embedded server of a state directory until it is stopped.
import { embeddedServer } from "@herdcall/node/adapters/nats-server/index";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const server = await embeddedServer({ stateDir: process.argv[2]!, log });
process.on("SIGINT", () => console.log("draining"));
process.stdin.on("end", () => void server.close()).resume();
console.log(JSON.stringify(server.target));

// One node of the chaos run: the product's own `startNode`, with a scripted model and tools.
import { NatsJournal } from "@herdcall/node/nats/store/journal";
import { startNode } from "@herdcall/node/runtime/start-node";
import { isSubagentKey } from "@herdcall/protocol";
import { Ledger } from "./ledger.ts";
import { script } from "./script.ts";

export interface NodeSetup {
  readonly name: string;
  readonly nats: string;
  readonly stateDir: string;
  readonly ledger: string;
  readonly config: Record<string, unknown>;
}

/** Sent back once the recorder has copied the stream up to `revision`. */
export interface Erasure {
  readonly id: number;
  readonly stream: "root" | "sub";
  readonly revision: number;
}

const { name, ledger, ...options } = JSON.parse(process.argv[2]!) as NodeSetup;
process.once("disconnect", () => process.exit(1));

// The checker needs every entry ever stored, so an archived log is erased only after it has been copied.
const waiting = new Map<number, () => void>();
let erasures = 0;
process.on("message", ({ id }: Erasure) => {
  waiting.get(id)?.();
  waiting.delete(id);
});
const truncate = Reflect.get(NatsJournal.prototype, "truncate");
NatsJournal.prototype.truncate = async function (key, revision) {
  const erasure: Erasure = { id: ++erasures, stream: isSubagentKey(key) ? "sub" : "root", revision };
  process.send!(erasure);
  await new Promise<void>((resolve) => waiting.set(erasure.id, resolve));
  return truncate.call(this, key, revision);
};

const node = await startNode({ ...options, ...script(name, new Ledger(ledger)) });
process.once("SIGTERM", () => void node.close().then(() => process.exit(0)));
node.log.info("Ready");
process.send!({ ready: true });

// Records the fixture of the current format: `node test/format/record.ts`. An existing one is never replaced.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startNode } from "@herdcall/node";
import { FORMAT_VERSION } from "@herdcall/protocol";
import { call, LARGE_TASK, nodeOptions, ROOT, taskOf, text } from "./scene.ts";

const fixture = join(import.meta.dirname, `v${FORMAT_VERSION}.tar.gz`);
if (existsSync(fixture)) throw new Error(`${fixture} exists. Later versions are held to it as it is.`);
const stateDir = join(tmpdir(), "herdcall-fixture");
rmSync(stateDir, { recursive: true, force: true });

const midStep = Promise.withResolvers<void>();
const node = await startNode(
  nodeOptions(stateDir, (request) => {
    const task = taskOf(request);
    const isFirstStep = request.messages.length === 1;
    if (task === "orchestrate" && isFirstStep) return call("sessions_spawn", { task: "interrupted" });
    if (task !== "interrupted") return text("said before the upgrade");
    if (isFirstStep) return call("no_such_tool", {});
    midStep.resolve();
    return new Promise(() => {});
  }),
);

await (await node.message("hello", { metadata: { customer: 7 } })).reply();
await (await node.spawn("unposted", { route: { channel: "webhook", to: "inbox", threadId: "42" } })).result();
await (await node.spawn({ task: LARGE_TASK, label: "large" })).result();
const archived = await node.spawn("archived");
await archived.result();
await node.sessions.delete(archived.childSessionKey);
await node.spawn("orchestrate");
await midStep.promise;
await node.sessions.spawn(ROOT, { task: "queued" }, { id: "a-repeatable-spawn" });
await node.close({ drainMs: 0 });

// The server's config holds a password, and is written anew at the next start.
const anonymous = ["--owner=0", "--group=0", "--numeric-owner"];
execFileSync("tar", ["-czf", fixture, ...anonymous, "-C", stateDir, "agents", "nats/jetstream"]);
rmSync(stateDir, { recursive: true });

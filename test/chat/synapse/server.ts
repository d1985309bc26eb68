import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePorts } from "../../support/nats.ts";
import { until } from "../gateway.ts";

/** Runs the unpacked Synapse in bubblewrap, on loopback and with no federation. */
export async function startSynapse(root: string) {
  const data = mkdtempSync(join(tmpdir(), "herdcall-synapse-"));
  const [port] = await freePorts(1);
  const unlimited = { per_second: 1000, burst_count: 1000 };
  const config = {
    server_name: "localhost",
    report_stats: false,
    signing_key_path: "/data/signing.key",
    media_store_path: "/data/media",
    database: { name: "sqlite3", args: { database: "/data/synapse.db" } },
    listeners: [{ port, bind_addresses: ["127.0.0.1"], type: "http", resources: [{ names: ["client"] }] }],
    trusted_key_servers: [],
    federation_domain_whitelist: [],
    enable_registration: true,
    enable_registration_without_verification: true,
    bcrypt_rounds: 4,
    rc_message: unlimited,
    rc_registration: unlimited,
    rc_room_creation: unlimited,
    rc_invites: { per_room: unlimited, per_user: unlimited, per_issuer: unlimited },
  };
  writeFileSync(join(data, "homeserver.yaml"), JSON.stringify(config));

  const sandbox = [
    ["--die-with-parent", "--unshare-pid", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ["--ro-bind", join(root, "usr"), "/usr", "--ro-bind", join(root, "etc"), "/etc"],
    ["--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64", "--bind", data, "/data", "--chdir", "/data"],
  ].flat();
  const command = ["/usr/bin/python3", "-m", "synapse.app.homeserver", "-c", "/data/homeserver.yaml"];
  const child = spawn("bwrap", [...sandbox, ...command], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let output = "";
  child.stderr.on("data", (chunk: Buffer) => (output = (output + chunk.toString()).slice(-4000)));

  const url = `http://127.0.0.1:${port}`;
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`Synapse did not start:\n${output}`);
    return (await fetch(`${url}/_matrix/client/versions`).catch(() => undefined))?.ok;
  }, 180_000);

  async function call(token: string, method: string, path: string, body?: object): Promise<any> {
    const init = {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : undefined,
      body: JSON.stringify(body),
    };
    const response = await fetch(`${url}/_matrix/client/${path}`, init);
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.json();
  }

  return {
    url,
    async register(username: string) {
      const login = await call("", "POST", "v3/register", {
        username,
        password: "test",
        auth: { type: "m.login.dummy" },
      });
      const token: string = login.access_token;
      return { id: login.user_id as string, token, call: call.bind(undefined, token) };
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
      rmSync(data, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

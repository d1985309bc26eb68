import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkConfig } from "@herdcall/node/config/index";
import { beforeEach, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import manifest from "../package.json" with { type: "json" };
import { natsServerPath } from "../test/support/nats.ts";
import { findProgram } from "../test/support/programs.ts";
import { composeServices, makeEnv, read } from "./harness.ts";
import { loginsConf } from "./logins.ts";

const resources = parse(read("kustomization.yaml")).resources.flatMap((file: string) =>
  parseAllDocuments(read(file)).map((document) => document.toJS()),
);
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "herdcall-deploy-"));
  return () => rmSync(folder, { recursive: true, force: true });
});

function run(program: string, args: string[], env: Record<string, string | undefined> = {}) {
  return spawnSync(program, args, { cwd: folder, env: { PATH: process.env.PATH, ...env }, encoding: "utf8" });
}

test("logins.conf is what `node deploy/logins.ts` prints", () => {
  expect(read("nats/logins.conf")).toBe(loginsConf("herdcall"));
});

test("make-env.sh writes distinct private secrets, and never replaces them", () => {
  const secrets = Object.values(makeEnv(folder));
  expect(new Set(secrets).size).toBe(5);
  for (const secret of secrets) expect(secret).toMatch(/^h[0-9a-f]{48}$/);
  expect(statSync(join(folder, ".env")).mode & 0o777).toBe(0o600);
  expect(() => makeEnv(folder)).toThrow(/already exists/);
  expect(readFileSync(join(folder, ".env"), "utf8")).toContain(secrets[0]);
});

test("NATS refuses its config when any password is missing", async () => {
  const { environment } = composeServices(makeEnv(folder))["nats-1"];
  const server = await natsServerPath();
  const check = (env = {}) =>
    run(server, ["-t", "--config", join(import.meta.dirname, "nats/cluster.conf")], { ...environment, ...env }).status;
  expect(check()).toBe(0);
  for (const login of ["NODE", "CLIENT", "READER", "ROUTE"]) {
    expect(check({ [`NATS_${login}_PASSWORD`]: undefined }), login).toBe(1);
  }
});

test("the sample config passes with no warning", async () => {
  const source = join(folder, "herdcall.json5");
  writeFileSync(source, read("herdcall.json5").replace('"/workspace"', JSON.stringify(folder)));
  const report = await checkConfig({ source, stateDir: folder, cwd: folder, env: { ANTHROPIC_API_KEY: "unused" } });
  expect(report).toMatchObject({ errors: [], warnings: [] });
});

test("the image is not root, and is named with the package's version", () => {
  expect(read("Dockerfile")).toMatch(/^USER 1000:1000$/m);
  expect(read("compose.yaml")).toContain(`image: herdcall:${manifest.version}\n`);
  expect(parse(read("kustomization.yaml")).images).toEqual([{ name: "herdcall", newTag: manifest.version }]);
});

test.skipIf(!findProgram("docker-compose"))("Compose accepts its file, but only with secrets", () => {
  cpSync(join(import.meta.dirname, "compose.yaml"), join(folder, "compose.yaml"));
  writeFileSync(join(folder, "providers.env"), "");
  expect(run("docker-compose", ["config", "-q"]).stderr).toContain("run ./make-env.sh");
  makeEnv(folder);
  expect(run("docker-compose", ["config", "-q"])).toMatchObject({ status: 0, stderr: "" });
  expect(run("docker-compose", ["config", "-q"], { NATS_NODE_PASSWORD: "" }).stderr).toContain("run ./make-env.sh");
});

test.skipIf(!findProgram("systemd-analyze"))("systemd accepts the unit", () => {
  const unit = join(import.meta.dirname, "systemd/herdcall.service");
  expect(run("systemd-analyze", ["verify", "--recursive-errors=no", unit])).toMatchObject({ status: 0 });
});

test("each Kubernetes resource fits the API's schema", async () => {
  expect(resources.length).toBeGreaterThan(0);
  for (const resource of resources) {
    const specifier = `kubernetes-models/${resource.apiVersion}/${resource.kind}`;
    const { [resource.kind]: Model } = await import(specifier);
    expect(() => new Model(resource).validate(), `${resource.kind} ${resource.metadata.name}`).not.toThrow();
  }
});

test.each([
  ["nats", "nats-1"],
  ["gateway", "gateway-1"],
  ["worker", "worker-1"],
])("Kubernetes starts %s as Compose does, which is the way that is tested", (name, serviceName) => {
  const secrets = makeEnv(folder);
  const service = composeServices(secrets)[serviceName];
  const workload = resources.find((resource: any) => resource.metadata.name === name && resource.spec.template);
  const [{ args, env }] = workload.spec.template.spec.containers;
  expect(args.slice(0, service.command.length)).toEqual(service.command);
  expect(env.map((variable: any) => variable.name).sort()).toEqual(Object.keys(service.environment).sort());
  for (const { name: variable, valueFrom } of env) {
    if (valueFrom?.secretKeyRef) expect(secrets[valueFrom.secretKeyRef.key]).toBe(service.environment[variable]);
  }
});

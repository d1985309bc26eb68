import { expect, test } from "vitest";
import { serverFault } from "./dial.ts";
import { parseNatsTarget } from "./target.ts";

test.each([
  ["localhost", {}, { servers: ["nats://localhost:4222"] }],
  [" NATS://a:1, tls://[::1]:2/ ,", {}, { servers: ["nats://a:1", "tls://[::1]:2"] }],
  ["nats://me:p%40ss@a:1,b:2", {}, { servers: ["nats://a:1", "nats://b:2"], user: "me", password: "p@ss" }],
  ["nats://secret@a:1", { NATS_USER: "me", NATS_PASSWORD: "pw" }, { servers: ["nats://a:1"], token: "secret" }],
  [
    "a:1",
    { NATS_USER: "me", NATS_PASSWORD: "pw", NATS_TOKEN: "" },
    { servers: ["nats://a:1"], user: "me", password: "pw" },
  ],
  [
    "a:1",
    { NATS_CREDS: "u.creds", NATS_NKEY: "u.nk", NATS_CA: "ca", NATS_CERT: "crt", NATS_KEY: "key" },
    {
      servers: ["nats://a:1"],
      credsFile: "u.creds",
      nkeyFile: "u.nk",
      tls: { caFile: "ca", certFile: "crt", keyFile: "key" },
    },
  ],
])("reads %j with %j", (urls, env, target) => {
  expect(parseNatsTarget(urls, env)).toEqual(target);
});

test.each([
  "http://me:hunter2@a:1",
  "nats://me:hunter2@a:port",
  "nats://me:1/hunter2@a:1",
  "nats://me:hunter2%@a",
  "nats://hunter2,x@a:1",
  "nats://hunter2:1,x@a:1",
  " , ",
])("refuses %j without quoting it", (urls) => {
  expect(() => parseNatsTarget(urls, {})).toThrow(/NATS URL/);
  expect(() => parseNatsTarget(urls, {})).not.toThrow(/hunter2/);
});

test.each([
  ["2.9.10", true],
  ["2.14.3", true],
  ["2.14.4", false],
  ["2.14.10", false],
  ["2.15.0-dev", false],
  ["3.0.0", false],
])("server %s is too old: %s", (version, tooOld) => {
  expect(serverFault({ version, jetstream: true, max_payload: 1024 ** 2 })?.includes("needs 2.14.4") ?? false).toBe(
    tooOld,
  );
});

import { expect, test } from "vitest";
import { check } from "../checker/index.ts";
import { runChaos } from "./chaos.ts";
import type { FaultName } from "./faults.ts";

// The slow faults, such as a freeze that outlasts the leases, are left to `npm run chaos`.
const faults: FaultName[] = [
  "kill a node",
  "fill the account's store",
  "pause a node",
  "cut a node's connection",
  "kill the NATS leader",
  "kill every process",
];

test("every promise holds on real processes through a short run of faults", { timeout: 400_000 }, async () => {
  const { observations, violations, directory } = await runChaos({ seed: 1, servers: 3, runs: 200, faults });
  expect(violations, `The logs are in ${directory}`).toEqual([]);
  expect(observations.announces.length).toBeGreaterThanOrEqual(200);
  const { decisions, sightings, batches } = observations;
  expect([decisions, sightings, batches].map(({ length }) => length)).not.toContain(0);

  // What was gathered is enough for the checker to see a lost announce or a doubled payment.
  const payment = observations.calls.find((call) => call.kind === "tool" && !call.idempotent)!;
  const doctored = {
    ...observations,
    announces: observations.announces.slice(1),
    calls: [...observations.calls, payment],
  };
  expect(check(doctored).map((violation) => violation.check)).toEqual(
    expect.arrayContaining(["oneAnnounce", "sideEffectsOnce"]),
  );
});

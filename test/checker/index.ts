import * as answers from "./answers.ts";
import * as approvals from "./approvals.ts";
import * as batches from "./batches.ts";
import * as budgets from "./budgets.ts";
import * as context from "./context.ts";
import * as endings from "./endings.ts";
import * as files from "./files.ts";
import { type Check, History } from "./history.ts";
import type { Observations } from "./observations.ts";
import * as placement from "./placement.ts";
import * as providers from "./providers.ts";
import * as quota from "./quota.ts";
import * as runaways from "./runaways.ts";
import * as runners from "./runners.ts";
import * as shares from "./shares.ts";
import * as steps from "./steps.ts";
import * as stops from "./stops.ts";
import * as supervision from "./supervision.ts";
import * as tenants from "./tenants.ts";
import * as timers from "./timers.ts";
import * as waits from "./waits.ts";

export type * from "./observations.ts";

/** Each module holds the checks of one promise, or of one of its rules. */
const PROMISES = {
  endings,
  steps,
  quota,
  stops,
  timers,
  answers,
  context,
  runaways,
  supervision,
  budgets,
  placement,
  waits,
  approvals,
  providers,
  runners,
  batches,
  files,
  tenants,
  shares,
};

export interface Violation {
  readonly promise: string;
  readonly check: string;
  readonly detail: string;
}

export function check(observations: Observations): Violation[] {
  const history = new History(observations);
  return Object.entries(PROMISES).flatMap(([promise, checks]) =>
    Object.entries<Check>(checks).flatMap(([name, run]) =>
      Array.from(run(history), (detail) => ({ promise, check: name, detail })),
    ),
  );
}

export function formatViolation(violation: Violation): string {
  return `${violation.promise}.${violation.check}: ${violation.detail}`;
}

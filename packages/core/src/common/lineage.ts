import type { RunId, RunSpec, SessionKey } from "@herdcall/protocol";

export interface Lineage {
  readonly depth: number;
  readonly root: SessionKey;
  readonly requester: SessionKey;
  readonly parentRunId?: RunId;
  /** The depth-1 run of this branch, which counts its descendants. It may be the run itself. */
  readonly top: { readonly key: SessionKey; readonly runId: RunId };
}

export function lineageOf({ ancestors, sessionKey }: RunSpec): Lineage {
  const [first] = ancestors;
  if (!first) throw new Error("A run always has a requester.");
  // A batch adds no depth: each of its items counts as a child of the root.
  const [own = first, below] = ancestors[1]?.isBatch ? ancestors.slice(1) : ancestors;
  return {
    depth: ancestors.length - Number(own !== first),
    root: first.key,
    requester: (ancestors.at(-1) ?? first).key,
    parentRunId: ancestors.at(-2)?.branch,
    top: { key: below?.key ?? sessionKey, runId: own.branch },
  };
}

/** Shared by every run that one root turn, or one spawn from outside, set off. */
export function treeIdOf(spec: RunSpec): string {
  return spec.rootTurnId ?? lineageOf(spec).top.runId;
}

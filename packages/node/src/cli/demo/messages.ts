import type { NodeOptions } from "../../app/options.ts";

export type DemoNodeOptions = Required<Pick<NodeOptions, "config" | "stateDir" | "namespace">> &
  Pick<NodeOptions, "model" | "nats">;

export type ToNode = { readonly type: "start"; readonly options: DemoNodeOptions } | { readonly type: "carry-on" };

export type FromNode =
  | { readonly type: "ready"; readonly nodeId: string }
  | { readonly type: "failed"; readonly error: string }
  /** A sub-agent has finished a step here, and its next model call waits for `carry-on`. */
  | { readonly type: "mid-run" };

export const SCRIPTED_MODEL = "scripted/surveyor";

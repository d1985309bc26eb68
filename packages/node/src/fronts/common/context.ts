import type { Access, Backend, Host, Sessions } from "@herdcall/core";
import type { Logger } from "pino";
import type { Config } from "../../config/types.ts";

export interface HttpOptions {
  /** 0 picks a free port. */
  readonly port: number;
  readonly host?: string;
  readonly token?: string;
}

/** A running node, of which each front is given the part that it needs. */
export interface NodeContext {
  readonly nodeId: string;
  readonly stateDir: string;
  readonly config: Config;
  readonly backend: Backend;
  /** The operator's. A front that serves other callers asks `access` for theirs. */
  readonly sessions: Sessions;
  readonly access: Access;
  readonly log: Logger;
  load(): ReturnType<Host["load"]>;
  /** Able to write to NATS, and not draining. */
  readonly ready: () => boolean;
}

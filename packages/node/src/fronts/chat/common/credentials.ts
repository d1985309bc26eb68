import { errorMessage } from "@herdcall/protocol";
import { describeError } from "../../../common/describe-error.ts";
import type { Secret } from "../../../config/types.ts";
import type { Env } from "../../../system/env.ts";

/** This node lacks something that a channel needs, so it is not a gateway for that channel. */
export class MissingCredential extends Error {
  override readonly name = "MissingCredential";
}

const MAX_ERROR_CHARS = 500;

/** Reads secrets from the config and remembers them, so that they can be removed from any error that quotes one. */
export class Credentials {
  readonly #env: Env;
  readonly #revealed = new Set<string>();

  constructor(env: Env) {
    this.#env = env;
  }

  /** Reads a value that is not secret. Throws `MissingCredential` if it names a variable that this node lacks. */
  setting(value: Secret | undefined, variable?: string): string | undefined {
    try {
      return (value?.reveal() ?? (variable && this.#env[variable]))?.trim() || undefined;
    } catch (error) {
      throw new MissingCredential(errorMessage(error));
    }
  }

  optional(value: Secret | undefined, variable?: string): string | undefined {
    const text = this.setting(value, variable);
    if (text !== undefined) this.#revealed.add(text).add(encodeURI(text.toWellFormed()));
    return text;
  }

  required(key: string, value: Secret | undefined, variable?: string): string {
    const text = this.optional(value, variable);
    if (text !== undefined) return text;
    throw new MissingCredential(`${key} is not set${variable && !value ? `, nor is ${variable}` : ""}.`);
  }

  /**
   * An error's text without secrets. Every error from a service must pass through here before it is logged or stored.
   */
  describe(error: unknown): string {
    let text = describeError(error);
    for (const secret of this.#revealed) text = text.replaceAll(secret, "[secret]");
    return text
      .replaceAll(/\p{Cc}+/gu, " ")
      .slice(0, MAX_ERROR_CHARS)
      .toWellFormed();
  }
}

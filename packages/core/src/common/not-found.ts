import { HerdcallError } from "@herdcall/protocol";

export function isNotFound(error: unknown): boolean {
  return error instanceof HerdcallError && error.code === "not_found";
}

import { HerdcallError } from "@herdcall/protocol";

/** The one key of a tool call whose arguments were not JSON. Running it with `{}` could do what nobody asked for. */
export const UNPARSED_ARGUMENTS = "_unparsed";

export function refuseUnparsed(args: Record<string, unknown>): void {
  if (UNPARSED_ARGUMENTS in args) {
    throw new HerdcallError("invalid", "The arguments were cut off or are not a JSON object. Send the call again.");
  }
}

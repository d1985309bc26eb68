import { HerdcallError } from "@herdcall/protocol";

const MISTAKE = "⚠️ ";

/** A chat is told of a mistake in a slash command by a reply. A script is told by the exit code. */
export function failOnMistake(reply: string): void {
  if (reply.startsWith(MISTAKE)) throw new HerdcallError("invalid", reply.slice(MISTAKE.length));
}

import { HerdcallError } from "@herdcall/protocol";

const MISTAKE = "⚠️ ";

/** A bad slash command comes back as an ordinary reply. This turns it into an error, so that the exit code shows it. */
export function failOnMistake(reply: string): void {
  if (reply.startsWith(MISTAKE)) throw new HerdcallError("invalid", reply.slice(MISTAKE.length));
}

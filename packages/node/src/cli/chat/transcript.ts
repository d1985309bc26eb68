import { type LiveEvent, NO_REPLY, textOf, toolCallsOf } from "@herdcall/protocol";
import { describeAnnounce } from "../announce.ts";
import { oneLine, paint, plain, printError } from "../output.ts";
import type { Screen } from "./screen.ts";

/** Shows a session's events as a conversation. Only a person at a terminal is shown the steps of a reply. */
export function showEvents(screen: Screen, interactive: boolean): (event: LiveEvent) => void {
  /** What has been streamed of the reply that is under way, and how much of that is on the screen. */
  let streamed = "";
  let shown = 0;

  function finish(text: string): void {
    // Deltas can be dropped, and a retried call streams again from its start. The stored text is the true one.
    const continues = text.startsWith(streamed.slice(0, shown));
    if (!continues) screen.endLine();
    if (text.trim() !== NO_REPLY) screen.stream(plain(text.slice(continues ? shown : 0)));
    screen.endLine();
    streamed = "";
    shown = 0;
  }

  return (event) => {
    if (event.type === "text" && interactive) {
      streamed += event.delta;
      if (shown === 0 && NO_REPLY.startsWith(streamed.trim())) return;
      screen.stream(plain(shown === 0 ? streamed : event.delta));
      shown = streamed.length;
    } else if (event.type === "message" && event.message.role === "assistant") {
      finish(textOf(event.message));
      for (const { name, arguments: args } of interactive ? toolCallsOf(event.message) : []) {
        if (name !== "sessions_spawn") screen.show(paint("dim", oneLine(`· ${name} ${JSON.stringify(args)}`, 100)));
      }
    } else if (event.type === "spawned" && interactive) {
      screen.show(paint("dim", `· spawned ${oneLine(event.label)}`));
    } else if (event.type === "announced" && !event.announce.skipped) {
      screen.show(describeAnnounce(event.announce));
    } else if (event.type === "turn_ended") {
      finish("");
      if (event.error !== undefined) showFailure(screen, interactive, event.error);
    }
  };
}

/** A script must learn of a failure from the exit code. A person reads it, and types on. */
export function showFailure(screen: Screen, interactive: boolean, error: string): void {
  if (interactive) return screen.show(paint("red", plain(error)));
  printError(error);
  process.exitCode = 1;
}

import { readReply } from "@herdcall/core";
import {
  ANNOUNCE_SKIP,
  type AssistantMessage,
  type LiveEvent,
  NO_REPLY,
  textOf,
  toolCallsOf,
} from "@herdcall/protocol";
import { describeAnnounce } from "../common/announce.ts";
import { oneLine, paint, plain, printError } from "../common/output.ts";
import type { Screen } from "./screen.ts";

/** What may go before a token that a model has put in a code fence or a JSON object. */
const WRAPPER = /^\s*(?:```\w*|\{\s*"\w*)/;
const SENTENCE_END = /(?<=[\n.!?。…])/;

function lettersOf(text: string): string {
  return text.replaceAll(/[^\p{L}\p{N}]/gu, "").toUpperCase();
}

/** Whether more text could make this a token for "say nothing", in any dress. */
function mayBecomeToken(text: string): boolean {
  const letters = lettersOf(text.replace(WRAPPER, ""));
  return [NO_REPLY, ANNOUNCE_SKIP].some((token) => lettersOf(token).startsWith(letters));
}

/** The part of some streamed text that can be shown now: all but an ending that may turn out to be a token. */
function settledPart(text: string): string {
  if (mayBecomeToken(text)) return "";
  const sentences = text.split(SENTENCE_END);
  const last = Math.max(
    sentences.findLastIndex((sentence) => lettersOf(sentence) !== ""),
    0,
  );
  const from = [last, last + 1].find((at) => mayBecomeToken(sentences.slice(at).join("")));
  return sentences.slice(0, from).join("");
}

/** A reply less its tokens. One that is no answer is shown as it came, as that explains the error that follows. */
function wordsOf(message: AssistantMessage): string {
  const { type, text } = readReply(message);
  return type === "noAnswer" ? textOf(message) : text;
}

/** Shows a session's events as a conversation. Only a person at a terminal is shown the steps of a reply. */
export function showEvents(screen: Screen, interactive: boolean): (event: LiveEvent) => void {
  /** What has been streamed of the reply that is under way, and how much of that is on the screen. */
  let streamed = "";
  let shown = 0;

  function finish(text: string): void {
    // Deltas can be dropped, and a retried call streams again from its start. The stored text is the true one.
    const continues = text.startsWith(streamed.slice(0, shown).trimEnd());
    if (!continues) screen.endLine();
    screen.stream(plain(text.slice(continues ? shown : 0)));
    screen.endLine();
    streamed = "";
    shown = 0;
  }

  return (event) => {
    if (event.type === "text" && interactive) {
      streamed += event.delta;
      const settled = settledPart(streamed.slice(shown));
      screen.stream(plain(settled));
      shown += settled.length;
    } else if (event.type === "message" && event.message.role === "assistant") {
      finish(wordsOf(event.message));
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

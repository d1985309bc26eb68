import { matchesOutsideCode } from "./code-spans.ts";

/** The tags that models put around reasoning, when the server leaves it in the text. */
const TAGS: ReadonlyMap<string, string> = new Map([
  ...["think", "thinking", "thought", "reasoning", "seed:think"].map((name) => [`<${name}>`, `</${name}>`] as const),
  ["[think]", "[/think]"],
  ["◁think▷", "◁/think▷"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
]);
const LONGEST_TAG = 32;
/** Chat templates that open a tag themselves use this one. */
const LONE_CLOSER = "</think>";

const CLOSERS = new Map([...TAGS.values()].map((tag) => [tag, new RegExp(tag.replaceAll(/[[\]|]/g, "\\$&"), "gi")]));

function openerOf(text: string): string | undefined {
  const start = text.slice(0, LONGEST_TAG).toLowerCase();
  return TAGS.keys().find((tag) => start.startsWith(tag));
}

export interface Thought {
  readonly thinking: string;
  readonly text: string;
  readonly hadNoOpener: boolean;
}

/** Takes the reasoning off the start of a reply's text. A tag further on is part of the answer. */
export function splitThought(whole: string, mayLackOpener: boolean): Thought | undefined {
  const thoughts: string[] = [];
  let text = whole.trimStart();
  for (let opener = openerOf(text); opener; opener = openerOf(text)) {
    const closer = TAGS.get(opener) ?? "";
    const found = text.search(CLOSERS.get(closer) ?? "");
    const end = found < 0 ? text.length : found;
    thoughts.push(text.slice(opener.length, end).trim());
    text = text.slice(end + closer.length).trimStart();
  }
  if (thoughts.length > 0) return { thinking: thoughts.join("\n\n"), text, hadNoOpener: false };

  const end = text.startsWith(LONE_CLOSER) ? 0 : mayLackOpener ? findLoneCloser(text) : undefined;
  if (end === undefined) return undefined;
  return {
    thinking: text.slice(0, end).trim(),
    text: text.slice(end + LONE_CLOSER.length).trimStart(),
    hadNoOpener: true,
  };
}

function findLoneCloser(text: string): number | undefined {
  if (!text.includes(LONE_CLOSER)) return undefined;
  for (const { 0: tag, index } of matchesOutsideCode(text, /<\/?think>/g)) {
    if (tag !== LONE_CLOSER) return undefined;
    // In a sentence about the tag, a space or a quotation mark comes before it and no blank line after it.
    const isQuoted = /[ "'“‘(]/.test(text[index - 1] ?? "") && !text.startsWith("\n\n", index + tag.length);
    if (!isQuoted) return index;
  }
  return undefined;
}

/** Passes on the text of a reply as it streams, without the reasoning at its start. */
export class VisibleText {
  readonly #emit: (text: string) => void;
  #held = "";
  /** The tag that ends the reasoning which we are in. */
  #closer?: string;
  #hasThought = false;
  #isAnswering = false;
  /** All the text so far, while it is only assumed to be reasoning. */
  #assumed?: string;

  constructor(emit: (text: string) => void, startsInThought: boolean) {
    this.#emit = emit;
    if (startsInThought) [this.#closer, this.#assumed] = [LONE_CLOSER, ""];
  }

  push(delta: string): void {
    if (this.#isAnswering) return this.#emit(delta);
    if (this.#assumed !== undefined) this.#assumed += delta;
    let text = this.#held + delta;
    for (;;) {
      if (this.#closer) {
        const end = text.search(CLOSERS.get(this.#closer) ?? "");
        if (end < 0) return void (this.#held = text.slice(-LONGEST_TAG));
        text = text.slice(end + this.#closer.length);
        [this.#closer, this.#assumed, this.#hasThought] = [undefined, undefined, true];
      }
      const start = text.trimStart();
      const opener = openerOf(start);
      if (opener || start.startsWith(LONE_CLOSER)) {
        [this.#closer, text] = [TAGS.get(opener ?? "") ?? LONE_CLOSER, start];
        continue;
      }
      const mayBeTag =
        start.length < LONGEST_TAG && [...TAGS.keys(), LONE_CLOSER].some((tag) => tag.startsWith(start.toLowerCase()));
      if (mayBeTag) return void (this.#held = text.slice(-2 * LONGEST_TAG));
      [this.#held, this.#isAnswering] = ["", true];
      return this.#emit(this.#hasThought ? start : text);
    }
  }

  flush(): void {
    const text = this.#assumed ?? (this.#closer ? "" : this.#held);
    if (text.trim() && !openerOf(text.trimStart())) this.#emit(text);
  }
}

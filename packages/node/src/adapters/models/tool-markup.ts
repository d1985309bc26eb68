import { repairJson } from "@earendil-works/pi-ai/utils/json-parse";
import { matchesOutsideCode } from "./response/code-spans.ts";
import { argumentsText, type Part } from "./response/draft.ts";
import { type Fields, isObject, JsonEnd, listOf, parseJson, stringOf } from "./response/json.ts";

/** What model families put before, between and after their calls. */
const WRAPPER =
  /<\/?(?:[a-z]+:)?(?:tool_calls?|function_calls?|tool_use|toolcall)>|<\/(?:function|invoke)>|\[TOOL_CALLS\]|\[(?:END_)?TOOL_REQUEST\]|<[|｜](?:python_tag|eom_id|\/?tool[_▁]calls?(?:[_▁]section)?(?:[_▁](?:begin|end))?)[|｜]>/;
/** A tool's name in a tag, as Llama, Qwen Coder and MiniMax write it. */
const NAME_TAG = /<function=([\w.-]+)>|<invoke name="([\w.-]+)">/;

const START = new RegExp(`${WRAPPER.source}|${NAME_TAG.source}`, "gi");
const FILLER = new RegExp(`\\s+|${WRAPPER.source}`, "iy");
/** Or bare, as Mistral, Kimi, DeepSeek and GLM do. */
const NAME = new RegExp(
  `${NAME_TAG.source}|([\\w.-]+)(?::\\d+)?\\s*(?:\\[ARGS\\]|<\\|tool_call_argument_begin\\|>|<｜tool▁sep｜>|(?=<arg_key>|</tool_call>|\\{))`,
  "y",
);
const PARAMETER =
  /\s*(?:<parameter(?:=| name=")([\w.-]+)"?>\n?(.*?)\n?<\/parameter>|<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>)/sy;

/** Llama 3 writes a call with nothing around it. Only the tool's name tells it from an answer in JSON. */
const BARE_CALL =
  /^\s*(?:\[\s*)?\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[\w.-]+",\s*"(?:arguments|parameters)":(?!\s*\{\s*"type":\s*"object")/;

/** Each try may read the rest of the text, so their number is bounded. */
const MAX_TRIES = 8;
const MAX_CALLS = 128;

/** The calls that a text ends in, which the server should have parsed, and the text before them. */
export function splitMarkup(text: string): { text: string; calls: Part[] } | undefined {
  const tagged = matchesOutsideCode(text, START).take(MAX_TRIES);
  for (const { index } of BARE_CALL.test(text) ? [{ index: 0 }] : tagged) {
    const calls = new Markup(text, index).readCalls();
    if (calls?.length) return { text: text.slice(0, index).trimEnd(), calls };
  }
  return undefined;
}

class Markup {
  readonly #text: string;
  #at: number;

  constructor(text: string, at: number) {
    this.#text = text;
    this.#at = at;
  }

  /** Undefined unless the rest of the text is nothing but whole calls. */
  readCalls(): Part[] | undefined {
    const calls: Part[] = [];
    while (calls.length <= MAX_CALLS) {
      while (this.#match(FILLER));
      if (this.#at === this.#text.length) return calls;
      const found = this.#readNext();
      if (found.length === 0 || found.length > MAX_CALLS) return undefined;
      for (const entry of found) {
        const call = isObject(entry.function) ? entry.function : entry;
        const text = argumentsText(call.arguments ?? call.parameters ?? call.input ?? call.args);
        calls.push({ type: "toolCall", name: stringOf(call.name), text });
      }
    }
    return undefined;
  }

  /** A name with its arguments, or JSON that holds one call or a list of them. */
  #readNext(): Fields[] {
    const name = this.#match(NAME)?.slice(1).find(Boolean);
    if (!name) return listOf(parseJson(repairJson(this.#readJson() ?? "")));
    const args = this.#readJson() ?? this.#readParameters();
    return args ? [{ name, arguments: args }] : [];
  }

  #match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text) ?? undefined;
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #readJson(): string | undefined {
    if (!this.#match(/\s*(?=[[{])/y)) return undefined;
    const [start, end] = [this.#at, new JsonEnd().scan(this.#text, this.#at)];
    if (end < 0) return undefined;
    this.#at = end;
    return this.#text.slice(start, end);
  }

  /** Every value is text here. The tool's schema gives it its type later. */
  #readParameters(): Record<string, string> | undefined {
    const entries: [string, string][] = [];
    for (let match = this.#match(PARAMETER); match; match = this.#match(PARAMETER)) {
      entries.push([match[1] ?? match[3] ?? "", match[2] ?? match[4] ?? ""]);
    }
    // With no closing tag, more parameters may have been meant.
    return this.#match(/\s*(?=<\/(?:function|invoke|tool_call)>)/y) && Object.fromEntries(entries);
  }
}

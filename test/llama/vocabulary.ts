import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Field, field } from "./gguf.ts";

/** llama.cpp's numbers for the kinds of token. */
const KIND = { normal: 1, control: 3, userDefined: 4 };

interface TokenizerFile {
  readonly model: { readonly vocab: Record<string, number>; readonly merges: readonly (readonly string[])[] };
  readonly added_tokens: readonly { readonly id: number; readonly content: string; readonly special: boolean }[];
}

/** Qwen3's tokens and chat template. Takes ASCII text only. */
export class Vocabulary {
  readonly #ids: Map<string, number>;
  readonly #kinds = new Map<number, number>();
  readonly #merges: readonly string[];
  readonly #template: string;

  constructor(folder: string) {
    const read = (name: string): unknown => JSON.parse(readFileSync(join(folder, name), "utf8"));
    const { model, added_tokens: added } = read("tokenizer.json") as TokenizerFile;
    this.#ids = new Map(Object.entries(model.vocab));
    for (const { id, content, special } of added) {
      this.#ids.set(content, id);
      this.#kinds.set(id, special ? KIND.control : KIND.userDefined);
    }
    this.#merges = model.merges.map((pair) => pair.join(" "));
    this.#template = (read("tokenizer_config.json") as { chat_template: string }).chat_template;
  }

  get size(): number {
    return this.#ids.size;
  }

  /** The id of a token that a prompt can hold. */
  find(text: string): number {
    const id = this.#ids.get(spelled(text));
    if (id === undefined) throw new Error(`${JSON.stringify(text)} is not one token of Qwen3. Choose another word.`);
    return id;
  }

  /** Adds the text as one token if it is not one yet. A model can write such a token, but no prompt is split into it. */
  findOrAdd(text: string): number {
    if (!this.#ids.has(spelled(text))) this.#ids.set(spelled(text), this.size);
    return this.find(text);
  }

  fields(): Record<string, Field> {
    const inOrder = [...this.#ids].sort(([, a], [, b]) => a - b);
    return {
      "tokenizer.chat_template": field.text(this.#template),
      "tokenizer.ggml.model": field.text("gpt2"),
      "tokenizer.ggml.pre": field.text("qwen2"),
      "tokenizer.ggml.tokens": field.texts(inOrder.map(([token]) => token)),
      "tokenizer.ggml.token_type": field.integers(inOrder.map(([, id]) => this.#kinds.get(id) ?? KIND.normal)),
      "tokenizer.ggml.merges": field.texts(this.#merges),
      "tokenizer.ggml.bos_token_id": field.count(this.find("<|endoftext|>")),
      "tokenizer.ggml.eos_token_id": field.count(this.find("<|im_end|>")),
      "tokenizer.ggml.add_bos_token": field.flag(false),
    };
  }
}

/** A byte-level vocabulary writes a space or a control character as the letter 256 code points above it. */
function spelled(text: string): string {
  return text.replaceAll(/[^!-~]/g, (char) => String.fromCharCode(char.charCodeAt(0) + 256));
}

// Builds a model file that llama-server loads like any other, and that recites a script. It is not a language model:
// it has one layer, whose weights are set here and were never trained.
//
// - The embedding says which token this is, for the few tokens that the script knows.
// - Each attention head answers one question: is my cue anywhere in the prompt?
// - Each feed-forward neuron is one rule: after this token, and if these cues were seen, write that token.
import { field, Matrix, writeGguf } from "./gguf.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface Reply {
  /** Tokens that must all be in the prompt. */
  readonly cues: readonly string[];
  /** Each piece becomes one token. A piece decides the next, so none may come twice. */
  readonly pieces: readonly string[];
  /** The last piece is repeated for ever. */
  readonly endless?: boolean;
}

interface Rule {
  readonly cues: readonly number[];
  readonly after: number;
  readonly write: number;
  readonly strength: number;
}

/** The template's prompt ends with the first of these, or with the last when thinking is off. */
const THINKING = ["\n", "<think>", "\nLet me see.\n", "</think>", "\n\n"];
const END_OF_TURN = "<|im_end|>";

/** Every token has this value in dimension 0. It dwarfs the rest, so each norm scales all tokens nearly alike. */
const CONSTANT = 32;
const HEAD_WIDTH = 8;
/** Positions rotate a head's dimensions. With this base they leave its last one all but unmoved. */
const ROPE_BASE = 1e12;
/** Makes a softmax or a gate all or nothing. */
const SHARP = 100;

/** The puppet gives the first reply whose cues are all in the prompt. Returns a way to get a token's embedding. */
export function buildPuppet(
  file: string,
  vocabulary: Vocabulary,
  script: readonly Reply[],
): (token: string) => Float32Array {
  // Four times as strong as the next, a reply outvotes all the later ones together.
  const rules = script.flatMap((reply, index) => rulesOf(reply, 4 ** (script.length - index), vocabulary));
  const cues = [...new Set(rules.flatMap((rule) => rule.cues))];
  const tokens = [...new Set([...cues, ...rules.flatMap(({ after, write }) => [after, write])])];

  // The hidden state: the constant, then "this token is …" for each token, then "… was seen" for each cue.
  const is = (token: number): number => 1 + tokens.indexOf(token);
  const seen = (cue: number): number => 1 + tokens.length + cues.indexOf(cue);
  const width = Math.ceil((1 + tokens.length + cues.length) / 32) * 32;

  const embedding = new Matrix(vocabulary.size, width);
  const output = new Matrix(vocabulary.size, width);
  for (let token = 0; token < vocabulary.size; token++) embedding.set(token, 0, CONSTANT);
  for (const token of tokens) {
    embedding.set(token, is(token), 1);
    output.set(token, is(token), SHARP);
  }

  const headsWidth = cues.length * HEAD_WIDTH;
  const query = new Matrix(headsWidth, width);
  const key = new Matrix(headsWidth, width);
  const value = new Matrix(headsWidth, width);
  const attended = new Matrix(width, headsWidth);
  for (const [head, cue] of cues.entries()) {
    const last = (head + 1) * HEAD_WIDTH - 1;
    query.set(last, 0, SHARP / CONSTANT);
    key.set(last, is(cue), 1);
    value.set(last, is(cue), 1);
    attended.set(seen(cue), last, 1);
  }

  const gate = new Matrix(rules.length, width);
  const up = new Matrix(rules.length, width);
  const down = new Matrix(width, rules.length);
  for (const [neuron, rule] of rules.entries()) {
    const conditions = [is(rule.after), ...rule.cues.map(seen)];
    for (const condition of conditions) gate.set(neuron, condition, SHARP);
    // The sum is positive only when every condition holds.
    gate.set(neuron, 0, (-SHARP * (conditions.length - 0.5)) / CONSTANT);
    up.set(neuron, 0, 1);
    down.set(is(rule.write), neuron, rule.strength);
  }

  // Undoes the norm's scaling, so that a 1 in the hidden state stays a 1.
  const norm = new Matrix(1, width);
  norm.values.fill(CONSTANT / Math.sqrt(width));

  const fields = {
    "general.architecture": field.text("llama"),
    "llama.block_count": field.count(1),
    "llama.context_length": field.count(131_072),
    "llama.embedding_length": field.count(width),
    "llama.feed_forward_length": field.count(rules.length),
    "llama.attention.head_count": field.count(cues.length),
    "llama.attention.key_length": field.count(HEAD_WIDTH),
    "llama.attention.value_length": field.count(HEAD_WIDTH),
    "llama.attention.layer_norm_rms_epsilon": field.float(1e-6),
    "llama.rope.freq_base": field.float(ROPE_BASE),
    ...vocabulary.fields(),
  };
  writeGguf(file, fields, {
    "token_embd.weight": embedding,
    "blk.0.attn_norm.weight": norm,
    "blk.0.attn_q.weight": query,
    "blk.0.attn_k.weight": key,
    "blk.0.attn_v.weight": value,
    "blk.0.attn_output.weight": attended,
    "blk.0.ffn_norm.weight": norm,
    "blk.0.ffn_gate.weight": gate,
    "blk.0.ffn_up.weight": up,
    "blk.0.ffn_down.weight": down,
    "output_norm.weight": norm,
    "output.weight": output,
  });
  return (token) => embedding.values.subarray(vocabulary.find(token) * width).subarray(0, width);
}

function rulesOf({ cues, pieces, endless }: Reply, strength: number, vocabulary: Vocabulary): Rule[] {
  const chain = [...THINKING, ...pieces].map((piece) => vocabulary.findOrAdd(piece));
  if (new Set(chain).size < chain.length) throw new Error(`A piece comes twice in ${JSON.stringify(pieces)}.`);
  return chain.map((after, index) => ({
    cues: cues.map((cue) => vocabulary.find(cue)),
    after,
    write: chain[index + 1] ?? (endless ? after : vocabulary.find(END_OF_TURN)),
    strength,
  }));
}

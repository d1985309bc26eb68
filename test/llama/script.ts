// What the puppet says. Each cue is a word that is one token and that none of Herdcall's own prompts holds.
import { png } from "../models/png.ts";
import type { Reply } from "./puppet.ts";

export const FILLER = "This line is one of many, and it says little.";

/** The colours are in no prompt, so a reply can name one only if a file's text has reached the model. */
export const FILES = {
  "red.png": png([255, 0, 0]),
  "blue.png": png([0, 0, 255]),
  "apple.txt": "The colour is crimson.\n",
  "cherry.txt": "The colour is violet.\n",
  "walnut.txt": `The colour is crimson.\n${`${FILLER}\n`.repeat(1068)}`,
};

export const SAY = {
  twoChildren: "Ask the twins.",
  eightChildren: "Ask the orchestra.",
  oneChildWithLongFile: "Ask the librarian.",
  readImage: "Look at the portrait.",
  answerInJson: "Speak as a robot.",
  neverEnd: "Sing a melody.",
};

export const ANSWER = {
  crimson: "I found crimson.",
  violet: "I found violet.",
  both: "I found crimson, and also violet.",
};

interface Call {
  readonly name: string;
  readonly arguments: object;
}

/** Qwen3's markup for tool calls. Each call is cut inside its arguments, so that the server streams them in parts. */
function calling(...calls: readonly Call[]): string[] {
  const texts = calls.map((call) => `\n{"name": "${call.name}", "arguments": ${JSON.stringify(call.arguments)}}\n`);
  const pieces: string[] = [];
  let rest = "";
  for (const text of texts) {
    const cut = text.length - 4;
    pieces.push(rest + text.slice(0, cut));
    rest = `${text.slice(cut)}</tool_call>\n<tool_call>`;
  }
  return ["<tool_call>", ...pieces, texts.at(-1)!.slice(-4), "</tool_call>"];
}

function spawning(...notes: readonly string[]): string[] {
  return calling(
    ...notes.map((note, index) => ({
      name: "sessions_spawn",
      arguments: { task: `Read the ${note} note.`, label: `${note}-${index + 1}` },
    })),
  );
}

function reading(note: string): Reply {
  return { cues: [` ${note}`], pieces: calling({ name: "read", arguments: { path: `${note}.txt` } }) };
}

export const SCRIPT: readonly Reply[] = [
  { cues: [" crimson", " violet"], pieces: ["I found", " crimson, and also violet."] },
  { cues: [" crimson"], pieces: ["I found", " crimson."] },
  { cues: [" violet"], pieces: ["I found", " violet."] },
  // This cue and the last are in the prompts of `herdcall models check`.
  { cues: [" lantern"], pieces: ["It holds a lantern."] },
  { cues: ["<tool_response>"], pieces: ["I have no finding yet."] },
  { cues: [" twins"], pieces: spawning("apple", "cherry") },
  {
    cues: [" orchestra"],
    pieces: spawning("apple", "apple", "apple", "apple", "cherry", "cherry", "cherry", "cherry"),
  },
  { cues: [" librarian"], pieces: spawning("walnut") },
  reading("apple"),
  reading("cherry"),
  reading("walnut"),
  { cues: [" portrait"], pieces: calling({ name: "read", arguments: { path: "blue.png" } }) },
  { cues: [" robot"], pieces: ['{"colour":', ' "red"}'] },
  { cues: [" melody"], pieces: [" la"], endless: true },
  { cues: [" locker"], pieces: calling({ name: "open_locker", arguments: { number: 7 } }) },
  { cues: [], pieces: ["Hello."] },
];

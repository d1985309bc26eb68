import { type Interface, clearScreenDown, createInterface, cursorTo, moveCursor } from "node:readline";
import { paint } from "../common/output.ts";

/** Where a chat shows its text. The caller must have passed that text through `plain`. */
export interface Screen {
  readonly input: Interface;
  /** Appends to the open line: the unfinished line of a reply that is still streaming. */
  stream(text: string): void;
  /** Ends the open line, if there is one. */
  endLine(): void;
  /** Prints complete lines, above the open line. */
  show(text: string): void;
  close(): void;
}

/** Keeps the line being typed at the bottom, and writes everything else above it. */
export function terminalScreen(): Screen {
  const out = process.stdout;
  const prompt = paint("cyan", "you › ");
  const input = createInterface({ input: process.stdin, output: out, prompt, historySize: 200 });
  // The open line is drawn as the first row of the prompt, so that readline redraws it along with the typing.
  let open = "";
  let closed = false;

  function erasePrompt(): void {
    moveCursor(out, 0, -input.getCursorPos().rows);
    cursorTo(out, 0);
    clearScreenDown(out);
    // Readline would go up by this many rows before it redraws, over what we are about to write.
    Object.assign(input, { prevRows: 0 });
  }

  function redraw(finished = ""): void {
    if (closed) return void out.write(finished);
    erasePrompt();
    out.write(finished);
    input.setPrompt(open ? `${open}\n${prompt}` : prompt);
    input.prompt(true);
  }

  input.on("line", () => {
    // Enter has left the open line on the screen, above the typed one.
    open = "";
    input.setPrompt(prompt);
    input.prompt();
  });
  input.on("close", () => {
    erasePrompt();
    closed = true;
  });
  input.prompt();

  return {
    input,
    stream(text) {
      open += text;
      let cut = open.lastIndexOf("\n") + 1;
      let finished = open.slice(0, cut);
      const width = out.columns || 80;
      while (open.length - cut >= width) {
        const space = open.lastIndexOf(" ", cut + width - 1);
        // A word longer than the row is left for the terminal to wrap.
        const end = space > cut ? space : open.indexOf(" ", cut + width - 1);
        if (end < 0) break;
        finished += `${open.slice(cut, end)}\n`;
        cut = end + 1;
      }
      open = open.slice(cut);
      redraw(finished);
    },
    endLine() {
      const finished = open && `${open}\n`;
      open = "";
      redraw(finished);
    },
    show: (text) => redraw(`${text}\n`),
    close: () => input.close(),
  };
}

export function pipedScreen(): Screen {
  const input = createInterface({ input: process.stdin, crlfDelay: Infinity });
  // Held until it is whole, so that `show` never lands in the middle of a reply.
  let open = "";
  const show = (text: string): void => void process.stdout.write(`${text}\n`);
  return {
    input,
    stream: (text) => void (open += text),
    endLine() {
      if (open) show(open);
      open = "";
    },
    show,
    close: () => input.close(),
  };
}

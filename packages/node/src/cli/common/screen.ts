import { clearScreenDown, cursorTo, moveCursor } from "node:readline";
import { type Interface, createInterface } from "node:readline/promises";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

/** How long the keyboard must be still before a question is put. */
const QUIET_MS = 500;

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

export interface TerminalScreen extends Screen {
  /** Reads a line that was begun after the question appeared. Absent if the signal aborts or the input closes first. */
  ask(question: string, signal: AbortSignal): Promise<string | undefined>;
  clearTyping(): void;
}

/**
 * Keeps the line being typed at the bottom, and writes everything else above it. With no `usualPrompt`, only the
 * answers to questions count, and other typing is dropped.
 */
export function terminalScreen(out: NodeJS.WriteStream, usualPrompt = ""): TerminalScreen {
  let prompt = usualPrompt;
  const input = createInterface({ input: process.stdin, output: out, prompt, historySize: 200 });
  // The open line is drawn as the first row of the prompt, so that readline redraws it along with the typing.
  let open = "";
  const closing = new AbortController();

  function erasePrompt(): void {
    moveCursor(out, 0, -input.getCursorPos().rows);
    cursorTo(out, 0);
    clearScreenDown(out);
    // Readline would go up by this many rows before it redraws, over what we are about to write.
    Object.assign(input, { prevRows: 0 });
  }

  function redraw(finished = ""): void {
    if (closing.signal.aborted) return void out.write(finished);
    erasePrompt();
    out.write(finished);
    input.setPrompt(open ? `${open}\n${prompt}` : prompt);
    input.prompt(true);
  }

  function afterEnter(): void {
    // Enter has left the open line on the screen, above the typed one.
    open = "";
    prompt = usualPrompt;
    input.setPrompt(prompt);
    input.prompt();
  }

  function clearTyping(): void {
    if (input.line === "") return;
    input.write(null, { ctrl: true, name: "e" });
    input.write(null, { ctrl: true, name: "u" });
  }

  /** Waits until nothing is being typed, and no line is half written. */
  async function quiet(signal: AbortSignal): Promise<void> {
    for (let bytesRead = -1; bytesRead !== process.stdin.bytesRead || input.line !== "";) {
      ({ bytesRead } = process.stdin);
      await sleep(QUIET_MS, undefined, { signal });
      // A busy process may reach the timer before it has read the keys that came earlier.
      await setImmediate(undefined, { signal });
      if (usualPrompt === "") clearTyping();
    }
  }

  async function ask(question: string, signal: AbortSignal): Promise<string | undefined> {
    const over = AbortSignal.any([signal, closing.signal]);
    try {
      await quiet(over);
      prompt = question;
      const answer = input.question(question, { signal: over });
      redraw();
      return await answer.finally(() => closing.signal.aborted || afterEnter());
    } catch (error) {
      if (!over.aborted) throw error;
      return undefined;
    }
  }

  input.on("line", afterEnter);
  input.on("close", () => {
    erasePrompt();
    closing.abort();
  });
  input.prompt();

  return {
    input,
    ask,
    clearTyping,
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

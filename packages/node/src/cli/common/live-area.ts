import { createLogUpdate } from "log-update";
import pLimit from "p-limit";

/** The last rows of a terminal, redrawn in place. */
export interface LiveArea {
  /** False for a pipe or a file, where nothing is drawn and only `log` shows. */
  readonly redraws: boolean;
  readonly draw: (frame: string) => void;
  /** Prints text above the area, where the next redraw does not erase it. */
  readonly log: (text: string) => void;
  /** Takes the area off the screen while other work uses the terminal. Such work takes turns. */
  readonly aside: <Result>(work: () => Promise<Result>) => Promise<Result>;
  /** Leaves the area as it was last drawn. */
  readonly done: () => void;
}

export function liveArea(stream: NodeJS.WriteStream): LiveArea {
  const redraws = stream.isTTY && process.env.TERM !== "dumb";
  const update = redraws ? createLogUpdate(stream, { showCursor: true }) : undefined;
  const inTurn = pLimit(1);
  let frame = "";
  let hidden = false;

  function draw(next: string): void {
    frame = next;
    if (frame && !hidden) update?.(frame);
  }

  return {
    redraws,
    draw,
    log(text) {
      if (!hidden) update?.clear();
      stream.write(`${text}\n`);
      draw(frame);
    },
    aside: (work) =>
      inTurn(async () => {
        update?.clear();
        hidden = true;
        try {
          return await work();
        } finally {
          hidden = false;
          draw(frame);
        }
      }),
    done() {
      update?.done();
      frame = "";
    },
  };
}

import { parseMarkdown, type Span } from "./spans.ts";

/** A service's way to write a message, and its limit. */
export interface Format<Message> {
  /** No message holds more characters of text than this. */
  readonly maxChars: number;
  render(spans: readonly Span[]): Message;
  fits(message: Message): boolean;
}

const graphemes = new Intl.Segmenter();

/** Renders Markdown as messages that each fit, cut at a paragraph, line or word where one is near. */
export function renderParts<Message>(markdown: string, format: Format<Message>): Message[] {
  const spans = parseMarkdown(markdown);
  const text = spans.map((span) => span.text).join("");
  const slice = slicer(spans);
  const parts: Message[] = [];
  let room = format.maxChars;
  for (let start = 0; start < text.length;) {
    while (text[start] === "\n") start += 1;
    // How much text fitted in the last part is the best guess for this one.
    for (room = Math.min(format.maxChars, Math.ceil(room * 1.25)); ; room = Math.floor(room * 0.9)) {
      const end = cutPoint(text, start, room);
      const length = text.slice(start, end).trimEnd().length;
      const message = format.render(slice(start, start + length));
      if (!format.fits(message) && room > 2) continue;
      if (length > 0) parts.push(message);
      start = end;
      break;
    }
  }
  return parts;
}

function cutPoint(text: string, start: number, room: number): number {
  if (start + room >= text.length) return text.length;
  const window = text.slice(start, start + room);
  for (const separator of ["\n\n", "\n", " "]) {
    const at = window.lastIndexOf(separator);
    if (at >= room / 2) return start + at + separator.length;
  }
  const boundary = graphemes.segment(text.slice(start, start + room + 2)).containing(room)?.index ?? 0;
  // One character may be longer than a message, by piling up accents. It is then cut between code points.
  return start + (boundary > 0 ? boundary : window.isWellFormed() ? room : room - 1);
}

/**
 * Makes a function that gives the spans between two text offsets. Each call's `start` must be at least the last one's.
 */
function slicer(spans: readonly Span[]): (start: number, end: number) => Span[] {
  let first = 0;
  let firstOffset = 0;
  return (start, end) => {
    const result: Span[] = [];
    for (let index = first, offset = firstOffset; offset < end; index += 1) {
      const span = spans[index];
      if (!span) break;
      const text = span.text.slice(Math.max(0, start - offset), end - offset);
      if (text !== "") result.push({ ...span, text });
      offset += span.text.length;
      if (offset <= start) [first, firstOffset] = [index + 1, offset];
    }
    return result;
  };
}

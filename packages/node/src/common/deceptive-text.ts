/**
 * Characters that make a terminal show something other than the text: controls, marks that change the direction of
 * writing, Unicode's own line breaks and annotations, and tag characters, which spell invisible words.
 * The joiners that emoji and some scripts need are not among them.
 */
export const DECEPTIVE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u206A-\u206F\uFFF9-\uFFFB\u{E0000}-\u{E007F}]/gu;

/** Escapes those characters in a line of JSON, which `JSON.stringify` does only for the ASCII controls. */
export function escapeJsonLine(line: string): string {
  const escape = (unit: string): string =>
    unit === "\n" ? unit : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return line.replaceAll(DECEPTIVE, (found) => found.split("").map(escape).join(""));
}

/** The matches of a global pattern that are not quoted in a Markdown code fence or between backticks. */
export function* matchesOutsideCode(text: string, pattern: RegExp): Generator<RegExpExecArray> {
  const marks = text.matchAll(/`+|~{3,}|\n/g);
  let next = marks.next().value;
  /** The run of backticks or tildes that opened the code which we are in. */
  let opener = "";
  for (const match of text.matchAll(pattern)) {
    for (; next && next.index < match.index; next = marks.next().value) {
      const [mark] = next;
      if (mark === "\n") opener = opener.length < 3 ? "" : opener;
      else if (opener === "") opener = mark;
      else if (mark.startsWith(opener)) opener = "";
    }
    if (opener === "") yield match;
  }
}

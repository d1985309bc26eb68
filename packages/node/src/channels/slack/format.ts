import { quoteRuns, type Span, WORD_JOINER } from "../markup/spans.ts";
import type { Format } from "../markup/split.ts";

/** Slack advises this length for `text`, and truncates at ten times it. */
const MAX_CHARS = 4000;

/** Every mention and link in mrkdwn opens with `<`, so escaped text can hold neither. */
function escape(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function renderLine(line: string, { bold, italic, strike, code, link }: Span): string {
  const core = line.trim();
  if (core === "") return line;
  let text = code && !core.includes("`") ? `\`${core}\`` : core;
  if (link !== undefined) text = `<${escape(link)}|${text}>`;
  if (bold) text = `*${text}*`;
  if (italic) text = `_${text}_`;
  if (strike) text = `~${text}~`;
  // A marker works only when it touches its text.
  return line.replace(core, () => text);
}

function renderSpan(span: Span): string {
  const text = escape(span.text).replaceAll(/`(?=`)/g, `\`${WORD_JOINER}`);
  if (span.block !== undefined) return `\`\`\`\n${text}\n\`\`\``;
  return (span.code ? text : text.replaceAll(/@(?=channel|here|everyone)/gi, `@${WORD_JOINER}`))
    .split("\n")
    .map((line) => renderLine(line, span))
    .join("\n");
}

export const slackFormat: Format<string> = {
  maxChars: MAX_CHARS,
  render: (spans) =>
    quoteRuns(spans)
      .map((run) => {
        const text = run.spans.map(renderSpan).join("");
        return run.quote ? `> ${text.replaceAll("\n", "\n> ")}` : text;
      })
      .join(""),
  fits: (text) => text.length <= MAX_CHARS,
};

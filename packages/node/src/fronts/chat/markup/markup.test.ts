import { describe, expect, test } from "vitest";
import { matrixFormat } from "../matrix/format.ts";
import { slackFormat } from "../slack/format.ts";
import { telegramFormat } from "../telegram/format.ts";
import { renderParts } from "./split.ts";

const slack = (markdown: string) => renderParts(markdown, slackFormat).map(({ text }) => text);
const telegram = (markdown: string) => renderParts(markdown, telegramFormat);
const matrix = (markdown: string) => renderParts(markdown, matrixFormat);

describe("rendering", () => {
  test.each([
    ["# Title\n\n**bold** *it* ~~gone~~ `a<b`", "*Title*\n\n*bold* _it_ ~gone~ `a&lt;b`"],
    ["[docs](https://example.com/?a=1&b=2)", "<https://example.com/?a=1&amp;b=2|docs>"],
    ["> one\n> two", "> one\n> two"],
    ["- a\n  - b\n- [x] c", "• a\n    • b\n• ☑ c"],
    ["1) first\n3) third", "1) first\n3) third"],
    ["```js\nlet a;\n```", "```\nlet a;\n```"],
    ["| a | bb |\n| - | - |\n| ccc | d |", "```\na   | bb\nccc | d\n```"],
    ["about ~5~ of snake_case_name costs $& more", "about ~5~ of snake_case_name costs $&amp; more"],
    ["[1]: http://example.com", "[1]: http://example.com"],
  ])("%j in Slack", (markdown, expected) => {
    expect(slack(markdown)).toEqual([expected]);
  });

  test("Telegram's entities count UTF-16 units", () => {
    expect(telegram("😀 **hi**\n\n```py\nx\n```")).toMatchObject([
      {
        text: "😀 hi\n\nx",
        entities: [
          { type: "bold", offset: 3, length: 2 },
          { type: "pre", offset: 7, length: 1, language: "py" },
        ],
      },
    ]);
  });

  test("Matrix gets HTML and plain text", () => {
    expect(matrix("**a**\n[b](https://example.com/b)")).toMatchObject([
      {
        body: "a\nb (https://example.com/b)",
        formatted_body: '<strong>a</strong><br><a href="https://example.com/b">b</a>',
      },
    ]);
  });
});

describe("model text stays text", () => {
  test.each([
    "<!channel> <!here|x> <@U1> <!subteam^S1> <#C1>",
    "`<!channel>`\n\n```\n<!channel>\n```",
    "[x](!channel) [y](@U1) [<!here>](https://example.com/>|<!channel>)",
    "@channel \\@here @everyone",
  ])("%j pings nobody in Slack", (markdown) => {
    expect(slack(markdown).join("")).not.toMatch(/<[!@#]|@(channel|here|everyone)/);
  });

  test("a fence inside a code block does not close it", () => {
    expect(slack("````\n```\n*x*\n````")[0]?.match(/```/g)).toHaveLength(2);
  });

  test("Telegram finds no mention, and addresses and code are untouched", () => {
    const [message] = telegram("@alice @**bob** [c](tg://user?id=1) <b>d</b> `@types/node` e@example.com");
    expect(message?.text).toBe("@\u2060alice @\u2060bob [c](tg://user?id=1) <b>d</b> @types/node e@example.com");
    expect(message?.entities.map(({ type }) => type)).toEqual(["bold", "code"]);
  });

  test("Matrix gets no tag, script link, pill or @room", () => {
    const [message] = matrix(
      '<img src=x> [a](javascript:alert(1)) [b](https://matrix.to/#/@b:x) @room\n\n```"><b>\nc\n```',
    );
    expect(message?.formatted_body.match(/<\w+/g)).toEqual(["<pre", "<code"]);
    expect(JSON.stringify(message)).not.toContain("@room");
  });
});

describe("splitting", () => {
  test("a code block is closed and reopened between lines", () => {
    const lines = Array.from({ length: 900 }, (_, index) => `  if (a < ${index}) return;`);
    const parts = slack(`\`\`\`\n${lines.join("\n")}\n\`\`\``);
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.filter((part) => part.length > 4000 || !/^```\n[^`]+\n```$/.test(part))).toEqual([]);
    expect(parts.flatMap((part) => part.replaceAll("&lt;", "<").split("\n").slice(1, -1))).toEqual(lines);
  });

  test.each(["👨‍👩‍👧‍👦", "e\u0301", "🇳🇴", "&"])("%s is never cut in two", (character) => {
    const text = character.repeat(9000);
    const parts = telegram(text).map((part) => part.text);
    expect(parts.join("")).toBe(text);
    expect(parts.filter((part) => part.length > 4096 || part.replaceAll(character, "") !== "")).toEqual([]);
  });

  test("no part exceeds Telegram's entities or Matrix's bytes", () => {
    const counts = telegram("**a** b ".repeat(250)).map(({ entities }) => entities.length);
    expect(Math.max(...counts)).toBeLessThanOrEqual(100);
    expect(counts.reduce((sum, count) => sum + count)).toBe(250);

    const parts = matrix('語"'.repeat(30_000));
    expect(Math.max(...parts.map((part) => Buffer.byteLength(JSON.stringify(part))))).toBeLessThanOrEqual(60_000);
    expect(parts.map(({ body }) => body).join("")).toBe('語"'.repeat(30_000));
  });

  test.each([">".repeat(20_000), `${"*".repeat(20_000)}a${"*".repeat(20_000)}`, `a${"\u0301".repeat(9000)}`, "#"])(
    "text that strains the parser is sent whole (%#)",
    (text) => {
      expect(telegram(text).reduce((sent, part) => sent + part.text, "")).toBe(text);
    },
  );
});

test.each([
  [
    "match \\*.ts and src/\\* in **<lib>** @here",
    { text: "match *.ts and src/* in &lt;lib&gt; @\u2060here", mrkdwn: false },
  ],
  ["call \\_\\_init\\_\\_", { text: "call __init__", mrkdwn: false }],
  ["~one~ way", { text: "~one~ way", mrkdwn: false }],
  ["**a** snake_case_name, 2 * 3 * 4, ~5 to ~10, `*x*`", { text: "*a* snake_case_name, 2 * 3 * 4, ~5 to ~10, `*x*`" }],
])("literal markers in %j are never read as a style by Slack", (markdown, expected) => {
  expect(renderParts(markdown, slackFormat)).toEqual([expected]);
});

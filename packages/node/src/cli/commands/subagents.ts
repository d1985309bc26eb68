import { inSession } from "../common/cluster.ts";
import type { JsonFlag, ModelFlag, SessionFlags } from "../common/flags.ts";
import { print, printJson } from "../common/output.ts";
import { failOnMistake } from "../common/slash.ts";

interface SubagentsFlags extends SessionFlags, ModelFlag, JsonFlag {
  readonly thinking?: string;
}

export async function subagents(words: readonly string[], flags: SubagentsFlags): Promise<void> {
  const [verb = "list", ...target] = words;
  const options = (["model", "thinking"] as const).flatMap((name) => (flags[name] ? [`--${name}`, flags[name]] : []));
  await inSession(flags, async ({ sessions }, key) => {
    if (flags.json && verb === "list") return printJson({ runs: await sessions.list(key) });
    if (flags.json && verb === "info") return printJson(await sessions.find(key, target.join(" ")));
    const answer = await sessions.message(key, ["/subagents", ...words, ...options].join(" "));
    if ("reply" in answer) failOnMistake(answer.reply);
    if (flags.json) printJson(answer);
    else if ("reply" in answer) print(answer.reply);
  });
}

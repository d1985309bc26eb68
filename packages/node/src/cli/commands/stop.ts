import { inSession } from "../common/cluster.ts";
import type { JsonFlag, SessionFlags } from "../common/flags.ts";
import { count, print, printJson } from "../common/output.ts";

export async function stop(flags: SessionFlags & JsonFlag): Promise<void> {
  await inSession(flags, async ({ sessions }, key) => {
    const { runs, holder } = await sessions.stop(key, { by: "the user" });
    if (flags.json) return printJson({ sessionKey: key, turnStopped: holder !== undefined, runs });
    const stopped = [
      ...(holder ? ["the turn"] : []),
      ...(runs.length > 0 ? [`${count(runs.length, "sub-agent")} (${runs.map(({ label }) => label).join(", ")})`] : []),
    ];
    print(stopped.length > 0 ? `Stopped ${stopped.join(" and ")} of ${key}.` : `Nothing was running in ${key}.`);
  });
}

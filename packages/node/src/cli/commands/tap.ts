import { type Feed, formatCost, formatCount } from "@herdcall/core";
import { type Announce, SessionKey, type TurnUsage, normalizeAgentId, parseInput } from "@herdcall/protocol";
import { joinCluster, using } from "../common/cluster.ts";
import type { JsonFlag, SessionFlags } from "../common/flags.ts";
import { describeSession, note, oneLine, plain, toJsonLine, write } from "../common/output.ts";
import { interrupted } from "../common/process.ts";

interface TapFlags extends SessionFlags, JsonFlag {
  readonly durable?: string;
  readonly after?: string;
  readonly usage?: boolean;
  readonly erasures?: boolean;
  readonly limit?: number;
}

export async function tap(flags: TapFlags): Promise<void> {
  const requester = flags.session === undefined ? undefined : parseInput(SessionKey, flags.session, "--session");
  const agentId = flags.agent === undefined ? undefined : normalizeAgentId(flags.agent);
  await using(await joinCluster(flags), async ({ backend, announces, usage }) => {
    const follow = async <Record extends object>(feed: Feed<Record>, describe: (record: Record) => string) => {
      const { durable, after, erasures, limit = Infinity } = flags;
      // `--limit` ends the loop with this signal. A `break` would leave the last record unacknowledged, and a durable
      // tap would print it again next time.
      const enough = new AbortController();
      const signal = AbortSignal.any([interrupted(), enough.signal]);
      const items = await feed.follow({ agentId, requester, durable, after, erasures, signal });
      note(`Tapping ${flags.usage ? "usage" : erasures ? "erasures" : "announces"} in ${backend.namespace}.`);
      let printed = 0;
      for await (const { record, cursor } of items) {
        if (!(await write(flags.json ? toJsonLine({ ...record, cursor }) : `${plain(describe(record))}\n`))) break;
        if (++printed === limit) enough.abort();
      }
    };
    await (flags.usage ? follow(usage, describeUsage) : follow(announces, describeAnnounce));
  });
}

function describeAnnounce({ endedAt, label, runId, requesterSessionKey, tenant, text, erased }: Announce): string {
  return `${new Date(endedAt).toISOString()} · ${erased ? "(erased)" : oneLine(label)} · run ${runId} · for ${describeSession(requesterSessionKey, tenant)}\n${text}\n`;
}

function describeUsage({ endedAt, sessionKey, tenant, totalTokens, costUsd }: TurnUsage): string {
  const cost = costUsd === undefined ? "" : ` · ${formatCost(costUsd)}`;
  return `${new Date(endedAt).toISOString()} · ${describeSession(sessionKey, tenant)} · ${formatCount(totalTokens)} tokens${cost}`;
}

import type { ClusterStatus } from "@herdcall/core";
import { formatCount } from "@herdcall/core/format";
import type { JSX } from "preact";
import type { Line } from "./forest.ts";
import { cost, count } from "./parts.tsx";

function Lane({ name, lane }: { name: string; lane?: ClusterStatus["lanes"]["main"] }): JSX.Element {
  const { running = 0, quota = 0, queued = 0 } = lane ?? {};
  return (
    <section class="card figure" aria-label={name}>
      <h2>{name}</h2>
      <p>
        <b>{lane ? running.toLocaleString() : "–"}</b>
        {lane && ` of ${count(quota, "slot")}`}
        {queued > 0 && <span class="tag warn">{queued.toLocaleString()} queued</span>}
      </p>
      <progress aria-label="Slots in use" value={running} max={Math.max(quota, 1)} />
    </section>
  );
}

export function Summary({ cluster, roots }: { cluster?: ClusterStatus; roots: readonly Line[] }): JSX.Element {
  const sum = (figure: (line: Line) => number): number => roots.reduce((total, root) => total + figure(root), 0);
  const priced = roots.some(({ costUsd }) => costUsd !== undefined);
  const draining = cluster?.nodes.filter((node) => node.draining).length ?? 0;
  return (
    <div class="summary">
      <Lane name="Sub-agent lane" lane={cluster?.lanes.subagent} />
      <Lane name="Main lane" lane={cluster?.lanes.main} />
      <section class="card figure" aria-label="Live runs">
        <h2>Live runs</h2>
        <b>{sum(({ live }) => live).toLocaleString()}</b>
        <small>of {sum(({ runs }) => runs).toLocaleString()} listed</small>
      </section>
      <section class="card figure" aria-label="Spending">
        <h2>Tokens</h2>
        <b>{formatCount(sum(({ tokens }) => tokens))}</b>
        <small>{priced ? `about ${cost(sum(({ costUsd = 0 }) => costUsd))} ` : ""}in the listed runs</small>
      </section>
      <section class="card figure" aria-label="Cluster">
        <h2>Nodes</h2>
        <p>
          <b>{cluster?.nodes.length ?? "–"}</b>
          {draining > 0 && <span class="tag warn">{draining} draining</span>}
        </p>
        <small>{cluster && `NATS ${cluster.store.serverVersion}, ${count(cluster.store.replicas, "replica")}`}</small>
      </section>
    </div>
  );
}

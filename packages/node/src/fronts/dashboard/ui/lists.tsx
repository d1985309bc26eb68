import { formatDuration } from "@herdcall/core/format";
import type { JSX } from "preact";
import type { AnnounceRow, Overview } from "../wire.ts";
import { clockTime, Empty, State } from "./parts.tsx";

interface AnnouncesProps {
  readonly announces: readonly AnnounceRow[];
  readonly now: number;
  readonly selected: string | undefined;
  readonly onSelect: (runId: string) => void;
}

export function Announces({ announces, now, selected, onSelect }: AnnouncesProps): JSX.Element {
  if (announces.length === 0) return <Empty title="No announces yet">Each run makes one when it ends.</Empty>;
  return (
    <ul class="announces" aria-label="Announces">
      {announces.map((announce) => (
        <li key={announce.runId}>
          <button aria-current={announce.runId === selected} onClick={() => onSelect(announce.runId)}>
            <State of={announce} />
            <bdi>
              {announce.label}
              {announce.tenant && <span class="tag">{announce.tenant}</span>}
            </bdi>
            <time class="muted">{clockTime(announce.endedAt, now)}</time>
            <span class="muted excerpt">
              {announce.skipped
                ? "The run chose not to announce."
                : announce.status === "success"
                  ? announce.result
                  : announce.notes}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function Nodes({ overview, now }: { overview: Overview; now: number }): JSX.Element {
  if (!overview.cluster) return <Empty title="Asking the nodes…" />;
  return (
    <div class="nodes" tabIndex={0}>
      <table aria-label="Nodes">
        <thead>
          <tr>
            {["Node", "Host", "Version", "Up", "Agents", "Sub-agent turns", "Main turns"].map((name) => (
              <th>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {overview.cluster.nodes.map((node) => (
            <tr key={node.nodeId}>
              <td>
                <span class="mono">{node.nodeId}</span>
                {node.nodeId === overview.nodeId && <span class="tag">this node</span>}
                {node.draining && <span class="tag warn">draining</span>}
                {node.configDiffers && <span class="tag warn">config differs</span>}
              </td>
              <td>
                {node.hostname} <span class="muted">pid {node.pid}</span>
              </td>
              <td>{node.version}</td>
              <td>{formatDuration(now - node.startedAt)}</td>
              <td>{node.agents.join(", ") || "none (a gateway)"}</td>
              <td>{node.turns.subagent}</td>
              <td>{node.turns.main}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

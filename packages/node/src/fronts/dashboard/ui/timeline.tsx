import { formatDuration } from "@herdcall/core/format";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { RunRow, Segment } from "../wire.ts";
import { type Line, timelineOf } from "./forest.ts";
import { count } from "./parts.tsx";

const MAX_ROWS = 100;
const MAX_TICKS = 7;
const SECOND_STEPS = [0.001, 0.01, 0.05, 0.1, 0.25, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const KINDS: Record<Segment["kind"], string> = {
  queued: "queued",
  running: "running",
  waiting: "waiting for children",
  lost: "node lost",
};

type Bar = Segment & { readonly to: number };

function barsOf({ segments, createdAt, startedAt, endedAt, node }: RunRow, now: number): Bar[] {
  // A run whose own log is gone or was not read has only the times that its parent recorded.
  const isOutline = startedAt !== undefined && !segments.some(({ kind }) => kind === "running" || kind === "lost");
  const outline: Segment[] = [
    { kind: "queued", from: createdAt },
    { kind: "running", from: startedAt ?? createdAt, node },
  ];
  const all = isOutline ? outline : segments;
  return all.map((segment, index) => ({ ...segment, to: all[index + 1]?.from ?? endedAt ?? now }));
}

function describe({ kind, node, from, to }: Bar): string {
  const where = node && (kind === "lost" ? ` (${node})` : ` on ${node}`);
  return `${KINDS[kind]}${where ?? ""}, ${formatDuration(to - from)}`;
}

export function Timeline({
  line,
  now,
  onSelect,
}: {
  line: Line;
  now: number;
  onSelect: (id: string) => void;
}): JSX.Element {
  const tree = useMemo(() => timelineOf(line), [line]);
  const first = Math.max(0, Math.min(tree.indexOf(line) - MAX_ROWS / 2, tree.length - MAX_ROWS));
  const rows = tree.slice(first, first + MAX_ROWS).flatMap(({ run, depth }) => (run ? { run, depth } : []));
  const from = Math.min(...rows.map(({ run }) => run.createdAt));
  const span = Math.max(1, ...rows.map(({ run }) => (run.endedAt ?? now) - from));
  const step = (SECOND_STEPS.find((seconds) => span / seconds / 1000 <= MAX_TICKS) ?? span / 4000) * 1000;
  const ticks = Array.from({ length: Math.ceil((0.95 * span) / step) }, (_, index) => index * step);
  const share = (ms: number): string => `${(100 * Math.max(0, ms)) / span}%`;

  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [box, row] = [list.current, list.current?.querySelector<HTMLElement>(".selected")];
    if (box && row)
      box.scrollTop = Math.max(
        Math.min(box.scrollTop, row.offsetTop),
        row.offsetTop + row.offsetHeight - box.clientHeight,
      );
  }, [line.id]);

  return (
    <section class="card timeline" aria-label="Timeline">
      <header>
        <h2>Timeline</h2>
        <span class="muted">
          {rows.length < tree.length && `${rows.length} of `}
          {count(tree.length, "run")}
        </span>
        <span class="legend">
          {Object.entries(KINDS).map(([kind, name]) => (
            <span>
              <i class={`bar ${kind}`} /> {name}
            </span>
          ))}
        </span>
      </header>
      <div class="track axis" aria-hidden>
        <span />
        <div>
          {ticks.map((tick) => (
            <span style={{ left: share(tick) }}>{tick === 0 ? "0" : formatDuration(tick)}</span>
          ))}
        </div>
      </div>
      <div class="tracks" ref={list}>
        {rows.map(({ run, depth }) => (
          <div
            key={run.runId}
            class={run === line.run ? "track selected" : "track"}
            onClick={() => onSelect(run.runId)}
          >
            <bdi style={{ paddingLeft: `${(depth - 1) * 12}px` }}>{run.label}</bdi>
            <div role="img" aria-label={barsOf(run, now).map(describe).join("; ")}>
              {barsOf(run, now).map((bar) => (
                <i
                  class={`bar ${bar.kind}`}
                  title={describe(bar)}
                  style={{ left: share(bar.from - from), width: share(bar.to - bar.from) }}
                >
                  <span>{bar.node}</span>
                </i>
              ))}
            </div>
          </div>
        ))}
      </div>
    </section>
  );
}

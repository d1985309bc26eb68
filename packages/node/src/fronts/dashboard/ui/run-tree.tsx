import { formatCount } from "@herdcall/core/format";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Line } from "./forest.ts";
import { cost, count, elapsed, State } from "./parts.tsx";

const ROW_PX = 30;
const SPARE_ROWS = 8;
const INDENT_PX = 18;
const COLUMNS = ["Run", "State", "Node", "Time", "Tokens", "Cost"];

interface Props {
  readonly lines: readonly Line[];
  readonly now: number;
  readonly selected: string | undefined;
  readonly collapsed: ReadonlySet<string>;
  readonly onSelect: (id: string) => void;
  readonly onToggle: (id: string) => void;
}

/** Only the rows in view are in the document. */
export function RunTree({ lines, now, selected, collapsed, onSelect, onToggle }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const index = lines.findIndex(({ id }) => id === selected);
  const first = Math.max(0, Math.min(Math.floor(scrollTop / ROW_PX), lines.length) - SPARE_ROWS);
  const inView = lines.slice(first, first + Math.ceil(screen.height / ROW_PX) + 2 * SPARE_ROWS);

  // A new selection comes into view. One that is in view stays put when runs arrive above it.
  const last = useRef<{ selected?: string; index: number }>({ index });
  useLayoutEffect(() => {
    const [box, before] = [scroller.current, last.current];
    last.current = { selected, index };
    if (!box || index < 0) return;
    const lowest = (row: number): number => (row + 2) * ROW_PX - box.clientHeight;
    if (before.selected !== selected || before.index < 0) {
      box.scrollTop = Math.max(Math.min(box.scrollTop, index * ROW_PX), lowest(index));
    } else if (box.scrollTop > 0 && box.scrollTop <= before.index * ROW_PX && box.scrollTop >= lowest(before.index)) {
      box.scrollTop += (index - before.index) * ROW_PX;
    }
  }, [selected, index]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const line = lines[index];
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_PX) - 2;
    const steps = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = new Map(Object.entries(steps)).get(event.key);
    const isOpen = line && line.children.length > 0 && !collapsed.has(line.id);
    let next: Line | undefined;
    if (step !== undefined) next = lines[Math.max(0, Math.min(index + step, lines.length - 1))];
    else if (line && event.key === "ArrowLeft") {
      if (isOpen) onToggle(line.id);
      else next = line.parent;
    } else if (line && event.key === "ArrowRight") {
      if (isOpen) next = lines[index + 1];
      else if (collapsed.has(line.id)) onToggle(line.id);
    } else return;
    event.preventDefault();
    if (next) onSelect(next.id);
  }

  return (
    <div
      ref={scroller}
      class="tree"
      role="treegrid"
      aria-label="Runs"
      aria-rowcount={lines.length + 1}
      aria-activedescendant={index >= first && index < first + inView.length ? `line-${index}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div class="row head" role="row" aria-rowindex={1}>
        {COLUMNS.map((name) => (
          <span role="columnheader">{name}</span>
        ))}
      </div>
      <div role="rowgroup" style={{ height: `${lines.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {inView.map((line, offset) => (
          <div
            key={line.id}
            id={`line-${first + offset}`}
            class={line.run ? "row" : "row session"}
            role="row"
            aria-rowindex={first + offset + 2}
            aria-level={line.depth + 1}
            aria-selected={line.id === selected}
            aria-expanded={line.children.length > 0 ? !collapsed.has(line.id) : undefined}
            onClick={() => onSelect(line.id)}
          >
            <Cells line={line} now={now} onToggle={onToggle} />
          </div>
        ))}
      </div>
    </div>
  );
}

function Cells({ line, now, onToggle }: Pick<Props, "now" | "onToggle"> & { line: Line }): JSX.Element {
  const { run } = line;
  const { tokens, costUsd } = run ?? line;
  return (
    <>
      <span role="gridcell" class="name" style={{ paddingLeft: `${line.depth * INDENT_PX}px` }}>
        <i class="twisty" aria-hidden onClick={() => line.children.length > 0 && onToggle(line.id)} />
        <bdi title={run?.label ?? line.id}>{run?.label ?? line.id}</bdi>
        {run && run.takeovers > 0 && <span class="tag warn">{count(run.takeovers, "takeover")}</span>}
        {run && run.restarts > 0 && <span class="tag warn">{count(run.restarts, "restart")}</span>}
        <small title={run?.reason}>{run ? run.reason : count(line.runs, "run")}</small>
      </span>
      <span role="gridcell">{run ? <State of={run} /> : line.live > 0 && `${line.live.toLocaleString()} live`}</span>
      <span role="gridcell" class="mono">
        {(run?.state === "running" || run?.state === "ended") && run.node}
      </span>
      <span role="gridcell">{run && elapsed(run, now)}</span>
      <span role="gridcell">{tokens > 0 ? formatCount(tokens) : "–"}</span>
      <span role="gridcell">{cost(costUsd)}</span>
    </>
  );
}

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { flatten, type Line, matcher, type Show, SHOWS } from "./forest.ts";
import { Empty } from "./parts.tsx";
import { RunTree } from "./run-tree.tsx";

interface Props {
  readonly roots: readonly Line[];
  readonly partial: boolean;
  readonly now: number;
  readonly selected: string | undefined;
  readonly onSelect: (id: string) => void;
}

export function Runs({ roots, partial, ...tree }: Props): JSX.Element {
  const [query, setQuery] = useState("");
  const [show, setShow] = useState<Show>("all");
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const lines = useMemo(() => flatten(roots, matcher(query, show), collapsed), [roots, query, show, collapsed]);
  const toggle = (id: string): void => setCollapsed(collapsed.symmetricDifference(new Set([id])));

  if (roots.length === 0) {
    return (
      <Empty title={partial ? "No recent runs" : "No runs yet"}>
        <span>
          Press <kbd>n</kbd> to spawn one here, or in a terminal:
        </span>
        <code>herdcall spawn "Summarize README.md"</code>
      </Empty>
    );
  }
  return (
    <>
      <div class="filters">
        <input
          id="filter"
          type="search"
          aria-label="Filter runs"
          aria-keyshortcuts="/"
          placeholder="Filter by label, id, tenant or node"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <select aria-label="Show" value={show} onChange={(event) => setShow(event.currentTarget.value as Show)}>
          {SHOWS.map((name) => (
            <option value={name}>{name} runs</option>
          ))}
        </select>
      </div>
      {lines.length > 0 ? (
        <RunTree {...tree} lines={lines} collapsed={collapsed} onToggle={toggle} />
      ) : (
        <Empty title="No run matches">Clear the filter, or show all runs.</Empty>
      )}
      {partial && (
        <p class="note">
          Older runs that have ended are not listed. <code>/v1/announces</code> has them.
        </p>
      )}
    </>
  );
}

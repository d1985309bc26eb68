import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Api } from "./api.ts";
import { Detail } from "./detail.tsx";
import { SpawnDialog } from "./dialogs.tsx";
import { growForest } from "./forest.ts";
import { useCluster } from "./hooks.ts";
import { Announces, Nodes } from "./lists.tsx";
import { Empty } from "./parts.tsx";
import { Runs } from "./runs.tsx";
import { Summary } from "./summary.tsx";
import { Timeline } from "./timeline.tsx";
import { Banners, TopBar } from "./top-bar.tsx";

const VIEWS = ["Runs", "Announces", "Nodes"] as const;

function useShortcuts(onSpawn: () => void): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "n") onSpawn();
      else if (event.key === "/") document.querySelector<HTMLElement>("#filter")?.focus();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function App({ api, onSignOut }: { api: Api; onSignOut: () => void }): JSX.Element {
  const cluster = useCluster(api);
  const { now, overview, runs, announces, broken, readOnly } = cluster;
  const { roots, byId } = useMemo(() => growForest(runs ?? new Map()), [runs]);
  const [view, setView] = useState<(typeof VIEWS)[number]>("Runs");
  const [selected, onSelect] = useState<string>();
  const [spawning, setSpawning] = useState(false);
  const [warning, setWarning] = useState<string>();
  const line = selected === undefined ? undefined : byId.get(selected);
  useShortcuts(() => setSpawning(true));

  function onSpawned(runId: string, spawnWarning?: string): void {
    onSelect(runId);
    setView("Runs");
    setWarning(spawnWarning);
  }

  return (
    <div class={broken || overview?.problem ? "app stale" : "app"}>
      <TopBar cluster={cluster} onSpawn={() => setSpawning(true)} onSignOut={onSignOut} />
      <Banners cluster={cluster} />
      {warning && (
        <p class="banner" role="alert">
          {warning} <button onClick={() => setWarning(undefined)}>Dismiss</button>
        </p>
      )}
      <main>
        <Summary cluster={overview?.cluster} roots={roots} />
        <section class="card views">
          <nav aria-label="Views">
            {VIEWS.map((name) => (
              <button aria-current={name === view} onClick={() => setView(name)}>
                {name}
              </button>
            ))}
          </nav>
          {!overview || !runs ? (
            <Empty title={broken ? "Nothing to show until the node answers" : "Reading the cluster's logs…"} />
          ) : view === "Runs" ? (
            <Runs roots={roots} partial={overview.partial} now={now} selected={selected} onSelect={onSelect} />
          ) : view === "Announces" ? (
            <Announces announces={announces} now={now} selected={selected} onSelect={onSelect} />
          ) : (
            <Nodes overview={overview} now={now} />
          )}
        </section>
        {line && <Timeline line={line} now={now} onSelect={onSelect} />}
        <aside class="card detail" aria-label="Details">
          {line ? (
            <Detail
              key={line.run?.sessionKey ?? line.id}
              api={api}
              line={line}
              now={now}
              readOnly={readOnly}
              onSelect={onSelect}
            />
          ) : (
            <Empty title="Nothing selected">
              <span>Select a run to see its timeline and transcript, to send it a message, or to stop it.</span>
              <span>
                <kbd>↑</kbd> <kbd>↓</kbd> select, <kbd>←</kbd> <kbd>→</kbd> fold, <kbd>/</kbd> filter, <kbd>n</kbd>{" "}
                spawn
              </span>
            </Empty>
          )}
        </aside>
      </main>
      {spawning && overview && !readOnly && (
        <SpawnDialog api={api} overview={overview} onSpawned={onSpawned} onClose={() => setSpawning(false)} />
      )}
    </div>
  );
}

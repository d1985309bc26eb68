import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Cluster } from "./hooks.ts";

const THEME_KEY = "herdcall.theme";

function ThemePicker(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" class="end" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

interface Props {
  readonly cluster: Cluster;
  readonly onSpawn: () => void;
  readonly onSignOut: () => void;
}

export function TopBar({ cluster: { overview, runs, broken, readOnly }, onSpawn, onSignOut }: Props): JSX.Element {
  const [tone, word] = broken
    ? ["error", "disconnected"]
    : overview?.problem
      ? ["timeout", "out of date"]
      : runs
        ? ["success", "live"]
        : ["waiting", "connecting"];
  return (
    <header class="top">
      <h1 class="brand">
        <img src="dashboard/icon.svg" alt="" /> Herdcall
      </h1>
      <span class={`state ${tone}`} role="status">
        {word}
      </span>
      {overview && (
        <span class="muted">
          namespace <code>{overview.namespace}</code>, through node <code>{overview.nodeId}</code>
        </span>
      )}
      {readOnly && <span class="tag">read-only</span>}
      <ThemePicker />
      <button onClick={onSignOut}>Sign out</button>
      <button class="primary" aria-keyshortcuts="n" disabled={!overview || readOnly} onClick={onSpawn}>
        Spawn
      </button>
    </header>
  );
}

export function Banners({ cluster: { overview, broken } }: { cluster: Cluster }): JSX.Element {
  const problem = broken
    ? `${broken} Trying again every second. Runs go on without this page, and any other node serves it too.`
    : overview?.problem;
  return (
    <>
      {problem && (
        <p class="banner" role="alert">
          {problem}
        </p>
      )}
      {overview?.cluster?.parked.map(({ agentId, count, reason }) => (
        <p class="banner" key={agentId}>
          {count.toLocaleString()} waiting: {reason}. Start a node with <code>--agents {agentId}</code>.
        </p>
      ))}
    </>
  );
}

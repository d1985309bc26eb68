import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../wire.ts";
import { type Api, sessionPath } from "./api.ts";
import type { Line } from "./forest.ts";
import { useAction } from "./hooks.ts";
import { count, Failure, submitOnEnter } from "./parts.tsx";

interface DialogProps {
  readonly title: string;
  readonly verb: string;
  readonly tone: "primary" | "danger";
  readonly error: string | undefined;
  readonly children: ComponentChildren;
  /** Resolves to whether it succeeded, in which case the dialog closes. */
  readonly onSubmit: () => Promise<boolean>;
  readonly onClose: () => void;
}

function Dialog({ title, verb, tone, error, children, onSubmit, onClose }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={onClose}>
      <form
        class="fields"
        onSubmit={(event) => {
          event.preventDefault();
          void onSubmit().then((done) => done && close());
        }}
      >
        <h2>{title}</h2>
        {children}
        <Failure text={error} />
        <footer>
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button class={tone}>{verb}</button>
        </footer>
      </form>
    </dialog>
  );
}

interface SpawnProps {
  readonly api: Api;
  readonly overview: Overview;
  readonly onSpawned: (runId: string, warning?: string) => void;
  readonly onClose: () => void;
}

export function SpawnDialog({ api, overview, onSpawned, onClose }: SpawnProps): JSX.Element {
  const action = useAction(api);
  const [form, setForm] = useState({
    task: "",
    label: "",
    agentId: "",
    model: "",
    session: `agent:${overview.defaultAgent}:main`,
  });
  const field = (name: keyof typeof form) => ({
    value: form[name],
    onInput: (event: { currentTarget: { value: string } }) => setForm({ ...form, [name]: event.currentTarget.value }),
  });

  async function spawn(): Promise<boolean> {
    const { session, ...params } = form;
    const given = Object.fromEntries(Object.entries(params).filter(([, value]) => value !== ""));
    const reply = await action.post<{ runId: string; warning?: string }>(`${sessionPath(session.trim())}/spawn`, given);
    if (reply) onSpawned(reply.runId, reply.warning);
    return reply !== undefined;
  }

  return (
    <Dialog
      title="Spawn a sub-agent"
      verb="Spawn"
      tone="primary"
      error={action.error}
      onSubmit={spawn}
      onClose={onClose}
    >
      <label>
        Task
        <textarea rows={5} required {...field("task")} onKeyDown={submitOnEnter} />
      </label>
      <div class="pair">
        <label>
          Label
          <input placeholder="The start of the task" {...field("label")} />
        </label>
        <label>
          Requesting session
          <input required {...field("session")} />
        </label>
        <label>
          Agent
          <select {...field("agentId")}>
            <option value="">The session's own</option>
            {overview.agents.map((id) => (
              <option>{id}</option>
            ))}
          </select>
        </label>
        <label>
          Model
          <input placeholder="The agent's own" {...field("model")} />
        </label>
      </div>
    </Dialog>
  );
}

export function runPath({ requesterKey, runId }: { requesterKey: string; runId: string }): string {
  return `${sessionPath(requesterKey)}/subagents/${runId}`;
}

export function StopDialog({ api, line, onClose }: { api: Api; line: Line; onClose: () => void }): JSX.Element {
  const action = useAction(api);
  const path = line.run ? `${runPath(line.run)}/kill` : `${sessionPath(line.sessionKey)}/stop`;
  const stop = async (): Promise<boolean> => (await action.post(path, { by: "the dashboard" })) !== undefined;
  const below = line.children.reduce((sum, { live }) => sum + live, 0);
  return (
    <Dialog
      title={line.run ? "Stop this run?" : "Stop this session?"}
      verb="Stop"
      tone="danger"
      error={action.error}
      onSubmit={stop}
      onClose={onClose}
    >
      <p>
        This stops <b>{line.run?.label ?? line.id}</b>
        {below > 0 && ` and ${count(below, "live run")} under it`}. A stop is final.
      </p>
    </Dialog>
  );
}

import { formatCount } from "@herdcall/core/format";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RunRow } from "../wire.ts";
import { type Api, sessionPath } from "./api.ts";
import { runPath, StopDialog } from "./dialogs.tsx";
import type { Line } from "./forest.ts";
import { useAction } from "./hooks.ts";
import { clockTime, cost, elapsed, Failure, State, submitOnEnter } from "./parts.tsx";
import { Transcript } from "./transcript.tsx";

interface Props {
  readonly api: Api;
  readonly line: Line;
  readonly now: number;
  readonly readOnly: boolean | undefined;
  readonly onSelect: (id: string) => void;
}

export function Detail({ api: outside, line, now, readOnly, onSelect }: Props): JSX.Element {
  const { run, tenant } = line;
  const api = useMemo(() => outside.within(tenant), [outside, tenant]);
  const [stopping, setStopping] = useState(false);
  return (
    <>
      <header>
        <h2>
          <bdi>{run?.label ?? line.id}</bdi>
        </h2>
        {run && <State of={run} />}
        {run?.state !== "ended" && !readOnly && (
          <button class="end" onClick={() => setStopping(true)}>
            Stop
          </button>
        )}
      </header>
      {run && <Facts run={run} now={now} />}
      <Transcript api={api} sessionKey={line.sessionKey} stage={run?.state ?? ""} />
      {!readOnly && <Composer api={api} line={line} onSelect={onSelect} />}
      {stopping && <StopDialog api={api} line={line} onClose={() => setStopping(false)} />}
    </>
  );
}

function Facts({ run, now }: { run: RunRow; now: number }): JSX.Element {
  const facts = {
    Spawned: `${clockTime(run.createdAt, now)} · ${elapsed(run, now)}`,
    Now: run.reason,
    Outcome: run.notes,
    Spent: [`${formatCount(run.tokens)} tokens`, run.costUsd && cost(run.costUsd), run.model]
      .filter(Boolean)
      .join(" · "),
    Tenant: run.tenant && <code>{run.tenant}</code>,
    Run: <code>{run.runId}</code>,
    Session: <code>{run.sessionKey}</code>,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Composer({ api, line: { sessionKey, run }, onSelect }: Omit<Props, "now" | "readOnly">): JSX.Element {
  const action = useAction(api);
  const [text, setText] = useState("");
  const [answer, setAnswer] = useState<string>();
  const hint = run?.state === "ended" ? "Send a message to begin a new run" : "Send a message for its next step";

  async function send(): Promise<void> {
    const path = run ? `${runPath(run)}/send` : `${sessionPath(sessionKey)}/messages`;
    const sent = await action.post<{ runId?: string; reply?: string }>(path, { text });
    if (!sent) return;
    setText("");
    setAnswer(sent.reply);
    if (sent.runId) onSelect(sent.runId);
  }

  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        void send();
      }}
    >
      <Failure text={action.error} />
      {answer && <output class="text">{answer}</output>}
      <textarea
        rows={1}
        required
        aria-label="Message"
        placeholder={run ? hint : "Send a message or a slash command"}
        value={text}
        readOnly={action.busy}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <button>Send</button>
    </form>
  );
}

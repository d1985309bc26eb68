import { formatDuration } from "@herdcall/core/format";
import type { Block, LiveEvent, Message, UserMessage, ToolResultMessage } from "@herdcall/protocol";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Api, messageOf, sessionPath } from "./api.ts";
import { useVisible } from "./hooks.ts";
import { Empty, Failure } from "./parts.tsx";

const PAGE_MESSAGES = 100;
const PREVIEW_CHARS = 2000;
/**
 * The delay before a read, so that holding an arrow key or watching a busy session does not send a flood of requests.
 */
const SETTLE_MS = 100;
const STICKY_PX = 40;
const SPEAKERS: Record<UserMessage["kind"], string> = {
  message: "Message",
  task: "Task",
  announce: "Announce",
  prompt: "Runtime",
  summary: "Summary",
};

interface Props {
  readonly api: Api;
  readonly sessionKey: string;
  /** The transcript is read again whenever this changes. */
  readonly stage: string;
}

function useTranscript({ api, sessionKey, stage }: Props, limit: number) {
  const [read, setRead] = useState<{ messages?: Message[]; error?: string }>({});
  const [streamed, setStreamed] = useState("");
  const visible = useVisible();

  useEffect(() => {
    if (!visible) return undefined;
    let phase: "idle" | "reading" | "stale" | "closed" = "idle";
    async function load(): Promise<void> {
      if (phase === "closed") return;
      phase = "reading";
      const result = await api
        .get<{ messages: Message[] }>(`${sessionPath(sessionKey)}/history?limit=${limit}`)
        .catch((error: unknown) => ({ error: messageOf(error) }));
      const after: string = phase;
      if (after === "closed") return;
      setRead((last) => ({ messages: last.messages, ...result }));
      phase = "idle";
      if (after === "stale") refresh();
    }
    function refresh(): void {
      if (phase === "idle") setTimeout(() => void load(), SETTLE_MS);
      if (phase !== "closed") phase = "stale";
    }
    refresh();
    const cancel = api.follow<LiveEvent>(`${sessionPath(sessionKey)}/events?after=now`, {
      opened: refresh,
      broken: () => setStreamed(""),
      received(event) {
        if (event.type === "text") return setStreamed((text) => text + event.delta);
        if (event.type !== "message" || event.message.role === "assistant") setStreamed("");
        refresh();
      },
    });
    return () => {
      phase = "closed";
      setStreamed("");
      cancel();
    };
  }, [api, sessionKey, stage, limit, visible]);

  return { ...read, streamed };
}

export function Transcript(props: Props): JSX.Element {
  const [limit, setLimit] = useState(PAGE_MESSAGES);
  const { messages, error, streamed } = useTranscript(props, limit);
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [messages, streamed]);

  return (
    <div
      ref={box}
      class="transcript"
      role="region"
      aria-label="Transcript"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < STICKY_PX)
      }
    >
      {messages?.length === limit && <button onClick={() => setLimit(limit * 2)}>Show earlier messages</button>}
      {messages?.length === 0 && <Empty title="No messages">The session has not begun, or it was erased.</Empty>}
      {messages?.map((message) => (
        <MessageView message={message} />
      ))}
      {streamed && (
        <article>
          <h3>Writing…</h3>
          <p class="text">{streamed}</p>
        </article>
      )}
      <Failure text={error} />
    </div>
  );
}

function Text({ text, mono }: { text: string; mono?: boolean }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > PREVIEW_CHARS;
  return (
    <p class={mono ? "text mono" : "text"}>
      {isCut ? `${text.slice(0, PREVIEW_CHARS)}… ` : text}
      {isCut && <button onClick={() => setWhole(true)}>Show all {text.length.toLocaleString()} characters</button>}
    </p>
  );
}

function Part({ block }: { block: Block }): JSX.Element {
  if (block.type === "text") return <Text text={block.text} />;
  if (block.type === "thinking") {
    return (
      <details>
        <summary>Thinking</summary>
        <Text text={block.thinking} />
      </details>
    );
  }
  return (
    <details class="tool">
      <summary>
        <b>{block.name}</b> <span class="muted">{JSON.stringify(block.arguments).slice(0, PREVIEW_CHARS)}</span>
      </summary>
      <Text mono text={JSON.stringify(block.arguments, undefined, 2)} />
    </details>
  );
}

function headingOf({ isStep, toolName, toolCallId, isError, durationMs }: ToolResultMessage): string {
  const outcome = `${isError ? "failed" : "returned"} in ${formatDuration(durationMs)}`;
  if (!isStep) return outcome;
  return toolName === "step" ? `step ${toolCallId} ${outcome}` : `${toolName} ${toolCallId}`;
}

function MessageView({ message }: { message: Message }): JSX.Element {
  if (message.role === "toolResult") {
    return (
      <details class={message.isError ? "tool result failed" : "tool result"}>
        <summary>
          <b>{headingOf(message)}</b> <span class="muted">{message.content.slice(0, PREVIEW_CHARS)}</span>
        </summary>
        <Text mono text={message.content} />
      </details>
    );
  }
  if (message.role === "user") {
    return (
      <article class="input">
        <h3>{SPEAKERS[message.kind]}</h3>
        <Text text={message.content} />
      </article>
    );
  }
  return (
    <article>
      <h3>
        {message.model} · {formatDuration(message.durationMs)}
      </h3>
      {message.content.map((block) => (
        <Part block={block} />
      ))}
    </article>
  );
}

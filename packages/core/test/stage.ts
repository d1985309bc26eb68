import assert from "node:assert/strict";
import {
  type Assignment,
  type Block,
  type Effect,
  Entry,
  type Outcome,
  type PostResult,
  type Route,
  type SpawnParams,
} from "@herdcall/protocol";
import { NO_RUNS } from "../src/common/usage.ts";
import type { AnyCommand } from "../src/session/decide/commands.ts";
import type { Step } from "../src/session/decide/steps.ts";
import { applyEntry } from "../src/session/evolve/index.ts";
import { propose, wantedQueue } from "../src/session/propose.ts";
import { Unanswered, withFact } from "../src/session/state/questions.ts";
import { type OpenSession, type Session, absentSession } from "../src/session/state/session.ts";
import { createSeededIds } from "../testkit/index.ts";
import { type TestSettings, testSettings } from "./settings.ts";

export const ROOT = "agent:main:main";
export const THREAD: Route = { channel: "slack", accountId: "work", to: "C1", threadId: "17.02" };

const json = (value: unknown) => JSON.parse(JSON.stringify(value));

/** One session and no I/O. `lines` tells what its entries asked of the world. */
export class Stage {
  session: Session;
  now = 0;
  lines: string[] = [];
  readonly effects: Effect[] = [];
  readonly settings;
  readonly #ids = createSeededIds(1);
  #revision = 0;
  #fence = { ticket: "", attempt: 0 };

  constructor(settings: TestSettings = {}, key = ROOT) {
    this.session = absentSession(key);
    this.settings = settings;
  }

  get open(): OpenSession {
    assert(this.session.phase === "open");
    return this.session;
  }

  newId(): string {
    return this.#ids.token(8);
  }

  send(command?: AnyCommand): any {
    const env = {
      now: this.now,
      ids: this.#ids,
      format: 2 as const,
      settings: testSettings(this.settings),
      transcriptPath: () => "t.jsonl",
    };
    const { entry, session, results } = propose(this.session, this.#revision, command ? [command] : [], env);
    if (entry) {
      // What another node would rebuild from the stored entry must be what this one holds.
      assert.deepEqual(json(applyEntry(json(this.session), Entry.parse(json(entry)))), json(session));
      this.session = session;
      this.#revision++;
      this.effects.push(...entry.effects);
      this.lines.push(...entry.effects.flatMap((effect) => this.#describe(effect)));
      if (!["none", "relay"].includes(entry.queue)) this.lines.push(`ticket ${entry.queue}`);
      if (wantedQueue(session)) this.send();
    }
    const [result] = results;
    // A stage is alone in the world: no host, no other config, and no tree above it.
    if (command && result?.ok === false && result.error instanceof Unanswered) {
      const { question } = result.error;
      return this.send({
        ...command,
        facts: withFact(command.facts, question, question.type === "reserve" ? {} : undefined),
      });
    }
    if (result?.ok === false) this.lines.push(`refused: ${(result.error as { code: string }).code}`);
    return result?.ok ? result.reply : undefined;
  }

  assignmentOf(label: string): Assignment {
    const effect = this.effects.findLast((e) => e.type === "assign" && e.assignment.spec.label === label);
    assert(effect?.type === "assign");
    return effect.assignment;
  }

  start(node = "n1"): void {
    const { turn, attempt } = this.open;
    assert("ticket" in turn, `no turn is queued: it is ${turn.phase}`);
    const { started } = this.send({ type: "start", fence: { ticket: turn.ticket, attempt }, node });
    if (started) this.#fence = { ticket: turn.ticket, attempt: attempt + 1 };
  }

  step(step: Step, attemptsAgo = 0): void {
    const wasEnded = this.open.run?.phase === "ended";
    this.send({ type: "step", fence: { ...this.#fence, attempt: this.#fence.attempt - attemptsAgo }, step });
    const { run } = this.open;
    if (!wasEnded && run?.phase === "ended" && run.byHolder) this.lines.push(`holder reports ${run.outcome.status}`);
  }

  #describe(effect: Effect): string[] {
    switch (effect.type) {
      case "assign": {
        const { spec, generation, stoppedBy, steers } = effect.assignment;
        const verb = stoppedBy ? "stop" : steers.length > 0 ? "steer" : "assign";
        return [`${verb} ${spec.label}${generation > 1 ? ` #${generation}` : ""}`];
      }
      case "announce": {
        const { label, status, skipped, stopped } = effect.announce;
        return [`announce ${label} ${status}${skipped ? " skipped" : ""}${stopped ? " stopped" : ""}`];
      }
      case "post": {
        const post = this.open.outbox.find(({ id }) => id === effect.id)!;
        return [`post ${post.route.threadId}: ${post.text.split("\n")[0]}`];
      }
      case "report":
        return [`report ${effect.report.outcome.status}`];
      case "abort":
        return [`abort ${effect.holder.node}`];
      case "archive":
      case "finishDeletion":
        return [effect.type];
      default:
        return [];
    }
  }
}

export type Action = (stage: Stage) => unknown;

export const SUCCESS: Outcome = { status: "success", result: "found it", notes: [] };
export const FAILURE: Outcome = { status: "error", cause: "failure", notes: ["It broke."] };

export const say =
  (text: string, route: Route | undefined = THREAD): Action =>
  (stage) =>
    stage.send({ type: "message", id: stage.newId(), text, route });
export const spawn =
  (label: string, params: Partial<SpawnParams> = {}, route: Route | null = THREAD): Action =>
  (stage) => {
    const result = stage.send({
      type: "spawn",
      id: stage.newId(),
      params: { task: label, notify: "turn", ...params },
      route: route ?? undefined,
    });
    if (result && result.status !== "accepted") stage.lines.push(`spawn ${result.status}`);
  };
export const stop: Action = (stage) => stage.send({ type: "stop", id: stage.newId() });
export const kill =
  (target: string): Action =>
  (stage) =>
    stage.send({ type: "kill", id: stage.newId(), target });
export const steer =
  (target: string): Action =>
  (stage) =>
    stage.send({ type: "steer", id: stage.newId(), target, text: "also this" });
export const start =
  (node?: string): Action =>
  (stage) =>
    stage.start(node);
export const fail: Action = (stage) => stage.step({ type: "failed", cause: "failure", error: "It broke." });

export const reply =
  (content: string | Block[], attemptsAgo = 0): Action =>
  (stage) => {
    const usage = { input: 10, output: 1, cacheRead: 0, cacheWrite: 0 };
    const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const message = {
      role: "assistant",
      content: blocks,
      model: "mock/default",
      usage,
      stopReason: "stop",
      durationMs: 0,
      timestamp: stage.now,
    } as const;
    stage.step({ type: "replied", message }, attemptsAgo);
  };

export const callTools = (...names: string[]): Action =>
  reply(names.map((name) => ({ type: "toolCall", id: name, name, arguments: {} })));

export const reports =
  (label: string, outcome = SUCCESS, { heard = true, generationsAgo = 0 } = {}): Action =>
  (stage) => {
    const { spec, generation, steers } = stage.assignmentOf(label);
    const ids = heard ? steers.map(({ id }) => id) : [];
    const report = {
      runId: spec.runId,
      generation: generation - generationsAgo,
      outcome,
      output: "",
      heard: ids,
      endedAt: stage.now,
      byModel: {},
      subtree: NO_RUNS,
      transcriptPath: "",
    };
    stage.send({ type: "report", report });
  };

export const posted =
  (result: PostResult): Action =>
  (stage) => {
    const { id, attempt } = stage.open.outbox[0]!;
    stage.send({ type: "posted", id, attempt, result });
  };

/** Lets time pass, and fires the session's timers as they come due. */
export const wait =
  (ms: number): Action =>
  (stage) => {
    const end = stage.now + ms;
    for (let at; (at = stage.open.timerAt) !== undefined && at <= end;) {
      stage.now = Math.max(stage.now, at);
      stage.send({ type: "tick", at });
    }
    stage.now = end;
  };

/** The stage of a depth-1 run that has just been told of its task. */
export function childStage(
  settings: TestSettings,
  params: Partial<SpawnParams> = {},
  change: Partial<Assignment> = {},
) {
  const parent = new Stage(settings);
  spawn("job", params)(parent);
  const assignment = parent.assignmentOf("job");
  const stage = new Stage(settings, assignment.spec.sessionKey);
  stage.send({ type: "assign", assignment: { ...assignment, ...change } });
  return { stage, assignment };
}

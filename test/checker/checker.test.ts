import { splitAddress } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { NO_EXTRAS } from "../sim/scenario.ts";
import { simulate } from "../sim/simulate.ts";
import { check, type Observations } from "./index.ts";

const MAX_SEEDS = 400;
const sound = new Map<number, Observations>();

/** Half of them have waits and batches, and some of those have tenants. Each is simulated only once a forgery has found nothing to doctor before it. */
async function soundHistory(seed: number): Promise<Observations> {
  if (!sound.has(seed)) {
    const extras = seed % 2 ? NO_EXTRAS : { guardedTools: true, programs: true, batches: 1, outages: seed % 4 };
    const { observations, violations } = await simulate(seed, { scenario: { ...extras, faults: [] } });
    expect(violations).toEqual([]);
    sound.set(seed, observations);
  }
  return structuredClone(sound.get(seed)!);
}

const events = (seen: any, type: string): any[] =>
  seen.entries.flatMap(({ entry }: any) => entry.events).filter((event: any) => event.type === type);
const specs = (seen: any) => events(seen, "childSpawned").map(({ spec }) => spec);
const each = (items: any[], change: object) => items.forEach((item) => Object.assign(item, change));
const drop = (seen: any, test: (event: any) => boolean) => {
  for (const { entry } of seen.entries) entry.events = entry.events.filter((event: any) => !test(event));
};
const waits = (seen: any, kind: string) =>
  events(seen, "waitBegan").flatMap(({ wait }) => (wait.for === kind ? wait : []));
const announces = (seen: any) => seen.announces.map(({ announce }: any) => announce);
const items = (seen: any) => specs(seen).filter(({ index }) => index !== undefined);

/** How to doctor a sound history so that it breaks each check. The simulator's own tests break the others for real. */
const forgeries: Record<string, (seen: any) => unknown> = {
  oneAnnounce: (seen) => seen.announces.pop(),
  oneTranscriptEntry: (seen) => drop(seen, ({ input }) => input?.message.kind === "announce"),
  childrenEndFirst: (seen) => {
    const first = seen.entries.find(({ entry }: any) => entry.events.some(({ type }: any) => type === "childEnded"));
    if (first) first.storedAt = seen.end.at;
  },
  noMessageLostOrDoubled: (seen) => drop(seen, ({ input }) => input?.message.kind === "message"),
  steersHeard: (seen) => events(seen, "childSteered").forEach(({ steer }) => (steer.text = "Unheard.")),
  postsArrive: (seen) => seen.posts.splice(0),
  sideEffectsOnce: (seen) => seen.calls.push(...seen.calls),
  committedOnce: (seen) => seen.entries.push(...seen.entries.filter(({ entry }: any) => entry.queue === "none")),
  toolCallsAnswered: (seen) => {
    for (const transcript of seen.end.transcripts) {
      transcript.messages = transcript.messages.filter(({ role }: any) => role !== "toolResult");
    }
  },
  childrenWithinLimit: (seen) => (seen.maxChildren = 1),
  slotsOnlyForTurns: (seen) => seen.slots.push({ at: seen.end.at, inUse: 1 }),
  nothingLeft: (seen) => (seen.end.tickets = 1),
  stoppedRootStaysQuiet: (seen) => {
    const at = seen.entries[0].storedAt + 1;
    seen.stops.push({ key: "agent:main:main", target: "session", sentAt: at, acknowledgedAt: at });
  },
  noTurnPastDeadline: (seen) => specs(seen).forEach(({ limits }) => (limits.timeoutMs = 1)),
  restartsFollowPolicy: (seen) => specs(seen).forEach(({ supervision }) => (supervision.maxRestarts = 0)),
  restartsBackOff: (seen) => each(events(seen, "childRestarted"), { notBefore: Infinity }),
  failuresSpread: (seen) => specs(seen).forEach(({ supervision }) => (supervision.onFailure = "escalate")),
  stepsWithinLimit: (seen) => specs(seen).forEach(({ limits }) => (limits.maxSteps = 1)),
  descendantsWithinLimit: (seen) => specs(seen).forEach(({ limits }) => (limits.maxDescendants = 1)),
  subtreesAddUp: (seen) => seen.announces.forEach(({ announce }: any) => (announce.stats.subtree.runs = 1)),
  onlyAnswersSucceed: (seen) => each(seen.calls, { sound: false }),
  onlyAnswersArePosted: (seen) => seen.posts.forEach((post: any) => (post.text += "\nNO_REPLY")),
  repliesCanBeReadBack: (seen) => events(seen, "messageAdded").forEach(({ message }) => (message.timestamp = "1")),
  taskAlwaysShown: (seen) => seen.calls.forEach((call: any) => (call.prompt &&= call.prompt.slice(1))),
  nothingLeavesSilently: (seen) => (seen.calls = seen.calls.filter(({ summary }: any) => !summary)),
  callsEndInTime: (seen) => (seen.modelLimits.callTimeoutMs /= 2),
  outputWithinBudget: (seen) => specs(seen).forEach(({ limits }) => (limits.maxTokens = 100)),
  loopsEnd: (seen) => (seen.entries = seen.entries.flatMap((each: any) => Array(11).fill(each))),
  messagesWithinCaps: (seen) => (seen.modelLimits.stepsPerMessage /= 2),
  modelsLiftNoTimeout: (seen) => specs(seen).forEach(({ limits }) => (limits.timeoutMs = 0)),
  turnsKeepToOneMetadata: (seen) =>
    events(seen, "received").forEach(({ input }) => (input.metadata = { id: input.id })),
  totalsMatchTheModel: (seen) => seen.announces.forEach(({ announce }: any) => announce.stats.totalTokens--),

  "outagesAreSatOut, for long enough": (seen) => (seen.provider.patienceSeconds = { root: 1e6, subagent: 1e6 }),
  "outagesAreSatOut, and no longer": (seen) => (seen.provider.patienceSeconds = { root: 1, subagent: 1 }),
  retryAfterIsHeeded: (seen) => seen.calls.forEach((call: any) => (call.refusal &&= { retryAfterMs: 60_000 })),
  "waitsEnd, at all": (seen) => each(waits(seen, "time"), { id: "another", until: seen.entries[0].storedAt }),
  "waitsEnd, with its children": (seen) => each(waits(seen, "children"), { runIds: [] }),
  "noWaitEndsEarly, for a time": (seen) => waits(seen, "time").forEach((wait) => (wait.until += 100)),
  "noWaitEndsEarly, for a person": (seen) => each(waits(seen, "approval"), { until: Infinity }),
  "noWaitEndsEarly, for children": (seen) => waits(seen, "children").forEach(({ runIds }) => runIds.push("another")),
  waitingTurnsSuspend: (seen) => drop(seen, ({ type }) => type === "turnSuspended"),
  "slotsOnlyForTurns, when suspended": (seen) => {
    const turns = seen.entries.filter(({ entry }: any) =>
      entry.events.some(({ type }: any) => type.startsWith("turn")),
    );
    const first = turns.findIndex(({ entry }: any) => entry.events.some(({ type }: any) => type === "turnSuspended"));
    if (first < 0 || !turns[first].entry.key.includes("subagent")) return;
    seen.entries = [turns[first]];
    Object.assign(seen, { calls: [], slots: [{ at: seen.end.at, inUse: 1 }] });
  },
  "timeoutsFire, despite a pause": (seen) => drop(seen, ({ wait }) => wait?.for === "approval"),
  "onlyApprovedCallsRun, with a yes": (seen) => each(seen.decisions, { approve: false }),
  "onlyApprovedCallsRun, as shown": (seen) =>
    seen.decisions.forEach((sent: any) => (sent.shown = { ...sent.shown, amount: 0 })),
  "sideEffectsOnce, when approved": (seen) =>
    seen.calls.push(...seen.calls.filter((call: any) => call.idempotent && call.guardedArguments)),
  "sideEffectsOnce, for a step": (seen) => seen.calls.push(...seen.calls.filter(({ isStep }: any) => isStep)),
  "committedNeverRerun, for a step": (seen) => {
    const steps = seen.calls.filter((call: any) => call.isStep && call.idempotent);
    seen.calls.push(...steps.map((call: any) => ({ ...call, startedAt: seen.end.at })));
  },
  firstDecisionStands: (seen) =>
    seen.decisions.forEach((sent: any) => (sent.answer = sent.approve ? "approved" : "denied")),
  "onlyOpenApprovalsAreListed, at the end": (seen) => (seen.end.approvalIds = ["left"]),
  "onlyOpenApprovalsAreListed, while open": (seen) => each(seen.approvalLists, { approvals: [] }),
  "onlyOpenApprovalsAreListed, once closed": (seen) => each(seen.approvalLists, { from: seen.end.at }),
  replaysSeeTheSame: (seen) => seen.sightings.forEach((each: any, i: number) => (each.got &&= each.expected ?? `${i}`)),
  sleepsLast: (seen) => seen.sightings.forEach((sighting: any) => (sighting.sleepsMs &&= sighting.sleepsMs + 1000)),
  awaitedAnnouncesStartNoTurn: (seen) => each(specs(seen), { awaited: true }),
  "waitsStopTheRest, no sooner": (seen) => each(waits(seen, "children"), { enough: 9 }),
  "waitsStopTheRest, at once": (seen) => each(waits(seen, "children"), { enough: 1 }),
  "childrenWithinLimit, when held": (seen) => drop(seen, ({ type }) => type === "childReleased"),
  "itemsRunOnce, by start": (seen) => each(items(seen), { index: 0 }),
  "itemsRunOnce, by end": (seen) => drop(seen, ({ item }) => item?.index === 1),
  itemsWithinConcurrency: (seen) => each(seen.batches, { concurrency: 1 }),
  "batchCountsAddUp, in number": (seen) => announces(seen).forEach(({ data }: any) => data?.total && data.stopped++),
  "batchCountsAddUp, to its status": (seen) => each(seen.batches, { until: 9 }),
  "readersGetEachItemOnce, not twice": (seen) => seen.batches.forEach(({ read }: any) => read.push(...read)),
  "readersGetEachItemOnce, all of them": (seen) => seen.batches.forEach(({ read }: any) => read.pop()),
  "archivesFire, for items": (seen) => {
    const keys = new Set(items(seen).map(({ sessionKey }) => sessionKey));
    seen.entries = seen.entries.filter(({ entry }: any) => !keys.has(entry.key) || entry.events[0]?.type !== "buried");
  },
  "filesLastAsLongAsTheirSessions, no shorter": (seen) => (seen.end.fileIds = []),
  "filesLastAsLongAsTheirSessions, no longer": (seen) => (seen.end.transcripts = []),
  "recordsNameTheirTenant, in an announce": (seen) => each(announces(seen), { tenant: undefined }),
  "recordsNameTheirTenant, in a usage record": (seen) => {
    for (const { usage } of seen.entries.flatMap(({ entry }: any) => entry.effects)) delete usage?.tenant;
  },
  "recordsNameTheirTenant, in an approval": (seen) => {
    for (const approval of seen.approvalLists.flatMap(({ approvals }: any) => approvals))
      approval.address = splitAddress(approval.address).key;
  },
  "recordsNameTheirTenant, for a shared key": (seen) => each(seen.accepted, { tenant: undefined }),
  "noSeatLeaks, in the backlog": (seen) => (seen.end.backlog = 1),
  purgesEraseAnnounces: (seen) => (seen.end.readableRunIds = specs(seen).map(({ runId }) => runId)),
};

test.each(Object.keys(forgeries))("%s can fail", async (name) => {
  let caught = false;
  for (let seed = 1; !caught && seed <= MAX_SEEDS; seed++) {
    const seen = await soundHistory(seed);
    forgeries[name]!(seen);
    caught = check(seen).some((violation) => violation.check === name.split(",")[0]);
  }
  expect(caught).toBe(true);
});

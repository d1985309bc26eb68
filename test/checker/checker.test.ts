import { beforeAll, expect, test } from "vitest";
import { simulate } from "../sim/simulate.ts";
import { check, type Observations } from "./index.ts";

const clean: Observations[] = [];

beforeAll(async () => {
  for (let seed = 1; seed <= 80; seed++) clean.push((await simulate(seed, { scenario: { faults: [] } })).observations);
});

const events = (seen: any, type: string): any[] =>
  seen.entries.flatMap(({ entry }: any) => entry.events).filter((event: any) => event.type === type);
const specs = (seen: any) => events(seen, "childSpawned").map(({ spec }) => spec);
const each = (items: any[], change: object) => items.forEach((item) => Object.assign(item, change));
const drop = (seen: any, test: (event: any) => boolean) => {
  for (const { entry } of seen.entries) entry.events = entry.events.filter((event: any) => !test(event));
};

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
};

test("sound histories pass", () => {
  expect(clean.flatMap(check)).toEqual([]);
});

test.each(Object.keys(forgeries))("%s can fail", (name) => {
  const caught = clean.some((original) => {
    const seen = structuredClone(original);
    forgeries[name]!(seen);
    return check(seen).some((violation) => violation.check === name);
  });
  expect(caught).toBe(true);
});

import { expect, test } from "vitest";
import { TOMBSTONE_MS } from "../src/ports/index.ts";
import { createMemoryCluster, createSeededIds, VirtualClock } from "./index.ts";

const key = "agent:main:main";

function setup() {
  const clock = new VirtualClock();
  const cluster = createMemoryCluster({ clock, quotas: { main: 1, subagent: 1 } });
  const client = cluster.connect("client");
  const append = async (queue, events = []) => {
    const prev = await client.journal.revision(key);
    return client.journal.append({ v: 1, id: `e${prev}`, key, prev, at: clock.now(), queue, events, effects: [] });
  };
  const worker = (name) => {
    const node = cluster.connect(name);
    const taken = [];
    node.tickets.lane("main", { room: () => 5, take: (ticket) => taken.push(ticket) });
    return { ...node, taken };
  };
  return { clock, cluster, client, append, worker };
}

test("timers run by time, then in the order set, with promises settled in between", async () => {
  const clock = new VirtualClock(0);
  const seen = [];
  clock.after(20, () => seen.push("late"));
  clock.after(
    10,
    () =>
      void Promise.resolve("first")
        .then((word) => word)
        .then((word) => seen.push(word)),
  );
  clock.after(10, () => seen.push("second"));
  clock.after(15, () => seen.push("cancelled"))();
  await clock.advance(19);
  expect([seen, clock.now()]).toEqual([["first", "second"], 19]);
  await expect(clock.resolve(new Promise(() => {}), 5)).rejects.toThrow("still pending");
});

test("ids depend on the seed alone", () => {
  expect(createSeededIds(1).uuid()).toBe(createSeededIds(1).uuid());
  expect(createSeededIds(1).token(12)).not.toBe(createSeededIds(2).token(12));
});

test("a crashed holder's ticket comes back promptly and keeps its slot", async () => {
  const { clock, cluster, append, worker } = setup();
  const first = worker("a");
  await append("main");
  await append("main");
  const second = worker("b");
  await clock.advance(60_000);
  expect([first.taken.length, second.taken.length]).toEqual([1, 0]);
  first.crash();
  await clock.advance(300);
  expect(second.taken.map(({ handle }) => handle)).toEqual(["1"]);
  expect(cluster.queues.main).toMatchObject({ out: ["1"], waiting: ["2"] });
});

test("a frozen holder loses its lease, learns of it on thawing, and can still free the slot", async () => {
  const { clock, cluster, append, worker } = setup();
  const first = worker("a");
  await append("main");
  const second = worker("b");
  let lapsed = false;
  first.taken[0].onLapse(() => (lapsed = true));
  first.freeze();
  await clock.advance(15_000);
  expect([second.taken.length, lapsed]).toEqual([1, false]);
  first.thaw();
  first.taken[0].ack();
  await clock.advance(0);
  expect([lapsed, cluster.queues.main.out]).toEqual([true, []]);
});

test("a holder that is cut off is told before its lease ends", async () => {
  const { clock, append, worker } = setup();
  const first = worker("a");
  await append("main");
  const second = worker("b");
  let lapsed = false;
  first.taken[0].onLapse(() => (lapsed = true));
  first.cut("silent");
  await clock.advance(14_999);
  expect([lapsed, second.taken.length]).toEqual([true, 0]);
});

test("a request to a frozen server times out, and one to a crashed server is absent", async () => {
  const { clock, cluster, client } = setup();
  const server = cluster.connect("a");
  server.bus.serve("echo", async (body) => body);
  const ask = () => clock.resolve(client.bus.request("echo", { dropped: undefined }, 100));
  expect(await ask()).toStrictEqual({ type: "reply", body: {} });
  server.freeze();
  expect(await ask()).toEqual({ type: "timeout" });
  server.crash();
  expect(await ask()).toEqual({ type: "absent" });
});

test("an append can land after its caller has given up", async () => {
  const { clock, cluster } = setup();
  const { journal } = cluster.connect("slow", () => 6000);
  const append = journal.append({ v: 1, id: "e", key, prev: 0, at: 0, queue: "none", events: [], effects: [] });
  await expect(clock.resolve(append)).rejects.toThrow("did not answer");
  expect(cluster.log(key)).toHaveLength(0);
  await clock.advance(1000);
  expect(cluster.log(key)).toHaveLength(1);
});

test("truncation drops tickets, and the tombstone expires", async () => {
  const { clock, cluster, client, append } = setup();
  await append("main");
  const { revision } = await append("none", [{ type: "buried", sessionId: "s", purged: false }]);
  await client.journal.truncate(key, revision);
  expect([cluster.log(key).length, cluster.queues.main.waiting]).toEqual([1, []]);
  await clock.advance(TOMBSTONE_MS);
  expect(await client.journal.revision(key)).toBe(0);
});

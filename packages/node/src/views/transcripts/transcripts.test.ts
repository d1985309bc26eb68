import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Store } from "@herdcall/core";
import { createMemoryCluster } from "@herdcall/core/testkit";
import type { Entry, SessionEvent, UserMessage } from "@herdcall/protocol";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { transcriptFiles } from "./index.ts";

const KEY = "agent:main:subagent:one";
const ARCHIVED_AT = Date.UTC(2027, 0, 2, 3, 4, 5);
const RETIRED = "s1.jsonl.deleted.2027-01-02T03-04-05.000Z";

const clock = {
  now: Date.now,
  after(ms: number, callback: () => void) {
    const timer = setTimeout(callback, ms).unref();
    return () => clearTimeout(timer);
  },
};

function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "herdcall-transcripts-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

const folderOf = (stateDir: string) => join(stateDir, "agents/main/sessions");
const listing = (stateDir: string) => readdirSync(folderOf(stateDir));
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

function linesOf(stateDir: string, name = "s1.jsonl") {
  const lines = readFileSync(join(folderOf(stateDir), name), "utf8").split("\n");
  expect(lines.pop()).toBe("");
  return lines.map((line): { message?: UserMessage } => JSON.parse(line));
}

const textsOf = (stateDir: string, name?: string) =>
  linesOf(stateDir, name)
    .slice(1)
    .map(({ message }) => message?.content);

function setUp() {
  const cluster = createMemoryCluster({ clock, quotas: { main: 1, subagent: 1 } });
  const store = cluster.connect("test");

  async function startNode(stateDir = tempDir()) {
    const connection = cluster.connect("node");
    const seen = { entriesRead: 0, warnings: 0, polls: 0, beforeEntry: Promise.resolve() };
    const counted: Store = {
      ...connection,
      archive: {
        ...connection.archive,
        changes: (after) => (seen.polls++, connection.archive.changes(after)),
      },
      journal: {
        ...connection.journal,
        async *read(key, after) {
          for await (const stored of connection.journal.read(key, after)) {
            seen.entriesRead++;
            await seen.beforeEntry;
            yield stored;
          }
        },
      },
    };
    const log = { debug() {}, info() {}, error() {}, warn: () => seen.warnings++ };
    const files = await transcriptFiles({ stateDir, store: counted, log });
    onTestFinished(() => files.close());
    return { ...files, stateDir, seen };
  }

  function session(sessionId = "s1", key = KEY) {
    const messages: UserMessage[] = [];
    let opened = false;
    async function commit(node: Awaited<ReturnType<typeof startNode>> | undefined, events: SessionEvent[]) {
      const prev = await store.journal.revision(key);
      const all: SessionEvent[] = opened ? events : [{ type: "opened", sessionId }, ...events];
      const entry: Entry = { v: 1, id: `e${prev}`, key, prev, at: 1000, queue: "none", events: all, effects: [] };
      opened = true;
      const result = await store.journal.append(entry);
      if (result.type !== "committed") throw new Error(result.type);
      node?.committed({ entry, revision: result.revision, sessionId });
      return result.revision;
    }
    return {
      commit,
      /** With no node, as when the one that committed crashed before it wrote. */
      say(node: Awaited<ReturnType<typeof startNode>> | undefined, ...texts: string[]) {
        const added = texts.map((content): UserMessage => ({
          timestamp: 2000,
          content,
          kind: "message",
          role: "user",
        }));
        messages.push(...added);
        return commit(
          node,
          added.map((message) => ({ type: "messageAdded", message })),
        );
      },
      erase: () => store.archive.erase(key, [sessionId]),
      async bury(purged = false) {
        const transcript = { sessionKey: key, sessionId, ancestors: [], createdAt: 1000, archivedAt: ARCHIVED_AT };
        if (purged) await store.archive.erase(key, [transcript.sessionId]);
        else await store.archive.save({ v: 1, ...transcript, messages });
        await store.journal.truncate(key, await commit(undefined, [{ type: "buried", sessionId, purged }]));
      },
    };
  }
  return { cluster, startNode, session };
}

describe("a live session", () => {
  test("has a private file with a header and its messages, made without reading the log", async () => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(node, "one", "två\n3");
    await child.say(node, "four");
    await node.close();

    expect(linesOf(node.stateDir)[0]).toEqual({
      type: "session",
      version: 1,
      id: "s1",
      timestamp: "1970-01-01T00:00:01.000Z",
      sessionKey: KEY,
    });
    expect(textsOf(node.stateDir)).toEqual(["one", "två\n3", "four"]);
    expect(statSync(node.path("main", "s1")).mode & 0o777).toBe(0o600);
    expect(node.seen.entriesRead).toBe(0);
  });

  test("is written unasked while its turn goes on", async () => {
    const { startNode, session } = setUp();
    const node = await startNode();
    await session().say(node, "one");
    await eventually(() => expect(textsOf(node.stateDir)).toEqual(["one"]));
  });

  test.each(["one folder", "a folder each"])(
    "is whole after moving to and fro between nodes with %s",
    async (layout) => {
      const { startNode, session } = setUp();
      const a = await startNode();
      const b = await startNode(layout === "one folder" ? a.stateDir : undefined);
      const child = session();
      const texts = Array.from({ length: 60 }, (_, at) => `line ${at} ${"é".repeat(at * 50)}`);
      for (const [at, text] of texts.entries()) {
        const node = [a, a, b, undefined, b, a, b][at % 7];
        await child.say(node, text);
        if (at % 3 === 0) void node?.flush();
      }
      await child.commit(a, [{ type: "runEnded" }]);
      await child.commit(b, [{ type: "timerFired" }]);
      await Promise.all([a.flush(), b.flush()]);

      expect(textsOf(a.stateDir)).toEqual(texts);
      expect(readFileSync(b.path("main", "s1"))).toEqual(readFileSync(a.path("main", "s1")));
    },
  );

  test("is mended wherever a crash cut its file short", async () => {
    const { startNode, session } = setUp();
    const [first, child] = [await startNode(), session()];
    const lookalike = ',"seq":9,"revision":9}\n';
    await child.say(first, "one");
    await child.say(first, lookalike, "x".repeat(40_000), "three");
    await first.close();
    const path = first.path("main", "s1");
    const whole = readFileSync(path);
    const lineEnds = [...whole.toString().matchAll(/\n/g)].map(({ index }) => index);

    for (const size of [0, 30_000, ...lineEnds.flatMap((end) => [end - 2, end, end + 1])]) {
      truncateSync(path, size);
      const next = await startNode(first.stateDir);
      await child.commit(next, [{ type: "timerFired" }]);
      await next.close();
      expect(readFileSync(path, "utf8")).toBe(whole.toString());
    }
  });

  test("is written anew when someone removes its file", async () => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(node, "one");
    await node.flush();
    rmSync(join(node.stateDir, "agents"), { recursive: true });
    await child.say(node, "two");
    await node.flush();
    expect(textsOf(node.stateDir)).toEqual(["one", "two"]);
  });

  test("costs its next node only the entries that the file lacks", async () => {
    const { startNode, session } = setUp();
    const [first, child] = [await startNode(), session()];
    for (let at = 0; at < 300; at++) await child.say(first, `line ${at}`);
    await first.close();
    await child.say(undefined, "missed");
    const next = await startNode(first.stateDir);
    await child.say(next, "last");
    await next.close();

    expect(textsOf(next.stateDir)).toHaveLength(302);
    // Checking the folder after start-up may have read the first entry too.
    expect(next.seen.entriesRead).toBeLessThanOrEqual(2);
  });

  test("loses nothing when more is said at once than is held in memory", async () => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    for (let at = 0; at < 12; at++) await child.say(node, String(at).padEnd(3_500_000));
    await node.flush();
    expect(textsOf(node.stateDir).map(Number)).toEqual([...Array(12).keys()]);
    expect(node.seen.entriesRead).toBeGreaterThan(0);
  });

  test("goes on past an unreadable entry", async () => {
    const { cluster, startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(undefined, "one");
    cluster.damage(KEY, await child.say(undefined, "lost"));
    await child.say(node, "three");
    await node.flush();
    expect(textsOf(node.stateDir)).toEqual(["one", "three"]);
  });

  test("takes nothing from the earlier session of its key", async () => {
    const { startNode, session } = setUp();
    const [node, old, fresh] = [await startNode(), session("s0", "agent:main:main"), session("s1", "agent:main:main")];
    await old.say(undefined, "old");
    await old.bury();
    await fresh.say(undefined, "one");
    await fresh.say(node, "two");
    await node.flush();
    expect(textsOf(node.stateDir)).toEqual(["one", "two"]);
  });

  test("catches up by itself once the disk takes writes again", async () => {
    const { startNode, session } = setUp();
    const node = await startNode();
    writeFileSync(join(node.stateDir, "agents"), "in the way");
    await session().say(node, "one");
    await node.flush();
    expect(node.seen.warnings).toBe(1);
    rmSync(join(node.stateDir, "agents"));
    await eventually(() => expect(textsOf(node.stateDir)).toEqual(["one"]));
  });
});

describe("an archived session", () => {
  test("is whole and renamed once on each node that has it", async () => {
    const { startNode, session } = setUp();
    const [behind, current, stranger, child] = [await startNode(), await startNode(), await startNode(), session()];
    const neighbour = await startNode(behind.stateDir);
    await child.say(behind, "one");
    await child.say(current, "two");
    await Promise.all([behind.flush(), current.flush()]);
    await child.bury();

    for (const { stateDir } of [behind, current]) await eventually(() => expect(listing(stateDir)).toEqual([RETIRED]));
    await Promise.all([behind, current, stranger, neighbour].map((node) => node.close()));
    for (const { stateDir } of [behind, current]) {
      expect(listing(stateDir)).toEqual([RETIRED]);
      expect(textsOf(stateDir, RETIRED)).toEqual(["one", "two"]);
      expect(statSync(join(folderOf(stateDir), RETIRED)).mode & 0o777).toBe(0o600);
    }
    expect(readdirSync(stranger.stateDir)).toEqual([]);
  });

  test.each([
    ["whole, is renamed", () => {}],
    ["removed, is made again from the archive", rmSync],
    ["cut short, is made again from the archive", truncateSync],
  ])("whose file is %s", async (_, tamper: (path: string) => void) => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(node, "one", "two");
    await node.flush();
    tamper(node.path("main", "s1"));
    await child.bury();
    await eventually(() => expect(listing(node.stateDir)).toEqual([RETIRED]));
    await node.close();
    expect([listing(node.stateDir), textsOf(node.stateDir, RETIRED)]).toEqual([[RETIRED], ["one", "two"]]);
  });

  test("has its file even if no line had been written yet", async () => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(node, "one");
    await child.bury();
    await eventually(() => expect(listing(node.stateDir)).toEqual([RETIRED]));
    expect(textsOf(node.stateDir, RETIRED)).toEqual(["one"]);
  });

  test("is not brought back by an entry that comes before its log is gone", async () => {
    const { startNode, session } = setUp();
    const [node, child] = [await startNode(), session()];
    await child.say(node, "one");
    await node.flush();
    await child.erase();
    await eventually(() => expect(listing(node.stateDir)).toEqual([]));
    await child.say(node, "reported late");
    await node.close();
    const restarted = await startNode(node.stateDir);
    await child.commit(restarted, [{ type: "timerFired" }]);
    await restarted.flush();
    expect(listing(node.stateDir)).toEqual([]);
  });

  test("is erased from every node, and no other session with it", async () => {
    const { startNode, session } = setUp();
    const [a, b, child] = [await startNode(), await startNode(), session()];
    await child.say(a, "one");
    await child.say(b, "two");
    await session("s11", "agent:main:subagent:two").say(a, "kept");
    await Promise.all([a.flush(), b.flush()]);
    await child.bury();
    await eventually(() => expect(listing(a.stateDir)).toContain(RETIRED));
    await child.erase();
    await eventually(() => expect([listing(a.stateDir), listing(b.stateDir)]).toEqual([["s11.jsonl"], []]));
  });
});

test("an erasure is carried out while the writer is stuck on that file's log", async () => {
  const { startNode, session } = setUp();
  const [node, child] = [await startNode(), session()];
  await child.say(node, "one");
  await node.flush();
  await child.say(undefined, "two");
  const stuck = Promise.withResolvers<void>();
  node.seen.beforeEntry = stuck.promise;
  await child.say(node, "three");
  await eventually(() => expect(node.seen.entriesRead).toBe(1));
  await child.erase();
  const { polls } = node.seen;
  await eventually(() => expect(node.seen.polls).toBeGreaterThan(polls));
  stuck.resolve();
  await eventually(() => expect(listing(node.stateDir)).toEqual([]));
  await node.close();
  expect(listing(node.stateDir)).toEqual([]);
});

test("a file that cannot be archived holds up no erasure", async () => {
  const { startNode, session } = setUp();
  const [node, stuck, purged] = [await startNode(), session(), session("s2", `${KEY}-purged`)];
  await purged.say(node, "one");
  await node.flush();
  mkdirSync(node.path("main", "s1"));
  await stuck.bury();
  await purged.erase();
  await eventually(() => expect([listing(node.stateDir), node.seen.warnings]).toEqual([["s1.jsonl"], 1]));
});

describe("a node that was down", () => {
  test("completes, renames and erases what it missed", async () => {
    const { startNode, session } = setUp();
    const [down, up] = [await startNode(), await startNode()];
    const sessions = [session(), session("live", `${KEY}-live`), session("purged", `${KEY}-purged`)] as const;
    for (const each of sessions) await each.say(down, "one");
    await down.close();
    for (const each of sessions) await each.say(up, "two");
    await sessions[0].bury();
    await sessions[2].bury(true);
    await up.close();

    const { stateDir } = await startNode(down.stateDir);
    await eventually(() => {
      expect(listing(stateDir)).toEqual(["live.jsonl", RETIRED]);
      expect([textsOf(stateDir, "live.jsonl"), textsOf(stateDir, RETIRED)]).toEqual([
        ["one", "two"],
        ["one", "two"],
      ]);
    });
  });

  test("leaves alone the files of another cluster or another program", async () => {
    const before = setUp();
    const old = await before.startNode();
    await before.session("s1", "agent:main:main").say(old, "one");
    await old.close();
    const foreign = join(folderOf(old.stateDir), "foreign.jsonl");
    mkdirSync(dirname(foreign), { recursive: true });
    writeFileSync(foreign, '{"type":"session","id":"foreign"}\n');

    const after = setUp();
    const other = after.session("s2", "agent:main:main");
    await other.say(undefined, "not");
    await other.say(undefined, "yours");
    const node = await after.startNode(old.stateDir);
    await eventually(() => expect(node.seen.entriesRead).toBeGreaterThan(0));
    await node.close();
    expect(listing(node.stateDir)).toEqual(["foreign.jsonl", "s1.jsonl"]);
    expect(textsOf(node.stateDir)).toEqual(["one"]);
  });
});

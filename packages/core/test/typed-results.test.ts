import { type OutputSchema, textOf } from "@herdcall/protocol";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { checkReply, schemaFault } from "../src/common/typed-result.ts";
import type { Runner } from "../src/index.ts";
import { delegate, startHerd, tool, USAGE, use } from "./herd.ts";
import { ROOT } from "./stage.ts";

const PERSON = {
  type: "object",
  properties: { name: { type: "string" }, age: { type: "integer", minimum: 0 }, role: { enum: ["cook", "clerk"] } },
  required: ["name", "age"],
  additionalProperties: false,
};
const ADA = { name: "Ada", age: 36 };
const json = JSON.stringify;

// Loading the validator takes real time, which the virtual clock would not wait for.
beforeAll(() => schemaFault({}));

async function mismatch(schema: OutputSchema, value: unknown) {
  expect(await schemaFault(schema)).toBeUndefined();
  const checked = await checkReply(schema, json(value));
  return "mismatch" in checked ? checked.mismatch : undefined;
}

/** Definitions d0 to dN, of which each is made from a reference to the next. */
function chain(length: number, make: (next: object) => object): OutputSchema {
  const links = Array.from({ length }, (_, index) => [`d${index}`, make({ $ref: `#/$defs/d${index + 1}` })]);
  return { $ref: "#/$defs/d0", $defs: { ...Object.fromEntries(links), [`d${length}`]: { type: "string" } } };
}

function nest(depth: number, wrap: (inner: any) => unknown, inner: unknown): any {
  return depth === 0 ? inner : wrap(nest(depth - 1, wrap, inner));
}

describe("a schema", () => {
  const tuple = { type: "array", items: [{ type: "string" }], additionalItems: false };
  test.for<[string, OutputSchema, unknown, unknown]>([
    ["draft 7", { $schema: "http://json-schema.org/draft-07/schema#", ...tuple }, ["a"], ["a", 1]],
    ["draft 7, unnamed", tuple, ["a"], [1]],
    [
      "draft 2019-09",
      { $schema: "https://json-schema.org/draft/2019-09/schema", type: "array", items: { $recursiveRef: "#" } },
      [[], [[]]],
      [[1]],
    ],
    ["draft 2020-12", { prefixItems: [{ type: "string" }], unevaluatedItems: false }, ["a"], ["a", 1]],
    [
      "$id and $anchor",
      {
        $id: "https://example.test/a",
        properties: { x: { $ref: "b#count" } },
        $defs: { b: { $id: "b", $defs: { n: { $anchor: "count", type: "integer" } } } },
      },
      { x: 1 },
      { x: "1" },
    ],
    ["an escaped pointer", { $ref: "#/parts/a~1b%20c", parts: { "a/b c": { type: "null" } } }, null, 0],
    ["a format", { format: "date" }, "2024-02-29", "2023-02-29"],
    ["a format and a keyword that are unknown", { type: "string", format: "colour", hint: 1 }, "red", 1],
    ["cents", { multipleOf: 0.01 }, 19.99, 19.995],
    ["a needless escape", { pattern: "^\\d\\-\\_$" }, "1-_", "1-"],
    ["a lookahead", { pattern: "^(?=.*\\d)(?=.*[A-Z]).{8,}$" }, "Abcdefg1", "abcdefg1"],
    ["two patterns", { prefixItems: [{ pattern: "a" }, { pattern: "b" }] }, ["a", "b"], ["a", "a"]],
    ["a name that objects inherit", { required: ["constructor"] }, { constructor: 1 }, {}],
    [
      "properties named as keywords",
      { properties: { $ref: { const: { $ref: "x" } } } },
      { $ref: { $ref: "x" } },
      { $ref: 1 },
    ],
    ["objects in an enum", { enum: [{ a: 1, b: 2 }, "x"] }, { b: 2, a: 1 }, { a: 1, valueOf: 2 }],
    [
      "unique items",
      { uniqueItems: true },
      [1, "1", { valueOf: 1 }, { valueOf: 2 }],
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
    ],
  ])("is enforced: %s", async ([, schema, good, bad]) => {
    expect(await mismatch(schema, good)).toBeUndefined();
    expect(await mismatch(schema, bad)).toMatch(/ must /);
  });

  test.for(["draft-7", "draft-2020-12"] as const)("from zod is enforced, in %s", async (target) => {
    const Tree: z.ZodType = z.object({ children: z.array(z.lazy(() => Tree)) }).meta({ id: target });
    const samples: Record<string, [z.ZodType, unknown]> = {
      email: [z.email(), "ada@example.com"],
      url: [z.url(), "https://example.com/Köln?b=c"],
      uuid: [z.uuid(), "7f9c24e8-3b12-4fef-91e0-56a2d5a246ec"],
      at: [z.iso.datetime(), "2026-01-02T03:04:05Z"],
      local: [z.iso.datetime({ local: true }), "2026-01-02T03:04:05"],
      time: [z.iso.time(), "03:04"],
      duration: [z.iso.duration(), "P1DT2H"],
      host: [z.hostname(), "example.com"],
      emoji: [z.emoji(), "😀"],
      ip: [z.ipv6(), "::1"],
      base64: [z.base64(), "AAA="],
      pair: [z.tuple([z.string(), z.int()]), ["a", 1]],
      map: [z.record(z.string(), z.number().nullable()), { a: null }],
      tree: [Tree, { children: [{ children: [] }] }],
    };
    for (const [name, [type, value]] of Object.entries(samples)) {
      const schema = z.toJSONSchema(z.object({ [name]: type }), { target });
      expect(await mismatch(schema, { [name]: value }), name).toBeUndefined();
      expect(await mismatch(schema, { [name]: "?" })).toContain(`/${name} must`);
    }
  });

  const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, {}]));
  test.for<[string, OutputSchema, RegExp]>([
    ["a misspelt type", { properties: { a: { type: "text" } } }, /\/properties\/a\/type must be one of \["array",/],
    ["a keyword of the wrong type", { required: "a" }, /\/required must be array/],
    ["an unknown draft", { $schema: "mine" }, /Use draft 7/],
    ["a broken pattern", { pattern: "(" }, /Invalid regular expression: \/\(\//],
    ["a remote reference", { items: { $ref: "https://example.test/a" } }, /#\/items refers to https:.*into \$defs/],
    ["a reference to nothing", { $ref: "#/$defs/a" }, /where there is no schema/],
    ["a reference to what objects inherit", { $ref: "#/__proto__" }, /where there is no schema/],
    ["$async", { $async: true }, /Remove it/],
    ["a reference to itself", { $ref: "#" }, /never end/],
    [
      "a loop that reads no data",
      { items: { $ref: "#/$defs/a" }, $defs: { a: { anyOf: [{ not: { $ref: "#/$defs/a" } }] } } },
      /#\/\$defs\/a refers to itself/,
    ],
    ["doubling references", chain(40, (next) => ({ allOf: [next, next] })), /too costly/],
    ["doubling through items", chain(40, (next) => ({ anyOf: [{ items: next }, { items: next }] })), /too costly/],
    ["a lookahead that backtracks", { pattern: "^(?=(a+)+$)" }, /too costly.*without lookarounds/],
    ["a backreference that backtracks", { pattern: "^(\\w+\\s?)+\\1$" }, /too costly/],
    ["backtracking behind a prefix", { pattern: "^id-\\d:(?=([a-z]+)*$)" }, /too costly/],
    ["long repeats", { pattern: "a{1000}".repeat(101) }, /too costly/],
    ["a property that Ajv skips", JSON.parse('{"properties": {"__proto__": {}}}'), /Rename it/],
    ["deep nesting", nest(500, (items) => ({ items }), {}), /nested more than 200 deep/],
    ["too many parts", { properties: many(5000) }, /more than \d+ subschemas/],
  ])("is refused at spawn: %s", async ([, outputSchema, reason]) => {
    const herd = startHerd({ script: () => "null" });
    const spawning = herd.spawn("a", { outputSchema });
    await expect(spawning).rejects.toThrow(/^Invalid outputSchema: /);
    await expect(spawning).rejects.toThrow(reason);
    expect(herd.calls).toEqual([]);
  });

  test("with a thousand properties is enforced", async () => {
    const schema = { properties: many(1000), additionalProperties: false };
    expect(await mismatch(schema, many(1000))).toBeUndefined();
    expect(await mismatch(schema, { x: 1 })).toContain('"x"');
  });
});

describe("a check", () => {
  test("names each place and what is expected there, briefly", async () => {
    expect(await mismatch(PERSON, { age: -1, role: "king", pet: "cat" })).toBe(
      'the result must have the property "name"; the result must not have the property "pet"; /age must be >= 0; /role must be one of ["cook","clerk"].',
    );
    const long = "x".repeat(10_000);
    const words = await mismatch(
      { additionalProperties: { items: { const: long } } },
      { [long]: Array(50_000).fill(1) },
    );
    expect(words?.length).toBeLessThan(2500);
  });

  test("speaks only of the form of a union that was meant", async () => {
    const forms = [
      z.object({ kind: z.literal("a"), x: z.int() }),
      z.object({ kind: z.literal("b"), y: z.int() }),
    ] as const;
    const schema = z.toJSONSchema(z.array(z.discriminatedUnion("kind", forms)));
    expect(await mismatch(schema, [{ kind: "b", y: "1" }])).toBe("/0/y must be integer.");
    expect(await mismatch(schema, [{ kind: "c" }])).toBe('/0/kind must be one of ["a","b"].');
  });

  test("gives its verdict where a simple validator would run for hours", async () => {
    expect(await mismatch({ pattern: "^(a+)+$" }, `${"a".repeat(100_000)}!`)).toMatch(/must match pattern/);
    const rows = Array.from({ length: 30_000 }, (_, id) => ({ id }));
    expect(await mismatch({ uniqueItems: true }, rows)).toBeUndefined();
    const operation = (op: string) => ({ type: "object", properties: { op: { const: op }, of: { $ref: "#" } } });
    const sum = nest(60, (of) => ({ op: "b", of }), "x");
    expect(await mismatch({ anyOf: [operation("a"), operation("b"), { type: "number" }] }, sum)).toMatch(/ must /);
  });

  test("is stopped when only the value shows it to be too costly", async () => {
    const list = { type: "array", items: { $ref: "#" } };
    expect(
      await mismatch(
        { allOf: [list, list] },
        nest(60, (inner) => [inner], []),
      ),
    ).toMatch(/too costly/);
    expect(await mismatch({ allOf: [list, list] }, [[]])).toBeUndefined();
  });

  test.for([
    ["[".repeat(100_000) + "]".repeat(100_000), /nested more than 200 deep/],
    ['{"a": [1e999]}', /a\.0 is Infinity/],
    [`\`\`\`json\n${" ".repeat(500_000)}x`, /not JSON/],
    ["Here it is:\n```json\n1\n```", /not JSON/],
    ["```json\n1\n```\n```json\n2\n```", /not JSON/],
  ] as const)("refuses what is not one value that can be stored: %#", async ([reply, reason]) => {
    expect(await checkReply({}, reply)).toEqual({ mismatch: expect.stringMatching(reason) });
  });
});

describe("a typed run", () => {
  const call = { name: "read", arguments: { path: "a" } };
  test.for<[string, unknown]>([
    [json(ADA), ADA],
    [`\`\`\`json\n${json(ADA)}\n\`\`\``, ADA],
    [`\`\`\`json ${json(ADA)}\`\`\``, ADA],
    ['\uFEFF```JSON\r\n{\r\n"a": "```"\r\n}\r\n```\r\n', { a: "```" }],
    ["````\ntrue\n````", true],
    ["~~~json5\n0\n~~~", 0],
    ["null", null],
    ['""', ""],
    ["[]", []],
    ['"NO_REPLY"', "NO_REPLY"],
    ['{"reply": "ANNOUNCE_SKIP"}', { reply: "ANNOUNCE_SKIP" }],
    [json(call), call],
    [json([`<tool_call>${json(call)}</tool_call>`]), [`<tool_call>${json(call)}</tool_call>`]],
  ])("accepts %j, with no announce step", async ([reply, data]) => {
    const herd = startHerd({ script: () => reply });
    const announce = await herd.announceOf(
      await herd.spawn("a", { outputSchema: {}, announceStep: true, notify: "none" }),
    );
    expect(announce).toMatchObject({ status: "success", skipped: false, result: json(data) });
    expect(announce.data).toEqual(data);
    expect(herd.calls).toMatchObject([{ purpose: "step", outputSchema: {}, isCorrection: false }]);
  });

  test("keeps a megabyte of data whole", async () => {
    const people = Array.from({ length: 40_000 }, (_, age) => ({ name: "Adaline", age }));
    const herd = startHerd({ script: () => json(people) });
    const run = await herd.spawn("a", { outputSchema: { type: "array", items: PERSON }, notify: "none" });
    expect(json((await herd.announceOf(run)).data)).toBe(json(people));
  });

  test("uses its tools, and is told twice what is wrong", async () => {
    const replies = [[use("look")], "Ada is 36.", '{"name": "Ada"}', json(ADA)];
    const herd = startHerd({ tools: [tool("look", async () => "Ada, 36")], script: ({ step }) => replies[step]! });
    const run = await herd.spawn("a", { outputSchema: PERSON, notify: "none" });
    expect(await herd.announceOf(run)).toMatchObject({ status: "success", data: ADA });
    expect(herd.calls).toMatchObject([
      { last: expect.stringContaining(json(PERSON)), isCorrection: false },
      { last: "Ada, 36", isCorrection: false },
      { last: expect.stringContaining("It is not JSON"), isCorrection: true },
      { last: expect.stringContaining('must have the property "age"'), isCorrection: true },
    ]);
  });

  const cutOff = {
    type: "reply",
    content: [{ type: "text", text: "12" }],
    usage: USAGE,
    stopReason: "length",
  } as const;
  test.for<[string, (step: number) => any, RegExp]>([
    ["repeats its mistake", () => "{}", /did not fit the outputSchema in 3 tries: the result must be number/],
    ["stays silent", () => "NO_REPLY", /in 3 tries: It is not JSON/],
    ["says nothing", () => "", /was blank/],
    ["is cut off where the JSON happens to parse", () => cutOff, /cut off/],
    ["takes turns at nothing and nonsense", (step) => (step % 2 ? "" : "Twelve."), /in 3 tries/],
    ["calls a tool after each correction", (step) => (step % 2 ? [use("look")] : "Twelve."), /in 3 tries/],
  ])("is an error if its model %s", async ([, reply, reason]) => {
    const herd = startHerd({ tools: [tool("look", async () => "12")], script: ({ step }) => reply(step) });
    const announce = await herd.announceOf(await herd.spawn("a", { outputSchema: { type: "number" }, notify: "none" }));
    expect(announce).toMatchObject({ status: "error", notes: expect.stringMatching(reason) });
    expect(announce).not.toHaveProperty("data");
    expect(herd.calls.length).toBeLessThanOrEqual(5);
  });

  test.for(["I am waiting.", "", json({ name: "unknown", age: 0 })])(
    "may say %j while its children work, and they have no schema",
    async (meanwhile) => {
      const herd = startHerd({
        maxSpawnDepth: 2,
        async script({ task, step }) {
          if (task === "part") return herd.sleep(1000).then(() => "She is 36.");
          return [delegate("part"), meanwhile, json(ADA)][step]!;
        },
      });
      const run = await herd.spawn("lead", { outputSchema: PERSON, notify: "none" });
      expect(await herd.announceOf(run)).toMatchObject({ status: "success", data: ADA });
      expect(herd.calls.filter(({ isCorrection }) => isCorrection)).toEqual([]);
      expect(herd.calls.find(({ task }) => task === "part")?.outputSchema).toBeUndefined();
    },
  );

  test("of a runner is checked, and a runner is not asked again", async () => {
    const seen: unknown[] = [];
    const runner: Runner = async ({ task, outputSchema }) => (seen.push(outputSchema), task);
    const herd = startHerd({ script: () => "" }, { runners: new Map([["main", runner]]) });
    const run = async (task: string) =>
      herd.announceOf(await herd.spawn(task, { outputSchema: PERSON, notify: "none" }));
    expect(await run(json(ADA))).toMatchObject({ status: "success", data: ADA });
    expect(await run("{}")).toMatchObject({ status: "error", notes: expect.stringContaining('property "name"') });
    expect(seen).toEqual([PERSON, PERSON]);
  });

  test("can be asked for by a model, which is told of a bad schema and reads the JSON", async () => {
    const spawns = [{ type: "person" }, PERSON].map((outputSchema, index) => ({
      ...use("sessions_spawn", { task: "who", outputSchema }),
      id: `call-${index}`,
    }));
    const herd = startHerd({ script: ({ task, step }) => (task === "who" ? json(ADA) : step ? "Done." : spawns) });
    await herd.converse("Ask.");
    const lines = (await herd.history(ROOT)).map(textOf);
    expect(lines).toContainEqual(expect.stringContaining("Invalid outputSchema: /type must be one of"));
    expect(lines.find((line) => line.startsWith("[Sub-agent result]"))).toContain(json(ADA));
    expect(herd.calls.filter(({ task }) => task === "who")).toMatchObject([{ purpose: "step", outputSchema: PERSON }]);
  });
});

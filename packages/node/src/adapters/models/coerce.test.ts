import { expect, test } from "vitest";
import { coerceArguments } from "./coerce.ts";

const [INTEGER, STRING, BOOLEAN] = [{ type: "integer" }, { type: "string" }, { type: "boolean" }];
const POINT = { type: "object", properties: { x: INTEGER, y: INTEGER }, required: ["x"] };
const $defs = { point: POINT, loop: { anyOf: [{ $ref: "#/$defs/loop" }, INTEGER] } };

function coerce(schema: object, value: unknown): unknown {
  return coerceArguments({ value }, { type: "object", properties: { value: schema }, required: ["value"], $defs })
    .value;
}

test.each([
  [INTEGER, " 3", 3],
  [{ type: "number" }, "-2.5", -2.5],
  [BOOLEAN, "True", true],
  [STRING, 3, "3"],
  [{ enum: ["run", "session"] }, "Run", "run"],
  [{ enum: [1, 2] }, "2", 2],
  [{ type: ["integer", "null"] }, "null", null],
  [{ anyOf: [INTEGER, BOOLEAN] }, "3", 3],
  [{ type: "array", items: INTEGER }, '["1", 2]', [1, 2]],
  [{ $ref: "#/$defs/point" }, '{"x": "1", "y": null, "z": "2"}', { x: 1, z: "2" }],
  [{ allOf: [POINT, { properties: { on: BOOLEAN } }] }, { x: "1", on: "false" }, { x: 1, on: false }],
  [{ type: "object", additionalProperties: STRING }, { a: 1 }, { a: "1" }],
])("%j reads %j as %j", (schema, value, meant) => {
  expect(coerce(schema, value)).toStrictEqual(meant);
});

test.each([
  [INTEGER, "3.5"],
  [INTEGER, ""],
  [INTEGER, "12345678901234567890"],
  [INTEGER, null],
  [BOOLEAN, "yes"],
  [STRING, "[1]"],
  [{}, "3"],
  [{ anyOf: [INTEGER, STRING] }, "3"],
  [{ enum: ["mb", "MB"] }, "Mb"],
  [{ properties: { a: { type: ["string", "null"] } } }, { a: null }],
  [{ $ref: "#/$defs/loop" }, "x"],
])("%j leaves %j as it is", (schema, value) => {
  expect(coerce(schema, value)).toStrictEqual(value);
});
